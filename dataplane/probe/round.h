/* One round of a probe session: verdicts on the last round's probes, and then the next ones. */
#pragma once

#include "dataplane/engine/worker.h"
#include "sessions.h"

struct wb_visit {
	struct wb_prober *prober;
	struct wb_session *session;
	struct wb_node *node;
	struct wb_session_paths probed;
	uint64_t now;

	/* wb_visit_session() fills these in. */
	struct wb_counters *counters;
	uint16_t full_size;
};

/* False if the session has no more reason to be. */
bool wb_visit_session(struct wb_visit *visit, struct wb_worker *worker);
