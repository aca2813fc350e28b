/* Per-flow statistics of a replay's input, for its report. They have no effect on placement. */
#pragma once

#include <waybill/replay.h>

#include "dataplane/net/frame.h"

#define WB_FLOW_STATS_FLOWS 65536

struct wb_flow_stat_key {
	union wb_ip src, dst;
	uint32_t family;
	uint32_t qp; /* WB_NOT_ROCE for all other traffic between the two addresses */
};

#define WB_NOT_ROCE UINT32_MAX

struct wb_flow_stat {
	struct wb_flow_stat_key key;
	uint64_t packets, bytes;
	uint64_t corrupt, unchecked;
	uint64_t placed;  /* packets, from its first bulk one if it has any */
	uint32_t ev;      /* of its first bulk packet, or with none of its first packet */
	bool several_evs; /* since then */
	bool carries_bulk;
};

struct wb_flow_stats {
	struct rte_hash *index;
	struct wb_flow_stat *flows; /* in order of appearance */
	size_t count;
	struct wb_flow_stat others; /* past the limit */
	bool verify_icrc;
};

bool wb_flow_stats_open(struct wb_flow_stats *flow_stats, bool verify_icrc, struct wb_error *err);
void wb_flow_stats_close(struct wb_flow_stats *flow_stats);

/* Counts a frame under the innermost IP header that it shows. NULL if it shows none. */
struct wb_flow_stat *wb_flow_stats_count(struct wb_flow_stats *flow_stats,
					 const struct rte_mbuf *m);
void wb_flow_stats_placed(struct wb_flow_stat *flow, const struct rte_mbuf *encapsulated);
/* Adds nothing unless they have been opened. */
void wb_flow_stats_report(const struct wb_flow_stats *flow_stats, struct wb_replay_result *result);
