/* The jobs that replay captures: into the ports of one node, or across a whole fabric. */
#pragma once

#include <waybill/job.h>
#include <waybill/totals.h>

/* What a fabric's replay writes. A node's writes PORT.pcap for each port. */
#define WB_DELIVERED_CAPTURE "delivered.pcap"
#define WB_LINKS_CAPTURE "links.pcapng"

struct wb_replay_input {
	char *path;    /* "-" is standard input */
	uint16_t port; /* of the node */
};

struct wb_replay_request {
	WB_LIST(struct wb_replay_input) inputs;
	char *out; /* a directory that exists */
	bool verify_icrc;
	struct wb_text node; /* for a node only */
	bool probes;         /* these for a fabric only */
	wb_cuts cuts;
};

struct wb_replay_counts {
	uint64_t in, out;
	uint64_t delivered; /* input packets that came out, as opposed to errors about them */
	struct wb_totals totals;
};

struct wb_replay_port {
	struct wb_text name;
	uint64_t rx_packets, rx_bytes, tx_packets, tx_bytes;
};

struct wb_replay_flow {
	struct wb_prefix src, dst;
	WB_OPTIONAL(uint32_t) qp; /* absent for the traffic between them that is not RoCE */
	uint64_t packets, bytes;
	WB_OPTIONAL(uint64_t) icrc_errors, icrc_unchecked; /* with `verify_icrc` */
	WB_OPTIONAL(uint32_t) ev;                          /* these three if it was placed */
	WB_OPTIONAL(bool) several_evs;
	WB_OPTIONAL(uint32_t) paths;  /* how many it took */
	WB_LIST(struct wb_text) hops; /* of that EV; the control side fills them in */
};

struct wb_replay_flows {
	WB_LIST(struct wb_replay_flow) flows; /* in order of appearance */
	uint64_t packets_in_unlisted_flows;
	WB_OPTIONAL(uint64_t) icrc_errors, icrc_unchecked; /* of all, listed or not */
};

struct wb_replay_result {
	struct wb_replay_counts counts;
	WB_LIST(struct wb_replay_port) ports;           /* of a node */
	wb_links_totals links;                          /* of a fabric */
	WB_OPTIONAL(struct wb_replay_flows) flow_stats; /* a node has them with `verify_icrc` */
};

extern const struct wb_job_type wb_replay_node_job, wb_replay_fabric_job;
extern const struct wb_schema wb_replay_counts_schema, wb_replay_port_schema, wb_replay_flow_schema,
	wb_replay_flows_schema;
