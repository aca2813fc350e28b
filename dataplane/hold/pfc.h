/* Priority flow control's frames (IEEE 802.1Qbb). */
#pragma once

#include "shaper.h"

#define WB_ETHER_TYPE_MAC_CONTROL 0x8808

/* Such a frame is never tagged, whatever the port's VLAN. */
static inline bool wb_is_mac_control(const struct rte_mbuf *m)
{
	return m->data_len >= WB_ETHER_BYTES &&
	       wb_frame(m)->ether.ether_type == RTE_BE16(WB_ETHER_TYPE_MAC_CONTROL);
}

/* The frame that the port owes its neighbour now, or NULL. */
struct rte_mbuf *wb_pfc_make(struct wb_burst *burst, unsigned port);
/* For a port that has lost its queues: the frame that resumes its neighbour, or NULL. */
struct rte_mbuf *wb_pfc_give_up(struct wb_burst *burst, struct wb_shaper *shaper, unsigned port);
/* Obeys a MAC control frame from `burst->in_port`. False unless it is PFC and the port has PFC. */
bool wb_pfc_take(struct wb_burst *burst, const struct rte_mbuf *m);
