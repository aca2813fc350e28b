/* One round of a probe session: classifies paths by the last probes, and sends the next ones. */
#pragma once

#include "dataplane/engine/worker.h"
#include "sessions.h"

struct wb_round_context {
	struct wb_prober *prober;
	struct wb_session *session;
	struct wb_node *node;
	struct wb_session_paths probed;
	uint64_t now;

	/* wb_run_round() fills these in. */
	struct wb_counters *counters;
	uint16_t full_size;
};

/* False if the session should end: it is idle, or the table no longer has its paths. */
bool wb_run_round(struct wb_round_context *ctx, struct wb_worker *worker);
