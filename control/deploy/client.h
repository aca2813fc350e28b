/* How a command changes what runs on this machine. Warnings go to standard error. */
#pragma once

#include "control/instance/instance.h"
#include "request.h"

typedef WB_LIST(struct wb_daemon_result) wb_daemon_results;

void wb_instance_warn(const struct wb_instance *instance, const char *text);

/*
 * As wb_daemon_call(), but it starts a daemon if none runs. That one ends with the process
 * `follow`, unless this is 0.
 */
bool wb_instance_ask(const struct wb_instance *instance, const struct wb_daemon_request *request,
		     pid_t follow, struct wb_daemon_result *result, struct wb_error *err);

/*
 * Sends the request to each instance, and gives their results in the same order; on failure, none.
 * If there are several, all do a dry run first, and an apply that one then refuses is retracted
 * from the rest.
 */
bool wb_instances_change(const wb_instances *instances, const struct wb_daemon_request *request,
			 wb_daemon_results *results, struct wb_error *err);
void wb_daemon_results_free(wb_daemon_results *results);
