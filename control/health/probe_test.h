/* Has running placers count their probes for a while: what `ping` and `doctor` share. */
#pragma once

#include "control/instance/instance.h"

/*
 * Sends the request (dataplane/live/on-demand test.h), which it takes over, to every dataplane that
 * runs and is not frozen, waits until the probes are back or overdue, and returns their sessions.
 * The list is empty if none has such paths to probe. It first waits for any on-demand test that it
 * would disturb.
 */
json_t *wb_run_probe_test(const wb_instances *instances, json_t *request, struct wb_error *err);
