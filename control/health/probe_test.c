#include "probe_test.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/hash.h>

#include "control/instance/liveness.h"

#define POLL (40 * WB_MILLISECOND)
#define GRACE (350 * WB_MILLISECOND) /* a probe that takes longer than this counts as lost */
#define PATIENCE (120 * WB_SECOND)   /* for the next probe to be sent */
#define PATIENCE_AFTER_CHANGE (3 * WB_SECOND) /* a new table may have ended the on-demand test */

struct progress {
	bool sent, returned;
	json_int_t probes; /* sent so far */
};

static void add_progress(struct progress *progress, const json_t *session)
{
	const json_t *paths = json_object_get(session, "paths");

	progress->sent &= json_is_true(json_object_get(session, "done"));
	for (size_t i = 0; i < json_array_size(paths); i++) {
		const json_t *path = json_array_get(paths, i);

		progress->probes += wb_json_number(path, "sent");
		progress->returned &=
			wb_json_number(path, "answered") + wb_json_number(path, "corrupted") >=
			wb_json_number(path, "sent");
	}
}

/* JSON's null from a dataplane that is not running or is frozen, and NULL on any other failure. */
static json_t *ask(const struct wb_instance *instance, json_t *request, struct wb_error *err)
{
	json_t *answer = instance->dataplane
				 ? wb_dataplane_ask(instance, json_incref(request), PATIENCE, err)
				 : json_null();

	return answer || wb_liveness_of(instance).status != WB_FROZEN ? answer : json_null();
}

/* `tests` has each instance's answer to the request, or null if it takes no part. */
static json_t *collect(const wb_instances *instances, json_t *request, const json_t *tests,
		       struct progress *progress, struct wb_error *err)
{
	json_t *all = json_array();

	*progress = (struct progress){true, true};
	for (size_t i = 0; all && i < instances->count; i++) {
		const json_t *test = json_array_get(tests, i);
		json_t *report, *sessions;

		if (!wb_json_number(test, "watches"))
			continue;
		json_object_update_new(request, json_pack("{ss sO}", "request", "health", "exam",
							  json_object_get(test, "exam")));
		report = ask(&instances->at[i], request, err);
		if (json_is_null(report))
			continue;
		sessions = json_object_get(report, "watches");
		progress->sent &=
			(json_int_t)json_array_size(sessions) == wb_json_number(test, "watches");
		for (size_t at = 0; at < json_array_size(sessions); at++)
			add_progress(progress, json_array_get(sessions, at));
		if (json_array_extend(all, sessions) != 0) {
			json_decref(all);
			all = NULL;
		}
		json_decref(report);
	}
	return all;
}

static json_int_t generations_of(const wb_instances *instances)
{
	struct wb_error ignored;
	json_int_t sum = 0;

	WB_EACH(instance, *instances) {
		json_t *memory = wb_instance_memory(instance, &ignored);

		sum += wb_json_number(memory, "generation");
		json_decref(memory);
	}
	return sum;
}

static json_t *await(const wb_instances *instances, json_t *request, const json_t *tests,
		     json_int_t generations, struct wb_error *err)
{
	uint64_t moved = wb_now(), all_sent = 0;
	json_int_t probes = 0;
	struct progress progress;

	for (;;) {
		uint64_t asked = wb_now();
		json_t *sessions = collect(instances, request, tests, &progress, err);

		all_sent = all_sent || !progress.sent ? all_sent : wb_now();
		if (!sessions || (progress.sent && progress.returned) ||
		    (all_sent && asked > all_sent + GRACE))
			return sessions;
		json_decref(sessions);
		moved = progress.probes == probes ? moved : asked;
		probes = progress.probes;
		if (!all_sent && asked > moved + PATIENCE_AFTER_CHANGE &&
		    (asked > moved + PATIENCE || generations_of(instances) != generations)) {
			wb_fail(err,
				"the probes are no longer being sent; if the configuration has "
				"changed meanwhile, try again");
			return NULL;
		}
		wb_sleep(POLL);
	}
}

/*
 * A probe session keeps one tally, so exams that could share a probe session take turns: those of
 * the same placer's paths, and those of the loops. Closing the descriptor ends the turn. -1 on
 * failure.
 */
static int take_turn(const struct wb_instance *instance, const json_t *request,
		     struct wb_error *err)
{
	char *path = wb_format("%s/exam.lock", instance->dir);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
	struct flock byte = {
		.l_type = F_WRLCK,
		.l_start = (off_t)(wb_hash_text(wb_json_text(request, "node")) % INT32_MAX),
		.l_len = 1};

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

json_t *wb_run_probe_test(const wb_instances *instances, json_t *request, struct wb_error *err)
{
	json_t *tests = json_array(), *sessions = NULL;
	int turn = take_turn(instances->at, request, err);
	json_int_t generations = generations_of(instances);
	bool started = turn >= 0;

	json_object_set_new(request, "request", json_string("examine"));
	WB_EACH(instance, *instances)
		started = started && json_array_append_new(tests, ask(instance, request, err)) == 0;
	if (started)
		sessions = await(instances, request, tests, generations, err);
	if (turn >= 0)
		close(turn);
	json_decref(tests);
	json_decref(request);
	return sessions;
}
