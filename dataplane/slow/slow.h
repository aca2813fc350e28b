/*
 * The slow path: every behaviour of a node, one packet at a time, written to be read. The fast
 * path does a subset of the same, and sends here whatever it is not sure of.
 *
 *     receive.c ──► route.c ──► a port: the route's, group.c's pick, or that of encap.c's path
 *         │          │   ▲
 *         ▼          ▼   │ shifted or decapsulated
 *     neighbour.c   endpoint.c ──► local.c, probe.c                any of them ──► icmp.c
 *
 * Each function that takes a packet and returns nothing settles its fate: sent, consumed or
 * dropped.
 */
#pragma once

#include "dataplane/burst/burst.h"

struct wb_packet {
	struct wb_burst *burst;
	struct rte_mbuf *m; /* an Ethernet header, then a whole and sound IP header */
	enum wb_family family;
	bool to_group;     /* it came in a broadcast or multicast frame */
	bool decapsulated; /* it came out of a tunnel here */
	bool own;          /* the node made it: no hop to count, and no error about it */

	/* What SIDs have done to it so far. An error quotes it without these changes. */
	union wb_ip arrived_for;
	struct wb_srh *srh; /* whose Segments Left has fallen */
	uint8_t arrived_segments_left;
	/* The SRH that goes when the packet departs, as offsets from the IP header; 0 if none. */
	unsigned pop_at, pop_next_header_at;
};

static inline const struct wb_table *wb_table_of(const struct wb_packet *p)
{
	return p->burst->node.table;
}

static inline const struct wb_port *wb_arrival_port(const struct wb_packet *p)
{
	return &wb_table_of(p)->image.ports.at[p->burst->in_port];
}

static inline void wb_drop(struct wb_packet *p, enum wb_drop reason)
{
	wb_burst_discard(p->burst, p->m, reason);
}

static inline bool wb_ends_sequences(const struct wb_burst *burst, const struct wb_sid *sid)
{
	return burst->node.has_sequences && !wb_action_shifts(sid->action);
}

/* receive.c */

void wb_receive(struct wb_burst *burst, struct rte_mbuf *m);
/* Checks the IP header of `p->family`, trims the frame to its packet, and sets `arrived_for`. */
enum wb_drop wb_check_ip(struct wb_packet *p);
/* Why a router may not forward the packet, whatever its routes say. */
enum wb_drop wb_check_addresses(const struct wb_packet *p);

/* route.c */

void wb_route(struct wb_packet *p);
void wb_send_on(struct wb_packet *p, unsigned port);
/* Sends what the node made in answer to `cause`: by its routes, or back the way that came. */
void wb_send_answer(const struct wb_packet *cause, struct rte_mbuf *m, enum wb_family family);
/* Checks the hop limit and MTU, and counts the hop. If that fails, the packet's fate is settled. */
bool wb_prepare_egress(struct wb_packet *p, unsigned port, unsigned added_bytes);
/* Queues a packet that has passed wb_prepare_egress(), with the port's Ethernet header. */
void wb_transmit(struct wb_packet *p, unsigned port);

/* endpoint.c */

/* Applies a SID, or with NULL the node's own address. True if the packet needs another lookup. */
bool wb_endpoint(struct wb_packet *p, const struct wb_sid *sid);
/* The length of the SRH that is to go, or 0; and its removal. */
unsigned wb_pop_bytes(const struct wb_packet *p);
void wb_pop_srh(struct wb_packet *p);

/* group.c */

/* One of the ports of the group with this index. */
unsigned wb_choose_port(const struct wb_packet *p, uint32_t index);

/* encap.c */

/* Applies a policy: diverts the packet to its sequence, or does what the next does. */
void wb_encap(struct wb_packet *p, const struct wb_target *target);
/* Chooses one of the policy's paths, sends the packet along it, and returns its EV. */
uint32_t wb_encap_as_placed(struct wb_packet *p, const struct wb_target *target);
/* On a path that has been chosen. `inner` is the protocol of what the frame holds. */
void wb_encap_on_path(struct wb_packet *p, const struct wb_path *path,
		      const struct wb_target *target, uint32_t ev, uint8_t class, uint8_t inner);

/* local.c */

/* Takes the ICMPv6 or ICMP message at this offset from the IP header. */
void wb_take_icmp(struct wb_packet *p, unsigned offset);

/* icmp.c */

enum wb_icmp_error {
	WB_NO_ROUTE,
	WB_UNREACHABLE,
	WB_NO_LISTENER,
	WB_TOO_BIG,
	WB_TIME_EXCEEDED,
	WB_BAD_FIELD,
	WB_BAD_NEXT_HEADER,
	WB_BAD_OPTION,
	WB_BAD_UPPER_LAYER,
};

/* Drops the packet and tells its sender. `info` is an MTU, or an offset from the IP header. */
void wb_reject(struct wb_packet *p, enum wb_drop reason, enum wb_icmp_error error, uint32_t info);
/* Tells the sender of another packet, which `cause` brought and of which `bytes` can be read. */
void wb_send_icmp_error(const struct wb_packet *cause, const union wb_ip_header *about,
			unsigned bytes, enum wb_icmp_error error, uint32_t info);
/* The checksum of the message at `offset`; zero if the one in it is right. */
uint16_t wb_icmp_checksum(const struct rte_mbuf *m, enum wb_family family, unsigned offset);
