/* ICMPv6 errors by RFC 4443, and their IPv4 counterparts by RFC 1812. */
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include <waybill/clock.h>

#include "slow.h"

#define ICMP6_PARAMPROB_SR_UPPER_LAYER 4 /* RFC 8754 section 11.2 */

static const struct {
	uint8_t type, code;
} messages[][WB_FAMILIES] = {
	[WB_NO_ROUTE] = {{ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_NOROUTE},
			 {ICMP_UNREACH, ICMP_UNREACH_NET}},
	[WB_UNREACHABLE] = {{ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_ADDR},
			    {ICMP_UNREACH, ICMP_UNREACH_HOST}},
	[WB_NO_LISTENER] = {{ICMP6_DST_UNREACH, ICMP6_DST_UNREACH_NOPORT},
			    {ICMP_UNREACH, ICMP_UNREACH_PORT}},
	[WB_TOO_BIG] = {{ICMP6_PACKET_TOO_BIG, 0}, {ICMP_UNREACH, ICMP_UNREACH_NEEDFRAG}},
	[WB_TIME_EXCEEDED] = {{ICMP6_TIME_EXCEEDED, 0}, {ICMP_TIMXCEED, 0}},
	[WB_BAD_FIELD] = {{ICMP6_PARAM_PROB, ICMP6_PARAMPROB_HEADER}},
	[WB_BAD_NEXT_HEADER] = {{ICMP6_PARAM_PROB, ICMP6_PARAMPROB_NEXTHEADER}},
	[WB_BAD_OPTION] = {{ICMP6_PARAM_PROB, ICMP6_PARAMPROB_OPTION}},
	[WB_BAD_UPPER_LAYER] = {{ICMP6_PARAM_PROB, ICMP6_PARAMPROB_SR_UPPER_LAYER}},
};

uint16_t wb_icmp_checksum(const struct rte_mbuf *m, enum wb_family family, unsigned offset)
{
	const struct rte_ipv6_hdr *ip = &wb_frame_ip(m)->v6;
	uint32_t length = m->pkt_len - WB_ETHER_BYTES - offset, sum;
	uint16_t message = 0;

	rte_raw_cksum_mbuf(m, WB_ETHER_BYTES + offset, length, &message);
	sum = message;
	if (family == WB_IPV6)
		sum += rte_raw_cksum(&ip->src_addr, sizeof(ip->src_addr)) +
		       rte_raw_cksum(&ip->dst_addr, sizeof(ip->dst_addr)) +
		       rte_cpu_to_be_16((uint16_t)length) + RTE_BE16(IPPROTO_ICMPV6);
	return (uint16_t)~rte_raw_cksum(&sum, sizeof(sum));
}

/* RFC 4443 section 2.4 (e) and RFC 1812 section 4.3.2.7: what no error may answer. */
static bool may_send_error_about(const union wb_ip_header *ip, enum wb_family family,
				 unsigned bytes)
{
	uint8_t protocol, type;
	unsigned at = wb_upper_layer(ip, family, bytes, &protocol);

	if (!wb_ip_is_unicast(wb_ip_source(ip, family), family) ||
	    !wb_ip_is_unicast(wb_ip_destination(ip, family), family))
		return false;
	if (at == 0)
		return family == WB_IPV6;
	if (protocol != wb_icmp_protocol(family))
		return true;
	if (at >= bytes)
		return false;
	type = ((const uint8_t *)ip)[at];
	return family == WB_IPV6 ? type & ICMP6_INFOMSG_MASK && type != ND_REDIRECT
				 : ICMP_INFOTYPE(type);
}

/* A token bucket (RFC 4443 section 2.4 (f)), held as the time at which it will be full again. */
static bool take_token(struct wb_burst *burst)
{
	const struct wb_image *header = burst->node.table->image.header;
	uint64_t interval = header->icmp_rate ? WB_SECOND / header->icmp_rate : 0;
	uint64_t depth = interval * header->icmp_burst, *due = burst->node.icmp_due;

	/* A clock that has jumped back, as in captures joined end to end, starts afresh. */
	if (*due < burst->now || *due - burst->now > depth + WB_SECOND)
		*due = burst->now;
	if (interval == 0 || *due - burst->now + interval > depth) {
		burst->node.counters->errors_withheld++;
		return false;
	}
	*due += interval;
	return true;
}

/* The arrival port's address, or any other, or RFC 7600's for a node that has none. */
static union wb_ip ipv4_address(const struct wb_packet *cause)
{
	const struct wb_image_view *image = &wb_table_of(cause)->image;

	for (size_t i = 0; i < image->ports.count; i++) {
		struct wb_span own =
			image->ports.at[(cause->burst->in_port + i) % image->ports.count].addresses;

		for (uint32_t at = own.first; at < own.first + own.count; at++)
			if (image->prefixes.at[at].family == WB_IPV4 &&
			    wb_ip_is_routable(image->prefixes.at[at].ip, WB_IPV4))
				return image->prefixes.at[at].ip;
	}
	return (union wb_ip){.bytes = {192, 0, 0, 8}};
}

void wb_send_icmp_error(const struct wb_packet *cause, const union wb_ip_header *about,
			unsigned bytes, enum wb_icmp_error error, uint32_t info)
{
	enum wb_family family = wb_ip_family(about);
	unsigned header = wb_ip_fixed_bytes(family), most = family == WB_IPV6 ? WB_MIN_MTU : 576;
	unsigned quoted = RTE_MIN(bytes, most - header - (unsigned)sizeof(struct wb_icmp));
	struct wb_burst *burst = cause->burst;
	struct wb_icmp *icmp;
	struct rte_mbuf *m;

	if (cause->own || cause->to_group || !may_send_error_about(about, family, bytes) ||
	    !take_token(burst))
		return;
	m = burst->make(burst->context, cause->m);
	if (!m) {
		burst->node.counters->errors_withheld++;
		return;
	}
	m->pkt_len = m->data_len = (uint16_t)(WB_ETHER_BYTES + header + sizeof(*icmp) + quoted);
	wb_ip_write(wb_frame_ip(m), family, 0, sizeof(*icmp) + quoted, wb_icmp_protocol(family),
		    WB_HOP_LIMIT,
		    family == WB_IPV6 ? wb_table_of(cause)->address : ipv4_address(cause),
		    wb_ip_source(about, family));
	icmp = rte_pktmbuf_mtod_offset(m, struct wb_icmp *, WB_ETHER_BYTES + header);
	*icmp = (struct wb_icmp){messages[error][family].type, messages[error][family].code,
				 .info = rte_cpu_to_be_32(info)};
	memcpy(icmp + 1, about, quoted);
	icmp->checksum = wb_icmp_checksum(m, family, header);
	wb_send_answer(cause, m, family);
}

void wb_reject(struct wb_packet *p, enum wb_drop reason, enum wb_icmp_error error, uint32_t info)
{
	if (p->family == WB_IPV6 && !p->own)
		memcpy(&wb_frame_ip(p->m)->v6.dst_addr, &p->arrived_for, sizeof(p->arrived_for));
	if (p->srh)
		p->srh->segments_left = p->arrived_segments_left;
	wb_drop(p, reason);
	wb_send_icmp_error(p, wb_frame_ip(p->m), wb_frame_readable(p->m), error, info);
}
