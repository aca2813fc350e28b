/* Per-flow statistics of a replay's input, for its report. They have no effect on placement. */
#pragma once

#include <waybill/replay.h>

#include "bits.h"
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
	uint32_t ev;        /* of its first bulk packet, or with none of its first packet */
	struct wb_bits evs; /* those that it has taken since then */
	uint32_t ev_count;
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

/*
 * Counts a frame under the innermost IP header that it shows. Returns its flow's number, from 1;
 * or 0 if it is in no listed flow.
 */
uint32_t wb_flow_stats_count(struct wb_flow_stats *flow_stats, const struct rte_mbuf *m);
void wb_flow_stats_placed(struct wb_flow_stats *flow_stats, uint32_t number,
			  const struct rte_mbuf *encapsulated);
/* Adds nothing unless they have been opened. */
void wb_flow_stats_report(const struct wb_flow_stats *flow_stats, struct wb_replay_result *result);
