/*
 * The main thread's side of path health: exams for `ping` and `doctor`, reports, and the log.
 *
 *   {"request": "examine", "node"?, "destination"?, "rounds"} -> {"on-demand test": N, "sessions":
 * count}
 *   {"request": "health", "node"?, "destination"?, "on-demand test"?, "loops"?}
 *       -> {"sessions": [report.h], "loops": [report.h], "marks", "unwatched": BOOL}
 *
 * An on-demand test with no destination is of loops. With no node, it is of every node's.
 * "unwatched" says that some traffic has lately found no room for a probe session.
 */
#pragma once

#include "live.h"

json_t *wb_probe_test_start(struct wb_live *live, const json_t *request, struct wb_error *err);
json_t *wb_probe_test_report(struct wb_live *live, const json_t *request);
/* Logs the paths that have changed state since the last call. */
void wb_log_path_changes(struct wb_live *live);
