/* How verbs start an instance's processes, and reach its daemon. */
#pragma once

#include "control/args/verb.h"
#include "control/instance/instance.h"
#include "control/metrics/address.h"

/* The flags that `run` and `lab up` share. */
#define WB_LAUNCH_OPTIONS                                                   \
	{"workers", "N", "forward on this many cores (1)"},                 \
		{"spin", NULL, "pin the workers and never let them sleep"}, \
		{"metrics", "ADDRESS:PORT",                                 \
		 "serve metrics here (" WB_METRICS_DEFAULT "), or off"},    \
		{"watch", NULL, "apply the file again whenever it changes"}, WB_VERBOSE_OPTION

/* The dataplane's arguments, up to a NULL. Free the array alone. NULL if a flag is bad. */
char **wb_dataplane_arguments(struct wb_call *call, const struct wb_instance *instance);

/* Makes the instance's directory, or for a restart checks that it holds a table. */
bool wb_instance_prepare(struct wb_call *call, const struct wb_instance *instance, bool is_restart);

/* Tells what a "start" request took up in place of the file, or beside it. */
void wb_tell_of_start(const struct wb_instance *instance, const json_t *result);

/*
 * Asks the instance's daemon, starting one if need be. That one ends with `follow`, unless it is 0.
 */
json_t *wb_instance_ask(const struct wb_instance *instance, json_t *request, pid_t follow,
			struct wb_error *err);

/*
 * Has each instance make a change, and returns their results, each with its "instance". If there
 * are several, all rehearse it first, and an apply that one then refuses is retracted from the
 * rest.
 */
json_t *wb_instances_change(const wb_instances *instances, json_t *request, struct wb_error *err);
