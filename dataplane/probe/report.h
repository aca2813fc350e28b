/* Path health for people. Any thread may call these while the prober runs. */
#pragma once

#include <jansson.h>

#include "prober.h"

/*
 * The watch's paths: {"node", "destination" (absent for loops), "unreachable": WHY (if it is),
 * "done", "paths": [{"ev", "address", "state", "cause", "failing", "rtt_ns", "mtu" (if it is
 * short; 0 while it is being measured), and the tally}]}. "done" says that exam number `exam` has
 * sent its last probe. With no exam, a loop's tally is of its last few seconds. NULL if the table
 * no longer has those paths.
 */
json_t *wb_watch_report(struct wb_health *health, const struct wb_watch *watch,
			const struct wb_table *table, uint32_t exam);
