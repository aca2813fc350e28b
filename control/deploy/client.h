/* The daemon's client: how a command changes what runs on this machine. */
#pragma once

#include "control/instance/instance.h"
#include "request.h"

typedef WB_LIST(struct wb_daemon_result) wb_daemon_results;

/* Called for each warning as it arises, whether or not the request then succeeds. */
typedef void wb_warn_fn(const struct wb_instance *instance, const char *text);

/*
 * As wb_daemon_call(), but it starts a daemon on demand if none runs. That daemon exits when the
 * process `follow` does, unless this is 0.
 */
bool wb_instance_request(const struct wb_instance *instance,
			 const struct wb_daemon_request *request, pid_t follow, wb_warn_fn *warn,
			 struct wb_daemon_result *result, struct wb_error *err);

/*
 * Sends the request to each instance, and gives their results in the same order; on failure, none.
 * Several instances change in two phases: all do a dry run first. If one still refuses an apply in
 * the second phase, it is retracted from those that had accepted it.
 */
bool wb_instances_change(const wb_instances *instances, const struct wb_daemon_request *request,
			 wb_warn_fn *warn, wb_daemon_results *results, struct wb_error *err);
void wb_daemon_results_free(wb_daemon_results *results);
