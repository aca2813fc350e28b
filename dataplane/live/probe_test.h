/* The main thread's side of path health: on-demand tests, the sessions' status, and the log. */
#pragma once

#include <waybill/probes.h>

#include "live.h"

bool wb_probe_test_start(struct wb_live *live, const struct wb_probe_query *query,
			 struct wb_probe_test *test, struct wb_error *err);
void wb_probe_status_fill(struct wb_live *live, const struct wb_probe_query *query,
			  struct wb_probe_status *status);
/* Logs the paths that have changed state since the last call. */
void wb_log_path_changes(struct wb_live *live);
