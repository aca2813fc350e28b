#include "launch.h"

#include <errno.h>
#include <unistd.h>

#include <waybill/clock.h>
#include <waybill/counters.h>

#include "spawn.h"

#define FIRST_TABLE_TIME (10 * WB_SECOND)

static bool has_table(const struct wb_instance *instance, struct wb_error *err)
{
	char *path = wb_format("%s/table", instance->dir);
	uint64_t deadline = wb_now() + FIRST_TABLE_TIME;
	bool has;

	/* A daemon that has just joined a fleet may be fetching it. */
	while (!(has = access(path, F_OK) == 0) && wb_role_holder(instance->dir, WB_DAEMON) &&
	       wb_now() < deadline)
		wb_sleep(20 * WB_MILLISECOND);
	free(path);
	return has || wb_fail(err, "%s has no table to restart on; give a file",
			      wb_instance_title(instance));
}

bool wb_instance_prepare(struct wb_call *call, const struct wb_instance *instance, bool is_restart)
{
	if (is_restart && wb_option(call, "watch"))
		return wb_fail(call->err, "--watch needs a file; give one");
	return (is_restart ? has_table(instance, call->err)
			   : wb_instance_make(instance->name, call->err)) &&
	       wb_metrics_choose(instance->dir, wb_option(call, "metrics"), call->err);
}

static bool start_daemon(const struct wb_instance *instance, pid_t follow, struct wb_error *err)
{
	char *process = wb_format("%d", follow);
	char *of_node[] = {"waybilld", "--node", (char *)instance->name, "--follow", process, NULL};
	char *of_lab[] = {"waybilld", "--lab", NULL};
	bool started = wb_start_detached(strcmp(instance->name, WB_LAB) == 0 ? of_lab : of_node,
					 instance->dir, WB_DAEMON, err);

	free(process);
	return started;
}

static void warn(const struct wb_instance *instance, const char *text)
{
	fprintf(stderr, "waybill: %s: %s\n", wb_instance_title(instance), text);
}

void wb_tell_of_start(const struct wb_instance *instance, const json_t *result)
{
	char *kept = wb_json_to_bytes(json_object_get(result, "kept"));
	char *text = wb_format("the file has not changed since it was overridden, so %s stays in "
			       "force; `waybill apply` changes that",
			       wb_printable(kept));

	if (kept[0])
		warn(instance, text);
	if (wb_json_number(result, "drains"))
		warn(instance, "earlier drains stay in force; `waybill drain` lists them");
	free(text);
	free(kept);
}

json_t *wb_instance_ask(const struct wb_instance *instance, json_t *request, pid_t follow,
			struct wb_error *err)
{
	json_t *result = NULL;
	bool was_sent = false;

	/* A daemon may be on its way in or out. Only a request that reached none is sent again. */
	for (int tries = 0; tries < 100; tries++) {
		if (!wb_role_holder(instance->dir, WB_DAEMON) &&
		    !start_daemon(instance, follow, err) &&
		    !wb_role_holder(instance->dir, WB_DAEMON))
			break;
		errno = 0;
		result = wb_role_ask(instance->dir, WB_DAEMON, json_incref(request), NULL, err);
		was_sent =
			result || (errno != ECONNREFUSED && errno != ENOENT && errno != ECONNRESET);
		if (was_sent)
			break;
		wb_sleep(20 * WB_MILLISECOND);
	}
	/* Rather than leave a change half published, have the next daemon finish it. */
	if (!result && was_sent && !wb_role_holder(instance->dir, WB_DAEMON)) {
		start_daemon(instance, follow, err);
		wb_fail(err,
			"the daemon of %s ended before it answered; `waybill show nodes` tells "
			"whether the change was made",
			wb_instance_title(instance));
	}
	if (wb_json_text(result, "warning")[0])
		warn(instance, wb_json_text(result, "warning"));
	json_decref(request);
	return result;
}

static void retract(const wb_instances *instances, size_t count)
{
	for (const struct wb_instance *instance = instances->at; count--; instance++) {
		struct wb_error err;
		json_t *result = wb_instance_ask(instance, json_pack("{ss}", "request", "retract"),
						 instance->dataplane, &err);

		if (!result) {
			wb_fail(&err, "it keeps the file, until `waybill rollback`: %s", err.text);
			warn(instance, err.text);
		}
		json_decref(result);
	}
}

static json_t *ask_each(const wb_instances *instances, json_t *request, struct wb_error *err)
{
	json_t *results = json_array();

	WB_EACH(instance, *instances) {
		json_t *result =
			wb_instance_ask(instance, json_incref(request), instance->dataplane, err);

		if (!result) {
			if (json_object_get(request, "source") &&
			    !json_is_true(json_object_get(request, "dry_run")))
				retract(instances, json_array_size(results));
			json_decref(results);
			return NULL;
		}
		json_object_set_new(result, "instance", json_string(instance->name));
		json_array_append_new(results, result);
	}
	return results;
}

/* False if a daemon is from the first release, which takes most rehearsals for the real thing. */
static bool warn_of_outdated(const wb_instances *instances, const json_t *request)
{
	bool all_current = true;

	WB_EACH(instance, *instances) {
		if (wb_role_is_outdated(instance->dir, WB_DAEMON)) {
			warn(instance,
			     "its waybilld is from an earlier release, which neither guards "
			     "changes nor keeps them over a reboot; restart it, which "
			     "does not pause traffic");
			all_current = false;
		}
		if (wb_json_number(request, "confirm_within") &&
		    wb_role_is_outdated(instance->dir, WB_DATAPLANE))
			warn(instance,
			     "its dataplane is from an earlier release, so only a running "
			     "waybilld will undo this");
	}
	return all_current;
}

json_t *wb_instances_change(const wb_instances *instances, json_t *request, struct wb_error *err)
{
	json_t *rehearsal = json_copy(request), *results;
	bool can_rehearse = warn_of_outdated(instances, request), ready = true;

	json_object_set_new(rehearsal, "dry_run", json_true());
	if (instances->count > 1 && (can_rehearse || json_object_get(request, "source"))) {
		results = ask_each(instances, rehearsal, err);
		ready = results != NULL;
		json_decref(results);
		/* The guards have had their say, and must not split the machine by changing it. */
		json_object_set_new(request, "force", json_true());
	}
	json_decref(rehearsal);
	return ready ? ask_each(instances, request, err) : NULL;
}

char **wb_dataplane_arguments(struct wb_call *call, const struct wb_instance *instance)
{
	WB_LIST(const char *) words = {0};
	uint32_t workers = 1;

	if (!wb_option_number(call, "workers", 1, WB_MAX_WORKERS, &workers) ||
	    !wb_metrics_check(wb_option(call, "metrics"), call->err))
		return NULL;
	*WB_APPEND(words) = "waybill-dp";
	*WB_APPEND(words) = "run";
	*WB_APPEND(words) = instance->dir;
	*WB_APPEND(words) = "--workers";
	*WB_APPEND(words) = wb_option(call, "workers") ? wb_option(call, "workers") : "1";
	if (wb_option(call, "spin"))
		*WB_APPEND(words) = "--spin";
	if (wb_option(call, "verbose"))
		*WB_APPEND(words) = "--verbose";
	*WB_APPEND(words) = "--";
	for (char **flag = call->rest; *flag; flag++)
		*WB_APPEND(words) = *flag;
	*WB_APPEND(words) = NULL;
	return (char **)words.at;
}
