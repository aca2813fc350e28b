/* Which of the instances that run on this machine a request is for. */
#pragma once

#include "control/instance/instance.h"
#include "request.h"

/*
 * With `node`, that one alone. Otherwise an apply is for those that its file describes, a rollback
 * for those that have something to go back to, and a drain for those that run a fabric file. Fails
 * if there is none. Free the list either way.
 */
bool wb_targets_find(const struct wb_daemon_request *request, const char *node,
		     wb_instances *targets, struct wb_error *err);
