/* Runs an on-demand probe test on this machine's placers, for `ping` and `doctor`. */
#pragma once

#include <waybill/probes.h>

#include "control/instance/instance.h"

/*
 * Starts the test on every dataplane that runs and is not frozen, waits until its probes are back
 * or overdue, and gives the sessions that took part: none if no placer has such paths, and on
 * failure. It first waits for any other test of the same sessions to end.
 */
bool wb_run_probe_test(const wb_instances *instances, struct wb_probe_query query,
		       wb_sessions *sessions, struct wb_error *err);
