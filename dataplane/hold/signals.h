/* What queues read from a frame, and the two ways in which they tell of congestion in it. */
#pragma once

#include "dataplane/net/frame.h"

#define WB_TRIMMED_DSCP 50 /* in the priority of CNPs */

struct wb_traffic {
	unsigned priority;
	uint64_t source; /* the key by which it shares a port with others */
};

/*
 * The top three bits of the outermost DSCP, and the outermost source address: in a fabric, the
 * placer's. What keeps a link working and a placer's probes have the highest priority and sources
 * of their own, so that no host's traffic holds them up.
 */
struct wb_traffic wb_frame_classify(const struct rte_mbuf *m);
/* Sets CE in the outermost header. False if that is not ECN-capable, or has it already. */
bool wb_frame_mark(struct rte_mbuf *m, bool last_hop);
/*
 * Cuts RoCE, encapsulated or not, to its headers. As in MRC the UDP length stays, and a DSCP tells
 * the receiver. False if the frame is something else, or is no longer than that.
 */
bool wb_frame_trim_roce(struct rte_mbuf *m);
/* Of an encapsulated frame. */
bool wb_frame_is_trimmed(const struct rte_mbuf *m);
