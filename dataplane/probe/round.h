/* One watch's turn with the prober: it ends a round of probes with verdicts, and sends the next. */
#pragma once

#include "prober.h"

struct wb_visit {
	struct wb_prober *prober;
	struct wb_watch *watch;
	struct wb_station *station;
	struct wb_bearings bearings;
	uint64_t now;

	/* wb_visit_watch() fills these in. */
	struct wb_counters *counters;
	uint16_t full_size;
};

/* False if the watch has no more reason to be. */
bool wb_visit_watch(struct wb_visit *visit, struct wb_worker *worker);
