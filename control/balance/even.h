/*
 * Evens out one placer's queue pairs, with few moves. It is a local search on the costs by which
 * the dataplane places a new one: a destination's queue pairs on a path, then on a port, then the
 * whole placer's on an EV, and on a port.
 */
#pragma once

#include <waybill/image.h>
#include <waybill/memory.h>

/* Each class is balanced by itself, except that idle bulk also counts busy bulk as load. */
enum wb_traffic {
	WB_BUSY_BULK,
	WB_IDLE_BULK,
	WB_MEDIUM_MESSAGES,
	WB_SMALL_MESSAGES,
	WB_ONLY_ACKS,
	WB_TRAFFIC_KINDS,
};

struct wb_even_flow {
	enum wb_traffic traffic;
	bool pinned; /* it counts as load, and stays on its EV */
	uint32_t ev;
	uint32_t to; /* the result */
};

struct wb_even_destination {
	const struct wb_path *paths; /* by EV */
	uint32_t path_count;
	const bool *failing; /* by EV; NULL if none is known to be */
	struct wb_even_flow *flows;
	size_t flow_count;
};

struct wb_even_placer {
	WB_LIST(struct wb_even_destination) destinations;
	const bool *port_is_down;
	uint32_t port_count;
};

/* The most queue pairs with busy bulk that one destination's path, one EV and one port carry. */
struct wb_peaks {
	uint32_t path, ev, port;
};

bool wb_even_path_is_good(const struct wb_even_placer *placer,
			  const struct wb_even_destination *destination, uint32_t ev);
/* Sets each flow's `to`, and gives the peaks as they are and as they would then be. */
void wb_even_out(const struct wb_even_placer *placer, struct wb_peaks *before,
		 struct wb_peaks *after);
