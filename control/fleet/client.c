#include "client.h"

#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/process.h>

#include "control/instance/status.h"

bool wb_fleet_open(struct wb_fleet *fleet, const struct wb_etcd_access *access,
		   struct wb_error *err)
{
	fleet->signal_fd = -1;
	fleet->etcd = wb_etcd_open(access, err);
	return fleet->etcd && wb_desired_read(fleet->etcd, &fleet->desired, err);
}

void wb_fleet_close(struct wb_fleet *fleet)
{
	wb_lease_revoke(fleet->etcd, fleet->lease);
	wb_desired_free(&fleet->desired);
	wb_etcd_close(fleet->etcd);
	if (fleet->signal_fd >= 0)
		close(fleet->signal_fd);
}

bool wb_fleet_lease(struct wb_fleet *fleet, struct wb_error *err)
{
	if (fleet->lease)
		return true;
	fleet->lease = wb_lease_grant(fleet->etcd, WB_LEASE_SECONDS, err);
	fleet->renewed_at = wb_now();
	if (fleet->lease)
		fleet->signal_fd = wb_termination_signalfd();
	return fleet->lease != 0;
}

static bool try_lock(struct wb_fleet *fleet, const char *doing, struct wb_error *err)
{
	const struct passwd *user = getpwuid(getuid());
	char *holder = wb_format("%s@%s (process %d) is %s", user ? user->pw_name : "someone",
				 wb_machine_name().s, getpid(), doing);
	struct wb_txn txn = wb_txn_begin(fleet->etcd);

	wb_txn_if_unchanged_since(&txn, WB_KEY_LOCK, 0);
	wb_txn_put(&txn, WB_KEY_LOCK, holder, strlen(holder), fleet->lease);
	free(holder);
	return wb_txn_commit(&txn, err) >= 0;
}

/* The key says who has the lock. The transaction cannot, since it may have been sent twice. */
bool wb_fleet_lock(struct wb_fleet *fleet, const char *doing, struct wb_error *err)
{
	struct wb_kvs kvs = {0};
	bool read = wb_fleet_lease(fleet, err) && try_lock(fleet, doing, err) &&
		    wb_etcd_get(fleet->etcd, WB_KEY_LOCK, &kvs, err);
	const struct wb_kv *lock = kvs.list.at;
	bool taken =
		read &&
		((lock && lock->lease == fleet->lease) ||
		 wb_fail(err, "%.200s; nothing was changed, so look at the result and try again",
			 lock ? lock->value : "another operator has just made a change"));

	wb_kvs_free(&kvs);
	return taken && wb_desired_read(fleet->etcd, &fleet->desired, err);
}

/* Sleeps for `time`. A signal that the parent set to be ignored, as nohup does, does not count. */
static bool is_interrupted(const struct wb_fleet *fleet, uint64_t time)
{
	struct pollfd signals = {fleet->signal_fd, POLLIN};
	struct signalfd_siginfo signal;
	struct sigaction action;

	return poll(&signals, 1, (int)(time / WB_MILLISECOND)) > 0 &&
	       read(fleet->signal_fd, &signal, sizeof(signal)) > 0 &&
	       sigaction((int)signal.ssi_signo, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

bool wb_fleet_backoff(struct wb_fleet *fleet, uint64_t since, struct wb_error *err)
{
	uint64_t time = WB_MIN(10 * WB_MILLISECOND + (wb_now() - since) / 4, WB_SECOND);

	if (is_interrupted(fleet, time))
		return wb_fail(err, "interrupted");
	if (!fleet->lease || wb_now() < fleet->renewed_at + WB_RENEWAL_SECONDS * WB_SECOND)
		return true;
	fleet->renewed_at = wb_now();
	return wb_lease_renew(fleet->etcd, &fleet->lease, err) &&
	       (fleet->lease ||
		wb_fail(err,
			"this command could not reach etcd for too long, and its lease expired"));
}

void wb_fleet_progress(const struct wb_fleet *fleet, const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (fleet->on_progress)
		fleet->on_progress(line);
}
