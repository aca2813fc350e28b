/* Makes RoCEv2 packets, for trace, the simulator and the benchmark. */
#pragma once

#include "frame.h"

struct wb_roce_packet {
	enum wb_family family;
	union wb_ip src, dst;
	uint16_t source_port;
	uint32_t qp;
	unsigned length; /* of the IP packet */
};

/* Writes an RC Send's headers at the start of the mbuf's data, and leaves the payload alone. */
void wb_craft_roce(struct rte_mbuf *m, const struct wb_roce_packet *packet);
/* Puts an outer header on it. */
void wb_craft_encap(struct rte_mbuf *m, enum wb_family inner, union wb_ip src, union wb_ip dst);
/* Tags the frame, as a NIC in that VLAN does. With 0 it stays as it is. */
void wb_craft_tag(struct rte_mbuf *m, uint32_t vlan);

/* The IP header of a frame that a node has sent, behind any VLAN tag. */
static inline const union wb_ip_header *wb_sent_ip(const struct rte_mbuf *m, enum wb_family *family)
{
	unsigned at;

	*family = wb_ether_family(wb_frame_past_tag(m, &at));
	return rte_pktmbuf_mtod_offset(m, const union wb_ip_header *, at);
}

/* Likewise, the EV in its outer header. */
static inline uint32_t wb_sent_ev(const struct rte_mbuf *m)
{
	enum wb_family family;

	return wb_outer_ev(wb_sent_ip(m, &family));
}
