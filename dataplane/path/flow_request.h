/* All that the flow table is told of a packet, its destination and the state of the paths. */
#pragma once

#include <waybill/flow_file.h>
#include <waybill/image.h>

struct wb_flow_request {
	uint64_t key;               /* of the queue pair */
	uint64_t destination;       /* key that all the node's queue pairs to that host share */
	uint64_t node;              /* key that all the node's queue pairs share */
	enum wb_flow_class class;   /* of the packet */
	const struct wb_path *path; /* by EV */
	uint32_t paths, first_ev;
	/* If there are any, flows take these; one that was placed under others starts afresh. */
	const uint32_t *pins;
	uint32_t pin_count, pins_id;
	uint16_t tick;
	uint32_t microsecond;
	uint32_t flowlet_gap; /* microseconds; 0 unless flowlets are what is placed */

	/* NULL if all are; otherwise true of at least one. */
	bool (*usable)(const void *context, uint32_t ev);
	/* If set, the usable paths that a flow tries first when it has to leave its own. */
	bool (*preferred)(const void *context, uint32_t ev);
	/* If set, whether a flow may go back to this pin. */
	bool (*proven)(const void *context, uint32_t ev);
	/* If set, how long a flow must pause in order to leave this path: see wb_flow_pause(). */
	uint8_t (*pause)(const void *context, uint32_t ev);
	const void *context;

	/* If `records` is set, a flow that takes a slot leaves its record there. */
	struct wb_flow_record record, *records;
};

static inline bool wb_request_allows(const struct wb_flow_request *request, uint32_t ev)
{
	return ev < request->paths && (!request->usable || request->usable(request->context, ev));
}
