#include "kernel_frame.h"

#include <rte_tcp.h>
#include <rte_udp.h>

#define GSO_UDP_L4 5 /* newer than Debian 12's headers */
#define MAX_HEADERS 512

static bool append(struct rte_mbuf *m, const void *bytes, unsigned count)
{
	struct rte_mbuf *last = rte_pktmbuf_lastseg(m);

	while (count > 0) {
		unsigned step = RTE_MIN(count, (unsigned)rte_pktmbuf_tailroom(last));

		if (step == 0) {
			last = last->next = rte_pktmbuf_alloc(m->pool);
			if (!last)
				return false;
			m->nb_segs++;
			continue;
		}
		memcpy(rte_pktmbuf_mtod_offset(last, char *, last->data_len), bytes, step);
		last->data_len = (uint16_t)(last->data_len + step);
		m->pkt_len += step;
		bytes = (const char *)bytes + step;
		count -= step;
	}
	return true;
}

static void deliver(struct wb_receiver *receiver, const struct wb_kernel_frame *frame,
		    const uint8_t *bytes, unsigned length)
{
	unsigned before_tag = frame->tag[0] && length >= WB_TAG_AT ? WB_TAG_AT : 0;
	struct rte_mbuf *m;

	if (length > WB_MAX_FRAME) {
		receiver->oversize++;
		return;
	}
	m = rte_pktmbuf_alloc(receiver->pool);
	if (!m || !append(m, bytes, before_tag) ||
	    !append(m, frame->tag, before_tag ? sizeof(frame->tag) : 0) ||
	    !append(m, bytes + before_tag, length - before_tag)) {
		rte_pktmbuf_free(m);
		receiver->no_buffer++;
		return;
	}
	receiver->packets[receiver->count++] = m;
	if (receiver->count == WB_BURST)
		receiver->flush(receiver);
}

static uint16_t fold(uint32_t sum)
{
	return rte_raw_cksum(&sum, sizeof(sum));
}

/* The field holds the pseudo-header's sum already. `bias` corrects that for another length. */
static void finish_checksum(const struct virtio_net_hdr *offload, uint8_t *bytes, unsigned length,
			    uint32_t bias)
{
	uint32_t sum =
		rte_raw_cksum(bytes + offload->csum_start, length - offload->csum_start) + bias;
	uint16_t checksum = (uint16_t)~fold(sum);

	/* To UDP, zero means that there is none; to TCP the two are the same. */
	checksum = checksum ? checksum : UINT16_MAX;
	memcpy(bytes + offload->csum_start + offload->csum_offset, &checksum, sizeof(checksum));
}

/* Sets the length in each IP header before `transport`: a sender with a tunnel has two. */
static bool resize_ip(uint8_t *bytes, unsigned transport, unsigned length, unsigned number)
{
	for (unsigned at = WB_ETHER_BYTES, step; at != transport; at += step) {
		union wb_ip_header *ip = (union wb_ip_header *)(bytes + at);
		enum wb_family family = wb_ip_family(ip);
		uint8_t protocol;

		if (at + wb_ip_fixed_bytes(family) > transport ||
		    (family == WB_IPV4 && wb_ip_version(ip) != 4))
			return false;
		step = wb_upper_layer(ip, family, transport - at, &protocol);
		if (step < wb_ip_fixed_bytes(family) || at + step > transport)
			return false;
		wb_ip_set_length(ip, family, length - at);
		if (family == WB_IPV4) {
			ip->v4.packet_id = rte_cpu_to_be_16(
				(uint16_t)(rte_be_to_cpu_16(ip->v4.packet_id) + number));
			wb_ipv4_seal(&ip->v4);
		}
	}
	return true;
}

static void advance_tcp(struct rte_tcp_hdr *tcp, unsigned sent, bool last)
{
	tcp->sent_seq = rte_cpu_to_be_32(rte_be_to_cpu_32(tcp->sent_seq) + sent);
	tcp->tcp_flags &=
		~((sent ? RTE_TCP_CWR_FLAG : 0) | (last ? 0 : RTE_TCP_FIN_FLAG | RTE_TCP_PSH_FLAG));
}

/* Each segment is built in place, with its headers written over payload that has already gone. */
static bool segment(struct wb_receiver *receiver, const struct wb_kernel_frame *frame)
{
	const struct virtio_net_hdr *offload = &frame->offload;
	unsigned transport = offload->csum_start, headers = transport + sizeof(struct rte_udp_hdr);
	bool is_udp = offload->gso_type == GSO_UDP_L4;
	uint16_t whole = rte_cpu_to_be_16((uint16_t)(frame->length - transport));
	uint8_t original[MAX_HEADERS];

	if (!is_udp && transport + sizeof(struct rte_tcp_hdr) <= frame->length)
		headers = transport +
			  4 * (((const struct rte_tcp_hdr *)(frame->bytes + transport))->data_off >>
			       4);
	if (headers > sizeof(original) || headers >= frame->length || offload->gso_size == 0 ||
	    headers < transport + (is_udp ? 0 : sizeof(struct rte_tcp_hdr)) ||
	    headers < transport + offload->csum_offset + sizeof(uint16_t))
		return false;
	memcpy(original, frame->bytes, headers);

	for (unsigned sent = 0, number = 0; headers + sent < frame->length;
	     sent += offload->gso_size, number++) {
		unsigned length = RTE_MIN(headers + offload->gso_size, frame->length - sent);
		uint16_t part = rte_cpu_to_be_16((uint16_t)(length - transport));
		uint8_t *bytes = memcpy(frame->bytes + sent, original, headers);

		if (!resize_ip(bytes, transport, length, number))
			return false;
		if (is_udp)
			((struct rte_udp_hdr *)(bytes + transport))->dgram_len = part;
		else
			advance_tcp((struct rte_tcp_hdr *)(bytes + transport), sent,
				    sent + length == frame->length);
		finish_checksum(offload, bytes, length, (uint16_t)~whole + (uint32_t)part);
		deliver(receiver, frame, bytes, length);
	}
	return true;
}

void wb_kernel_receive(struct wb_receiver *receiver, struct wb_kernel_frame *frame)
{
	const struct virtio_net_hdr *offload = &frame->offload;
	bool unfinished =
		offload->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM &&
		offload->csum_start + offload->csum_offset + sizeof(uint16_t) <= frame->length;

	if (offload->gso_type != VIRTIO_NET_HDR_GSO_NONE) {
		receiver->oversize += !unfinished || !segment(receiver, frame);
		return;
	}
	if (unfinished)
		finish_checksum(offload, frame->bytes, frame->length, 0);
	deliver(receiver, frame, frame->bytes, frame->length);
}

void wb_kernel_finish_unmarked(struct rte_mbuf *m)
{
	const union wb_ip_header *ip = wb_frame_ip(m);
	uint16_t type = wb_frame(m)->ether.ether_type, pseudo;
	enum wb_family family = wb_ether_family(type);
	unsigned address_bytes = wb_family_bits(family) / 8, length, at, field;
	uint8_t protocol;
	uint32_t sum;

	if (m->data_len < WB_ETHER_BYTES + wb_ip_fixed_bytes(family) ||
	    type != wb_ether_type(family))
		return;
	length = wb_ip_length(ip, family);
	if (length < wb_ip_fixed_bytes(family) || WB_ETHER_BYTES + length > m->data_len)
		return;
	at = wb_upper_layer(ip, family, length, &protocol);
	if (!at || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return;
	field = protocol == IPPROTO_TCP ? offsetof(struct rte_tcp_hdr, cksum)
					: offsetof(struct rte_udp_hdr, dgram_cksum);
	/* Both families' fixed headers end with the two addresses. */
	sum = (uint32_t)rte_raw_cksum((const char *)ip + wb_ip_fixed_bytes(family) -
					      2 * address_bytes,
				      2 * address_bytes) +
	      rte_cpu_to_be_16(protocol) + rte_cpu_to_be_16((uint16_t)(length - at));
	pseudo = fold(sum);
	if (at + field + sizeof(pseudo) <= length &&
	    memcmp((const char *)ip + at + field, &pseudo, sizeof(pseudo)) == 0)
		finish_checksum(
			&(struct virtio_net_hdr){.csum_start = (uint16_t)(WB_ETHER_BYTES + at),
						 .csum_offset = (uint16_t)field},
			rte_pktmbuf_mtod(m, uint8_t *), WB_ETHER_BYTES + length, 0);
}

unsigned wb_kernel_gather(const struct rte_mbuf *m, struct iovec parts[WB_KERNEL_SEGMENTS])
{
	unsigned count = 0;

	for (; m && count < WB_KERNEL_SEGMENTS; m = m->next)
		parts[count++] = (struct iovec){rte_pktmbuf_mtod(m, void *), m->data_len};
	return m ? 0 : count;
}
