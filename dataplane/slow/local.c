/* ICMP addressed to the node: pings, and errors about the packets that it has encapsulated. */
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "probe.h"

/* The reply takes the request's place, without its options or extension headers. */
static void answer_ping(struct wb_packet *p, unsigned offset)
{
	enum wb_family family = p->family;
	const union wb_ip_header *ip = wb_frame_ip(p->m);
	union wb_ip src = wb_ip_source(ip, family), dst = wb_ip_destination(ip, family);
	unsigned header = wb_ip_fixed_bytes(family);
	uint8_t dscp = wb_ip_class(ip, family) & ~3;
	struct wb_icmp *icmp =
		rte_pktmbuf_mtod_offset(p->m, struct wb_icmp *, WB_ETHER_BYTES + offset);

	wb_frame_remove(p->m, WB_ETHER_BYTES, offset - header);
	wb_ip_write(wb_frame_ip(p->m), family, dscp, p->m->pkt_len - WB_ETHER_BYTES - header,
		    wb_icmp_protocol(family), WB_HOP_LIMIT, dst, src);
	icmp->type = family == WB_IPV6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY;
	icmp->code = 0;
	icmp->checksum = 0;
	icmp->checksum = wb_icmp_checksum(p->m, family, header);
	p->burst->node.counters->consumed++;
	wb_send_answer(p, p->m, family);
}

/*
 * RFC 2473 section 8: a switch's error comes to the tunnel's entry, which knows the real sender.
 * False unless this is such an error, about a packet from one of the node's own ports.
 */
static bool relay_error(struct wb_packet *p, const struct wb_icmp *icmp, unsigned bytes)
{
	const struct wb_table *table = wb_table_of(p);
	const union wb_ip_header *outer = (const void *)(icmp + 1), *inner;
	uint32_t mtu = rte_be_to_cpu_32(icmp->info);
	enum wb_family family;
	unsigned overhead;
	uint8_t protocol;

	if (p->decapsulated || !wb_port_is_trusted(wb_arrival_port(p)) || bytes < WB_IPV6_BYTES ||
	    !wb_ip_equal(wb_ip_source(outer, WB_IPV6), table->address))
		return false;
	overhead = wb_upper_layer(outer, WB_IPV6, bytes, &protocol);
	/* The prober goes by what comes back, and needs no error to tell it. */
	if (overhead && protocol == WB_PROBE_PROTOCOL)
		return true;
	family = protocol == IPPROTO_IPV6 ? WB_IPV6 : WB_IPV4;
	if (!overhead || protocol != wb_tunnel_protocol(family) ||
	    bytes < overhead + wb_ip_fixed_bytes(family))
		return false;
	inner = (const void *)((const char *)outer + overhead);
	if (wb_ip_version(inner) != (family == WB_IPV6 ? 6 : 4) ||
	    wb_table_match(table, wb_ip_source(inner, family), family).kind != WB_MATCH_PORT)
		return false;
	if (icmp->type != ICMP6_PACKET_TOO_BIG)
		wb_send_icmp_error(p, inner, bytes - overhead, WB_UNREACHABLE, 0);
	else if (mtu >= WB_MIN_MTU && mtu > overhead && mtu <= UINT16_MAX)
		wb_send_icmp_error(p, inner, bytes - overhead, WB_TOO_BIG, mtu - overhead);
	else
		return false;
	return true;
}

void wb_take_icmp(struct wb_packet *p, unsigned offset)
{
	const struct wb_icmp *icmp = rte_pktmbuf_mtod_offset(p->m, void *, WB_ETHER_BYTES + offset);
	unsigned readable = wb_frame_readable(p->m);

	if (readable < offset + sizeof(*icmp) || !wb_frame_is_whole(p->m))
		return wb_drop(p, WB_DROP_TRUNCATED);
	/* RFC 9800 section 6.5: a sender sums over the address as it will be at the last SID. */
	if (wb_icmp_checksum(p->m, p->family, offset) != 0)
		return wb_drop(p, WB_DROP_BAD_CHECKSUM);
	if (icmp->type == (p->family == WB_IPV6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO))
		return answer_ping(p, offset);
	if (p->family == WB_IPV6 && !(icmp->type & ICMP6_INFOMSG_MASK) &&
	    relay_error(p, icmp, readable - offset - sizeof(*icmp)))
		return wb_drop(p, WB_DROP_NONE);
	wb_drop(p, WB_DROP_NO_LISTENER);
}
