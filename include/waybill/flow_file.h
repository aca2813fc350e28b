/*
 * Which EV each queue pair has. One table serves all the workers and nodes of a process, and
 * outlives table generations; live, it is a file and outlives the process too.
 */
#pragma once

#include <waybill/address.h>
#include <waybill/flow.h>

#define WB_FLOW_MAGIC "WBFLOWS2"
#define WB_FLOW_SLOTS (1u << 18)

/* Three hash tables with linear probing, whose entries are as flow.h draws them. */
struct wb_flows {
	uint64_t pairs[WB_FLOW_SLOTS];
	uint64_t turns[WB_FLOW_SLOTS]; /* round-robin cursors, of each node and destination */
	uint64_t loads[WB_FLOW_SLOTS]; /* how many queue pairs carry bulk on each path and port */
	struct wb_flow states[WB_FLOW_SLOTS]; /* one for each of `pairs` */
	uint64_t overflow; /* an entry whose tick is when a flow last found no slot */
	uint64_t used;     /* slots of `pairs` that have ever been taken */
};

/* Who an entry is. Forwarding does not read these. */
struct wb_flow_record {
	union wb_ip src, dst;
	uint64_t node; /* the hash of its name */
	uint32_t qp, family;
};

struct wb_flow_file {
	char magic[8];
	char unused[56];
	struct wb_flows flows;
	struct wb_flow_record records[WB_FLOW_SLOTS]; /* one for each of `pairs` */
};
