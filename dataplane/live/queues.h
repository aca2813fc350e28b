/* Live ports' shapers. They outlive table generations, and the one worker keeps their time. */
#pragma once

#include <jansson.h>

#include "dataplane/hold/shaper.h"
#include "generation.h"

struct wb_live_queues {
	/* The main thread's. None is freed early, since waiting packets point at them. */
	WB_LIST(struct wb_live_shaper *) all;
	json_t *by_link;

	/* The worker's. */
	struct wb_live_shaper *pending;
	uint64_t due;
	uint32_t buffers_in_use;
};

/* Gives each port that has queues its shaper. They need a process with one worker. */
bool wb_queues_attach(struct wb_live_queues *queues, struct wb_generation *generation,
		      unsigned workers, struct wb_error *err);
/* Sends what is due at `worker->burst->now`, and returns when more will be. */
uint64_t wb_queues_serve(struct wb_live_queues *queues, struct wb_worker *worker,
			 const struct wb_generation *generation);
/*
 * Holds what waits to a new generation's settings. Call it before the generation's first packet,
 * which would otherwise overtake those at a port that has lost its queues.
 */
void wb_queues_adopt(struct wb_live_queues *queues, struct wb_worker *worker,
		     const struct wb_generation *generation);
void wb_queues_free(struct wb_live_queues *queues);
