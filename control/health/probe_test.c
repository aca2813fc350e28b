#include "probe_test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/hash.h>

#include "control/instance/rpc.h"

#define POLL_INTERVAL (40 * WB_MILLISECOND)
#define PROBE_TIMEOUT (350 * WB_MILLISECOND)       /* a probe that takes longer counts as lost */
#define STALL_TIMEOUT (120 * WB_SECOND)            /* for the next probe to be sent */
#define STALL_TIMEOUT_AFTER_CHANGE (3 * WB_SECOND) /* a new table may have ended the test */

struct run {
	const wb_instances *instances;
	struct wb_probe_query query;
	struct wb_probe_test *tests; /* for each instance; with no sessions if it takes no part */
	uint64_t generations;        /* their sum at the start, to notice a new table by */
};

struct progress {
	bool all_sent, all_returned;
	uint64_t probes; /* sent so far */
};

static bool is_frozen(const struct wb_instance *instance)
{
	return wb_liveness_of(instance).status == WB_FROZEN;
}

static uint64_t sum_generations(const wb_instances *instances)
{
	struct wb_record record;
	struct wb_error ignored;
	uint64_t sum = 0;

	WB_EACH(instance, *instances) {
		wb_instance_record(instance, &record, &ignored);
		sum += record.generation;
		wb_record_free(&record);
	}
	return sum;
}

static bool start(struct run *run, struct wb_error *err)
{
	for (size_t i = 0; i < run->instances->count; i++) {
		const struct wb_instance *instance = &run->instances->at[i];

		if (instance->dataplane &&
		    !wb_dataplane_call(instance, &wb_probe_test_request, &run->query,
				       &run->tests[i], STALL_TIMEOUT, err) &&
		    !is_frozen(instance))
			return false;
	}
	return true;
}

static void add_progress(struct progress *progress, const struct wb_session_status *session)
{
	progress->all_sent &= session->done;
	WB_EACH(path, session->paths) {
		progress->probes += path->sent;
		progress->all_returned &= wb_probes_returned(path) >= path->sent;
	}
}

/* Appends the sessions as they are now. A dataplane that has frozen meanwhile is left out. */
static bool poll_sessions(const struct run *run, wb_sessions *sessions, struct progress *progress,
			  struct wb_error *err)
{
	*progress = (struct progress){true, true};
	for (size_t i = 0; i < run->instances->count; i++) {
		const struct wb_instance *instance = &run->instances->at[i];
		struct wb_probe_query query = run->query;
		struct wb_probe_status status = {0};

		if (!run->tests[i].sessions)
			continue;
		query.test = run->tests[i].id;
		if (!wb_dataplane_call(instance, &wb_probe_status_request, &query, &status,
				       STALL_TIMEOUT, err)) {
			if (is_frozen(instance))
				continue;
			return false;
		}
		progress->all_sent &= status.sessions.count == run->tests[i].sessions;
		WB_EACH(session, status.sessions) {
			add_progress(progress, session);
			*WB_APPEND(*sessions) = *session;
		}
		free(status.sessions.at);
		wb_sessions_free(&status.loops);
	}
	return true;
}

static bool has_stalled(const struct run *run, uint64_t idle_time)
{
	return idle_time > STALL_TIMEOUT || (idle_time > STALL_TIMEOUT_AFTER_CHANGE &&
					     sum_generations(run->instances) != run->generations);
}

static bool await_end(const struct run *run, wb_sessions *sessions, struct wb_error *err)
{
	uint64_t last_progress = wb_now(), all_sent_at = 0, probes = 0;
	struct progress progress;

	for (;;) {
		uint64_t asked = wb_now();

		if (!poll_sessions(run, sessions, &progress, err))
			return false;
		if (progress.all_sent && !all_sent_at)
			all_sent_at = wb_now();
		if ((progress.all_sent && progress.all_returned) ||
		    (all_sent_at && asked > all_sent_at + PROBE_TIMEOUT))
			return true;
		wb_sessions_free(sessions);
		if (progress.probes != probes)
			last_progress = asked;
		probes = progress.probes;
		if (!all_sent_at && has_stalled(run, asked - last_progress))
			return wb_fail(err, "the probes are no longer being sent; if the "
					    "configuration has changed meanwhile, try again");
		wb_sleep(POLL_INTERVAL);
	}
}

/*
 * A probe session counts for one test at a time, so tests that could share a session exclude each
 * other: those from the same placer, and those of the loops. Each kind locks its own byte of one
 * file. Returns a descriptor, which unlocks when closed, or -1.
 */
static int lock_sessions(const struct wb_instance *instance, const char *node, struct wb_error *err)
{
	char *path = wb_format("%s/exam.lock", instance->dir);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
	struct flock byte = {
		.l_type = F_WRLCK, .l_start = (off_t)(wb_hash_text(node) % INT32_MAX), .l_len = 1};

	if (fd >= 0)
		fchmod(fd, 0660);
	if (fd < 0 || fcntl(fd, F_SETLKW, &byte) != 0) {
		wb_fail_in(err, path, "cannot lock it: %s", strerror(errno));
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	free(path);
	return fd;
}

bool wb_run_probe_test(const wb_instances *instances, struct wb_probe_query query,
		       wb_sessions *sessions, struct wb_error *err)
{
	int lock = lock_sessions(instances->at, query.node.s, err);
	struct run run;
	bool ended;

	*sessions = (wb_sessions){0};
	if (lock < 0)
		return false;
	run = (struct run){instances, query, wb_alloc(instances->count, sizeof(*run.tests)),
			   sum_generations(instances)};
	ended = start(&run, err) && await_end(&run, sessions, err);
	if (!ended)
		wb_sessions_free(sessions);
	close(lock);
	free(run.tests);
	return ended;
}
