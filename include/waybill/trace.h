/* The job "trace": single RoCE packets across a fabric, and what each node did with them. */
#pragma once

#include <waybill/drops.h>
#include <waybill/job.h>

struct wb_trace_request {
	struct wb_text node; /* the host that sends */
	struct wb_prefix src, dst;
	uint32_t length;                /* of the IP packet, before encapsulation */
	WB_LIST(uint16_t) source_ports; /* one packet is sent from each */
	wb_cuts cuts;
};

/* Addresses and hop limits are those of the outermost header. */
struct wb_trace_hop {
	struct wb_text node;
	struct wb_text in_port, address; /* for the first hop, the address that it wrote */
	uint8_t hop_limit;
	struct wb_text out_port, out_address; /* empty if the packet did not leave */
	WB_OPTIONAL(uint8_t) out_hop_limit;
};

struct wb_trace {
	bool delivered;
	uint32_t repair; /* 0, or how many sends of the same packet were lost before this one */
	WB_LIST(struct wb_trace_hop) hops;
	WB_OPTIONAL(uint32_t) ev;       /* once it has been encapsulated */
	WB_OPTIONAL(enum wb_drop) drop; /* at the last hop */
};

struct wb_trace_result {
	WB_LIST(struct wb_trace) traces;
	bool delivered; /* every packet, at last */
};

extern const struct wb_job_type wb_trace_job;
extern const struct wb_schema wb_trace_schema, wb_trace_hop_schema;
