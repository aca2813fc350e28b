#include "client.h"

#include <errno.h>

#include <waybill/clock.h>

#include "control/process/spawn.h"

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

void wb_instance_warn(const struct wb_instance *instance, const char *text)
{
	fprintf(stderr, "waybill: %s: %s\n", wb_instance_title(instance), text);
}

bool wb_instance_ask(const struct wb_instance *instance, const struct wb_daemon_request *request,
		     pid_t follow, struct wb_daemon_result *result, struct wb_error *err)
{
	bool answered = false, was_sent = false;

	*result = (struct wb_daemon_result){0};
	/* A daemon may be on its way in or out. Only a request that reached none is sent again. */
	for (int tries = 0; tries < 100; tries++) {
		if (!wb_role_holder(instance->dir, WB_DAEMON) &&
		    !start_daemon(instance, follow, err) &&
		    !wb_role_holder(instance->dir, WB_DAEMON))
			break;
		errno = 0;
		answered = wb_daemon_call(instance->dir, request, result, err);
		was_sent = answered ||
			   (errno != ECONNREFUSED && errno != ENOENT && errno != ECONNRESET);
		if (was_sent)
			break;
		wb_sleep(20 * WB_MILLISECOND);
	}
	/* Rather than leave a change half published, have the next daemon finish it. */
	if (!answered && was_sent && !wb_role_holder(instance->dir, WB_DAEMON)) {
		start_daemon(instance, follow, err);
		wb_fail(err,
			"the daemon of %s ended before it answered; `waybill show nodes` tells "
			"whether the change was made",
			wb_instance_title(instance));
	}
	if (result->warning)
		wb_instance_warn(instance, result->warning);
	return answered;
}

static void retract(const struct wb_instance *instance)
{
	struct wb_daemon_result result;
	struct wb_error err;

	if (!wb_instance_ask(instance, &(struct wb_daemon_request){WB_DAEMON_RETRACT},
			     instance->dataplane, &result, &err)) {
		wb_fail(&err, "it keeps the file, until `waybill rollback`: %s", err.text);
		wb_instance_warn(instance, err.text);
	}
	wb_daemon_result_free(&result);
}

static bool ask_each(const wb_instances *instances, const struct wb_daemon_request *request,
		     wb_daemon_results *results, struct wb_error *err)
{
	WB_EACH(instance, *instances) {
		if (wb_instance_ask(instance, request, instance->dataplane, WB_APPEND(*results),
				    err))
			continue;
		if (request->kind == WB_DAEMON_APPLY && !request->dry_run)
			for (const struct wb_instance *done = instances->at; done < instance;
			     done++)
				retract(done);
		wb_daemon_results_free(results);
		return false;
	}
	return true;
}

/* False if a daemon is from the first release, which ignores `dry_run` except in an apply. */
static bool warn_of_outdated(const wb_instances *instances, const struct wb_daemon_request *request)
{
	bool all_current = true;

	WB_EACH(instance, *instances) {
		if (wb_role_is_outdated(instance->dir, WB_DAEMON)) {
			wb_instance_warn(
				instance,
				"its waybilld is from an earlier release, which neither guards "
				"changes nor keeps them over a reboot; restart it, which "
				"does not pause traffic");
			all_current = false;
		}
		if (request->confirm_within && wb_role_is_outdated(instance->dir, WB_DATAPLANE))
			wb_instance_warn(
				instance,
				"its dataplane is from an earlier release, so only a running "
				"waybilld will undo this");
	}
	return all_current;
}

bool wb_instances_change(const wb_instances *instances, const struct wb_daemon_request *request,
			 wb_daemon_results *results, struct wb_error *err)
{
	struct wb_daemon_request dry_run = *request, change = *request;
	bool all_current = warn_of_outdated(instances, request);

	*results = (wb_daemon_results){0};
	if (instances->count > 1 && (all_current || request->kind == WB_DAEMON_APPLY)) {
		dry_run.dry_run = true;
		if (!ask_each(instances, &dry_run, results, err))
			return false;
		wb_daemon_results_free(results);
		/* The guards have passed. One that now refused would leave the instances split. */
		change.force = true;
	}
	return ask_each(instances, &change, results, err);
}

void wb_daemon_results_free(wb_daemon_results *results)
{
	WB_EACH(result, *results)
		wb_daemon_result_free(result);
	free(results->at);
	*results = (wb_daemon_results){0};
}
