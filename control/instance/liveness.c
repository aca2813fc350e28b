#include "liveness.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <waybill/state.h>

#define POLL_MILLISECONDS 100

struct pulse {
	bool exists;   /* the segment does */
	bool is_known; /* it is this release's, and so the rest is filled in */
	bool stopped;
	uint64_t main, oldest; /* heartbeats: the main thread's, and the oldest of the workers' */
	unsigned worker;       /* whose that is */
};

static struct pulse read_pulse(const struct wb_instance *instance)
{
	const ssize_t size = offsetof(struct wb_state, losses);
	char *path = wb_format("%s/state", instance->dir);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct wb_state *state = wb_alloc(1, sizeof(*state));
	struct pulse pulse = {.exists = fd >= 0, .oldest = UINT64_MAX};

	pulse.is_known = fd >= 0 && read(fd, state, size) == size &&
			 memcmp(state->magic, WB_STATE_MAGIC, sizeof(state->magic)) == 0 &&
			 state->writers > 1 && state->writers <= WB_MAX_WORKERS + 1;
	for (unsigned i = 0; pulse.is_known && i < state->writers - 1; i++) {
		if (state->heartbeats[i].time < pulse.oldest) {
			pulse.oldest = state->heartbeats[i].time;
			pulse.worker = i;
		}
	}
	pulse.main = state->heartbeat;
	pulse.stopped = state->stopped;
	if (fd >= 0)
		close(fd);
	free(state);
	free(path);
	return pulse;
}

/* `now` is from before the pulse was read, so that a stall of the reader freezes nobody. */
static struct wb_liveness judge(const struct wb_instance *instance, struct pulse pulse,
				uint64_t now)
{
	struct wb_liveness liveness = {WB_FROZEN};

	if (!instance->dataplane)
		liveness.status = pulse.is_known && !pulse.stopped ? WB_DIED : WB_STOPPED;
	else if (!pulse.exists)
		liveness.status = WB_STARTING;
	else if (pulse.is_known && now > pulse.oldest + WB_WORKER_TIMEOUT)
		snprintf(liveness.why, sizeof(liveness.why), "worker %u has not run for %u s",
			 pulse.worker, (unsigned)((now - pulse.oldest) / WB_SECOND));
	else if (pulse.is_known && now > pulse.main + WB_MAIN_TIMEOUT)
		snprintf(liveness.why, sizeof(liveness.why), "its main thread has not run for %u s",
			 (unsigned)((now - pulse.main) / WB_SECOND));
	else
		liveness.status = WB_FORWARDING;
	return liveness;
}

struct wb_liveness wb_liveness_of(const struct wb_instance *instance)
{
	uint64_t now = wb_now();

	return judge(instance, read_pulse(instance), now);
}

struct wb_liveness wb_liveness_check(const struct wb_instance *instance)
{
	struct wb_liveness liveness = wb_liveness_of(instance);
	uint64_t asked = wb_now();
	struct wb_channel channel;
	struct wb_error ignored;

	/* Any request wakes the workers that are asleep. */
	if (liveness.status == WB_FORWARDING &&
	    wb_role_send(instance->dir, WB_DATAPLANE, json_pack("{ss}", "request", "count"),
			 &channel, &ignored))
		wb_channel_close(&channel);
	while (liveness.status == WB_FORWARDING && read_pulse(instance).oldest < asked) {
		wb_sleep(2 * WB_MILLISECOND);
		liveness = wb_liveness_of(instance);
	}
	return liveness;
}

const char *wb_dataplane_status_name(enum wb_dataplane_status status)
{
	return (const char *const[]){"forwarding", "starting", "frozen", "stopped", "dead"}[status];
}

static bool is_not_frozen(const struct wb_instance *instance, struct wb_error *err)
{
	struct wb_liveness liveness = wb_liveness_of(instance);

	return liveness.status != WB_FROZEN ||
	       wb_fail(err, "the dataplane of %s is frozen: %s; resume or restart process %d",
		       wb_instance_title(instance), liveness.why, instance->dataplane);
}

json_t *wb_dataplane_ask(const struct wb_instance *instance, json_t *request, uint64_t patience,
			 struct wb_error *err)
{
	uint64_t deadline = wb_now() + patience;
	struct wb_channel channel = {0};
	bool is_waiting =
		is_not_frozen(instance, err) &&
		wb_role_send(instance->dir, WB_DATAPLANE, json_incref(request), &channel, err);
	json_t *result;

	while (is_waiting && poll(&(struct pollfd){channel.fd, POLLIN}, 1, POLL_MILLISECONDS) <= 0)
		is_waiting =
			is_not_frozen(instance, err) &&
			(wb_now() < deadline ||
			 wb_fail(err, "the dataplane of %s does not answer; its log may say why",
				 wb_instance_title(instance)));
	result = is_waiting ? wb_channel_result(&channel, WB_DATAPLANE, err) : NULL;
	wb_channel_close(&channel);
	json_decref(request);
	return result;
}

void wb_instances_add_dead(wb_instances *instances)
{
	char *root = wb_run_dir();
	DIR *folder = opendir(root);

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct wb_instance instance = wb_instance_get(entry->d_name);
		bool is_listed = false;

		WB_EACH(other, *instances)
			is_listed |= strcmp(other->name, instance.name) == 0;
		if (!is_listed &&
		    (wb_name_is_valid(entry->d_name) || strcmp(entry->d_name, WB_LAB) == 0) &&
		    wb_liveness_of(&instance).status == WB_DIED)
			*WB_APPEND(*instances) = instance;
		else
			free(instance.dir);
	}
	if (folder)
		closedir(folder);
	free(root);
}
