/* One-shot timers, for what happens once in a simulation and has no struct to keep a timer in. */
#pragma once

#include <waybill/memory.h>

#include "dataplane/burst/burst.h"

typedef void wb_event_fn(void *subject, struct rte_mbuf *packet);

struct wb_events {
	struct wb_burst *burst; /* whose clock and timers they use */
	struct wb_event *spare;
	WB_LIST(struct wb_event *) all;
};

/* A time that has passed is taken as now. */
void wb_events_add(struct wb_events *events, uint64_t time, wb_event_fn *happen, void *subject,
		   struct rte_mbuf *packet);
void wb_events_free(struct wb_events *events);
