/* What a node does with a packet addressed to it: RFC 9800's NEXT-CSID, over RFC 8986. */
#include <waybill/usid.h>

#include "probe.h"

enum {
	OPTION_PAD1 = 0,
	OPTION_SKIP = 0, /* the top two bits of a type say what to do if it is unknown */
	OPTION_DISCARD = 1,
};

/* A place in the chain of headers. Offsets are from the IP header. */
struct cursor {
	unsigned at;
	unsigned link; /* of the Next Header field that names this one */
	uint8_t protocol;
};

/* The headers that the node has to act on. An `at` of 0 means that there is none. */
struct chain {
	struct cursor routing;
	struct cursor upper; /* only if no segment is left */
};

static void *bytes_at(const struct wb_packet *p, unsigned offset)
{
	return (uint8_t *)wb_frame_ip(p->m) + offset;
}

unsigned wb_pop_bytes(const struct wb_packet *p)
{
	return p->pop_at ? wb_extension_bytes(bytes_at(p, p->pop_at)) : 0;
}

/* RFC 8986 sections 4.16.1 and 4.16.2. There is no way back from this. */
void wb_pop_srh(struct wb_packet *p)
{
	struct rte_ipv6_hdr *ip = &wb_frame_ip(p->m)->v6;
	const struct wb_srh *srh = bytes_at(p, p->pop_at);
	uint8_t *link = bytes_at(p, p->pop_next_header_at);
	unsigned bytes = wb_pop_bytes(p);

	if (!bytes)
		return;
	*link = srh->next_header;
	ip->payload_len = rte_cpu_to_be_16((uint16_t)(rte_be_to_cpu_16(ip->payload_len) - bytes));
	p->arrived_for = wb_ip_load(&ip->dst_addr, WB_IPV6);
	wb_frame_remove(p->m, WB_ETHER_BYTES + p->pop_at, bytes);
	p->srh = NULL;
	p->pop_at = 0;
}

/* RFC 8200 section 4.2. The node knows no option that it may not skip. */
static bool pass_options(struct wb_packet *p, unsigned start, unsigned end)
{
	for (unsigned at = start; at < end;) {
		const uint8_t *option = bytes_at(p, at);

		if (option[0] == OPTION_PAD1) {
			at++;
			continue;
		}
		if (at + 2 > end || at + 2 + option[1] > end)
			wb_drop(p, WB_DROP_MALFORMED);
		else if (option[0] >> 6 == OPTION_DISCARD)
			wb_drop(p, WB_DROP_BAD_OPTION);
		else if (option[0] >> 6 != OPTION_SKIP)
			wb_reject(p, WB_DROP_BAD_OPTION, WB_BAD_OPTION, at);
		else {
			at += 2 + option[1];
			continue;
		}
		return false;
	}
	return true;
}

/* The length of the extension header at the cursor; or 0, with the packet's fate settled. */
static unsigned pass_extension(struct wb_packet *p, struct cursor here)
{
	unsigned readable = wb_frame_readable(p->m), bytes = 8;

	if (here.at + bytes <= readable && here.protocol != IPPROTO_FRAGMENT)
		bytes = wb_extension_bytes(bytes_at(p, here.at));
	if (here.at + bytes > readable) {
		wb_drop(p, WB_DROP_TRUNCATED);
		return 0;
	}
	if (here.protocol == IPPROTO_FRAGMENT) {
		const struct rte_ipv6_fragment_ext *fragment = bytes_at(p, here.at);

		/* An atomic fragment (RFC 6946) is the whole packet. */
		if (!(fragment->frag_data & RTE_BE16(RTE_IPV6_FRAG_USED_MASK)))
			return bytes;
		wb_drop(p, WB_DROP_FRAGMENT);
		return 0;
	}
	if (here.protocol == IPPROTO_HOPOPTS && here.at != WB_IPV6_BYTES) {
		wb_reject(p, WB_DROP_MALFORMED, WB_BAD_NEXT_HEADER, here.link);
		return 0;
	}
	if (here.protocol == IPPROTO_ROUTING)
		return bytes;
	return pass_options(p, here.at + sizeof(struct wb_extension), here.at + bytes) ? bytes : 0;
}

static bool is_extension(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_DSTOPTS ||
	       protocol == IPPROTO_ROUTING || protocol == IPPROTO_FRAGMENT;
}

/* Goes as far as a routing header with segments left, or else to the upper layer. */
static bool walk_chain(struct wb_packet *p, struct chain *chain)
{
	struct cursor here = {WB_IPV6_BYTES, offsetof(struct rte_ipv6_hdr, proto),
			      wb_frame_ip(p->m)->v6.proto};

	*chain = (struct chain){0};
	while (is_extension(here.protocol)) {
		unsigned bytes = pass_extension(p, here);
		const struct wb_srh *header = bytes_at(p, here.at);

		if (!bytes)
			return false;
		if (here.protocol == IPPROTO_ROUTING) {
			/* RFC 8200 section 4.1 has one at most; a spent one is merely ignored. */
			if (chain->routing.at && header->segments_left) {
				wb_reject(p, WB_DROP_BAD_SRH, WB_BAD_NEXT_HEADER, here.link);
				return false;
			}
			chain->routing = chain->routing.at ? chain->routing : here;
			if (header->segments_left)
				return true;
		}
		here = (struct cursor){here.at + bytes, here.at, header->next_header};
	}
	chain->upper = here;
	return true;
}

static void plan_pop(struct wb_packet *p, struct cursor srh)
{
	p->pop_at = srh.at;
	p->pop_next_header_at = srh.link;
}

/* One decrement serves for all the SIDs of a node, so this holds for each of them or for none. */
static bool has_a_hop_left(struct wb_packet *p)
{
	if (wb_frame_ip(p->m)->v6.hop_limits > 1)
		return true;
	wb_reject(p, WB_DROP_HOP_LIMIT, WB_TIME_EXCEEDED, 0);
	return false;
}

/* With its new address, a packet takes the SID's adjacency or another lookup. */
static bool forward_to_segment(struct wb_packet *p, const struct wb_sid *sid, union wb_ip address)
{
	memcpy(&wb_frame_ip(p->m)->v6.dst_addr, &address, sizeof(address));
	if (!wb_ip_is_routable(address, WB_IPV6))
		wb_drop(p, WB_DROP_BAD_DESTINATION);
	else if (sid->action == WB_UA)
		wb_send_on(p, sid->port);
	else
		return true;
	return false;
}

/* The end of a container: RFC 8986 section 4.1, S05 to S15. */
static bool next_segment(struct wb_packet *p, const struct wb_sid *sid, struct cursor at)
{
	struct wb_srh *srh = bytes_at(p, at.at);
	unsigned left = at.at + offsetof(struct wb_srh, segments_left);

	if (srh->type != WB_ROUTING_TYPE_SRH) {
		wb_reject(p, WB_DROP_BAD_SRH, WB_BAD_FIELD, at.at + offsetof(struct wb_srh, type));
		return false;
	}
	if (!sid || !wb_action_shifts(sid->action)) {
		/* RFC 8754 section 4.3.2: to an address that is no SID, the type is unknown. */
		wb_reject(p, WB_DROP_SEGMENTS_LEFT, WB_BAD_FIELD,
			  sid ? left : at.at + offsetof(struct wb_srh, type));
		return false;
	}
	if (!has_a_hop_left(p))
		return false;
	if (srh->last_entry >= srh->length / 2 || srh->segments_left > srh->last_entry + 1) {
		wb_reject(p, WB_DROP_BAD_SRH, WB_BAD_FIELD, left);
		return false;
	}
	if (!p->srh)
		p->arrived_segments_left = srh->segments_left;
	p->srh = srh;
	if (--srh->segments_left == 0 && sid->flavors & WB_PSP)
		plan_pop(p, at);
	return forward_to_segment(p, sid, wb_ip_load(srh->segments[srh->segments_left], WB_IPV6));
}

static bool takes_inner(const struct wb_sid *sid, uint8_t protocol)
{
	switch (sid->action) {
	case WB_UDT4:
	case WB_UDX4:
		return protocol == IPPROTO_IPIP;
	case WB_UDT6:
	case WB_UDX6:
		return protocol == IPPROTO_IPV6;
	default:
		return (protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6) &&
		       (sid->action == WB_UDT46 || sid->flavors & WB_USD);
	}
}

/* RFC 6040 section 4.2. */
static enum wb_drop carry_mark(struct wb_packet *p, const union wb_ip_header *outer)
{
	union wb_ip_header *inner = wb_frame_ip(p->m);
	enum wb_ecn ecn = wb_ecn_decap(wb_ip_class(outer, WB_IPV6), wb_ip_class(inner, p->family));

	if (ecn == WB_ECN_DROP)
		return WB_DROP_ECN_NOT_ECT;
	if (wb_is_path_mark(outer, wb_ip_class(inner, p->family)))
		wb_report_mark(p->burst, wb_host_prefix(wb_ip_source(inner, p->family), p->family),
			       p->arrived_for, wb_outer_ev(outer));
	wb_ip_set_ecn(inner, p->family, ecn);
	return WB_DROP_NONE;
}

/* RFC 8986 sections 4.4 to 4.8 and 4.16.3. */
static bool decap(struct wb_packet *p, const struct wb_sid *sid, struct cursor inner)
{
	const union wb_ip_header outer = *wb_frame_ip(p->m);
	enum wb_drop reason;

	wb_frame_remove(p->m, WB_ETHER_BYTES, inner.at);
	*p = (struct wb_packet){.burst = p->burst,
				.m = p->m,
				.family = inner.protocol == IPPROTO_IPV6 ? WB_IPV6 : WB_IPV4,
				.decapsulated = true};
	wb_frame(p->m)->ether.ether_type = wb_ether_type(p->family);
	reason = wb_check_ip(p);
	if (!reason)
		reason = wb_check_addresses(p);
	if (!reason)
		reason = carry_mark(p, &outer);
	if (reason)
		wb_drop(p, reason);
	else if (wb_action_has_port(sid->action))
		wb_send_on(p, sid->port);
	else
		return true;
	return false;
}

/* RFC 8986 section 4.1.1. The node has no use for anything but ICMP and probes. */
static bool upper_layer(struct wb_packet *p, const struct wb_sid *sid, struct chain *chain)
{
	const struct wb_srh *srh = bytes_at(p, chain->routing.at);

	if (sid && takes_inner(sid, chain->upper.protocol))
		return decap(p, sid, chain->upper);
	if (sid && chain->upper.protocol == WB_PROBE_PROTOCOL &&
	    wb_take_probe(p, sid, chain->upper.at))
		return false;
	if (sid && sid->flavors & WB_USP && chain->routing.at && srh->type == WB_ROUTING_TYPE_SRH)
		plan_pop(p, chain->routing);
	chain->upper.at -= wb_pop_bytes(p);
	wb_pop_srh(p);

	if (chain->upper.protocol == IPPROTO_ICMPV6)
		wb_take_icmp(p, chain->upper.at);
	else if (sid)
		wb_reject(p, WB_DROP_UPPER_LAYER, WB_BAD_UPPER_LAYER, chain->upper.at);
	else
		wb_reject(p, WB_DROP_NO_LISTENER, WB_NO_LISTENER, 0);
	return false;
}

static void take_ipv4(struct wb_packet *p)
{
	const struct rte_ipv4_hdr *ip = &wb_frame_ip(p->m)->v4;

	if (wb_ipv4_is_fragment(ip))
		wb_drop(p, WB_DROP_FRAGMENT);
	else if (ip->next_proto_id == IPPROTO_ICMP)
		wb_take_icmp(p, rte_ipv4_hdr_len(ip));
	else
		wb_reject(p, WB_DROP_NO_LISTENER, WB_NO_LISTENER, 0);
}

bool wb_endpoint(struct wb_packet *p, const struct wb_sid *sid)
{
	struct chain chain;

	if (p->family == WB_IPV4) {
		take_ipv4(p);
		return false;
	}
	if (sid && wb_action_shifts(sid->action)) {
		/* RFC 9800 section 4.1.1: while there is an argument, shift; any SRH waits. */
		unsigned block_bits = wb_table_of(p)->image.blocks.at[sid->block].length;
		union wb_ip dst = wb_ip_destination(wb_frame_ip(p->m), WB_IPV6);

		if (!wb_ip_is_zero(wb_ip_without(dst, wb_ip_mask(sid->prefix.length))))
			return has_a_hop_left(p) &&
			       forward_to_segment(
				       p, sid, wb_usid_shift(dst, block_bits, sid->prefix.length));
	}
	if (!walk_chain(p, &chain))
		return false;
	return chain.upper.at ? upper_layer(p, sid, &chain) : next_segment(p, sid, chain.routing);
}
