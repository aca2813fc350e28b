/* Gives queue pairs their EVs. flow_file.h has the table's layout, and flow_rules.h the rules. */
#pragma once

#include <waybill/flow_file.h>
#include <waybill/mix.h>

#include "dataplane/net/headers.h"
#include "flow_request.h"
#include "flow_rules.h"

WB_INLINE const uint64_t *wb_flow_bucket(const struct wb_flows *flows, uint64_t key)
{
	return &flows->pairs[key % WB_FLOW_SLOTS];
}

/*
 * Finds the EV of a flow whose entry is up to date: it has `stamp`, which is this tick's with
 * WB_FLOW_BULK_SEEN. The bits in `assumed` count as set in the entry.
 */
WB_INLINE bool wb_flow_peek(const struct wb_flows *flows, uint64_t key, uint64_t stamp,
			    uint64_t assumed, uint32_t paths, uint64_t *ev)
{
	*ev = (WB_READ(*wb_flow_bucket(flows, key)) | assumed) ^ wb_flow_entry(key, stamp);
	for (uint64_t at = key + 1; unlikely(*ev >= paths); at++) {
		uint64_t entry = WB_READ(*wb_flow_bucket(flows, at));

		if (!entry || at - key == WB_FLOW_MAX_DISPLACEMENT)
			return false;
		*ev = (entry | assumed) ^ wb_flow_entry(key, stamp);
	}
	return true;
}

/* A queue pair in the core's flow table, or in the tc placer's. */
struct wb_flow_slot {
	uint64_t *entry;
	struct wb_flow *flow;
};

struct wb_flow_result {
	uint32_t ev;
	uint32_t home; /* differs while the flow is away from its pin, or waits to be rebalanced */
	bool unplaced; /* it has no slot, and its EV is by a hash */
	bool evicted;  /* it has just left a path that is unusable */
};

/* Finds the flow, or gives it its EV. */
struct wb_flow_result wb_flow_place(struct wb_flows *flows, const struct wb_flow_request *request);

/* Records a choice that was made elsewhere, if there is room. */
void wb_flow_set(struct wb_flows *flows, const struct wb_flow_request *request, uint32_t ev,
		 struct wb_flow flow);

struct wb_flow_move {
	uint16_t ev;
	uint32_t pause;  /* microseconds */
	uint64_t within; /* nanoseconds, up to a minute */
};

/* Has a flow move in its next pause, or in the tick after `within`. Any thread may call it. */
void wb_flow_schedule_move(struct wb_flow_slot slot, struct wb_flow_move move, uint64_t now);

/* The next path for a packet that keeps to none: a preferred one, or else a usable one. */
uint32_t wb_flow_spray(struct wb_flows *flows, const struct wb_flow_request *request);
