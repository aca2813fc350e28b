/* Path health for people. Any thread may call these while the prober runs. */
#pragma once

#include <jansson.h>

#include "prober.h"

/*
 * The session's paths: {"node", "destination" (absent for loops), "unreachable": WHY (if it is),
 * "done", "paths": [{"ev", "address", "state", "cause", "failing", "rtt_ns", "mtu" (if it is
 * short; 0 while it is being measured), and the tally}]}. "done" says that on-demand test number
 * `test` has sent its last probe. With no on-demand test, a loop's tally is of its last few
 * seconds. NULL if the table no longer has those paths.
 */
json_t *wb_session_report(struct wb_health *health, const struct wb_session *session,
			  const struct wb_table *table, uint32_t test);
