#include <netinet/in.h>

#include "draw.h"

#define MAX_PAYLOAD_END 1600 /* leaves room in a frame for padding and for a tunnel */

struct pen {
	uint64_t *seed;
	const struct model_node *node;
	uint8_t *start, *at;
};

static void put_packet(struct pen *p, bool v4, unsigned depth, const uint8_t *src);

static uint8_t *put_noise(struct pen *p, unsigned count)
{
	uint8_t *first = p->at;

	for (unsigned i = 0; i < count; i += 8) {
		uint64_t noise = rig_random(p->seed);

		memcpy(first + i, &noise, WB_MIN(count - i, 8u));
	}
	p->at += count;
	return first;
}

/* One of the node's entries in a block or outside them, if a few tries find one. */
static const struct model_entry *any_entry(struct pen *p, bool v4, bool in_block)
{
	for (unsigned tries = 0; tries < 16; tries++) {
		const struct model_entry *entry =
			&p->node->entries[draw_below(p->seed, p->node->count)];

		if (entry->prefix.v4 == v4 && !!entry->block_bits == in_block)
			return entry;
	}
	return p->node->entries;
}

/* The uSIDs of several entries in a row, now and then with a gap or a stray bit. */
static void draw_container(struct pen *p, uint8_t *address)
{
	const struct model_entry *entry = any_entry(p, false, true);
	unsigned at = (entry->prefix.bits + 15) / 16 * 2;

	memcpy(address, entry->prefix.bytes, 16);
	for (unsigned more = DRAW_FROM(p->seed, 0, 0, 0, 1, 1, 2, 6); more > 0; more--) {
		entry = any_entry(p, false, true);
		at += draw_one_in(p->seed, 16) ? 2 : 0;
		for (unsigned from = entry->block_bits / 8;
		     from < entry->prefix.bits / 8 && at < 16;)
			address[at++] = entry->prefix.bytes[from++];
	}
	if (draw_one_in(p->seed, 16)) {
		unsigned bit = draw_below(p->seed, 128);

		address[bit / 8] ^= 1 << bit % 8;
	}
}

static void draw_address(struct pen *p, uint8_t *address, bool v4, bool in_block)
{
	unsigned size = v4 ? 4 : 16;

	if (in_block && !v4)
		return draw_container(p, address);
	memcpy(address, any_entry(p, v4, false)->prefix.bytes, size);
	if (address[0] == 0 || address[0] == 0xfc)
		address[0] = 0x20;
	if (draw_one_in(p->seed, 2))
		address[size - 1] = (uint8_t)draw_below(p->seed, 4);
	if (draw_one_in(p->seed, 48))
		model_put16(address, DRAW_FROM(p->seed, 0, 0x0064, 0x7f00, 0xa9fe, 0xdfff, 0xe000,
					       0xfe7f, 0xfe80, 0xfebf, 0xfec0, 0xff02));
	if (draw_one_in(p->seed, 256))
		memset(address, 0, size - 1);
}

/* Full or reduced, perhaps with a TLV, and sometimes wrong. */
static void put_srh(struct pen *p)
{
	unsigned segments = rig_between(p->seed, 1, 3), tlv = DRAW_FROM(p->seed, 0, 0, 0, 8);
	uint8_t *srh = put_noise(p, 8 + 16 * segments + tlv);

	srh[1] = (uint8_t)(2 * segments + tlv / 8);
	srh[2] = 4;
	srh[3] = (uint8_t)draw_below(p->seed, segments + 1);
	srh[4] = (uint8_t)(segments - 1);
	for (unsigned i = 0; i < segments; i++)
		draw_address(p, srh + 8 + 16 * i, false, !draw_one_in(p->seed, 4));
	if (tlv)
		memcpy(p->at - tlv, (uint8_t[8]){4, 6}, tlv);
	if (draw_one_in(p->seed, 8)) {
		unsigned field = rig_between(p->seed, 1, 4);

		srh[field] += DRAW_FROM(p->seed, 1, 1, 2, 255);
	}
}

static void put_extension(struct pen *p, uint8_t type)
{
	uint8_t *header;

	if (type == IPPROTO_ROUTING)
		return put_srh(p);
	header = put_noise(p, 8);
	if (type == IPPROTO_FRAGMENT) {
		model_put16(header + 2, DRAW_FROM(p->seed, 0, 0, 6, 1, 8));
		return;
	}
	/* Pad1, and an option that fills the header or overruns it. */
	header[1] = header[2] = 0;
	header[3] = (uint8_t)DRAW_FROM(p->seed, 1, 1, 1, 1, 1, 0x1e, 0x3e, 0x5e, 0x9e, 0xde);
	header[4] = draw_one_in(p->seed, 16) ? 4 : 3;
}

/* Mostly short; otherwise it ends within a tunnel's overhead of an MTU. */
static void put_payload(struct pen *p)
{
	unsigned used = (unsigned)(p->at - p->start), end = used + draw_below(p->seed, 24);

	if (draw_one_in(p->seed, 16)) {
		end = DRAW_FROM(p->seed, 1280, 1320, 1500) + 14;
		end += DRAW_FROM(p->seed, 0, 40, -40, -64, -80, 24);
		end += draw_below(p->seed, 3) - 1;
	}
	if (end > used && end < MAX_PAYLOAD_END)
		put_noise(p, end - used);
}

static void put_icmp(struct pen *p, bool v4, unsigned depth)
{
	uint8_t *icmp = put_noise(p, 8);

	icmp[0] = (uint8_t)(v4 ? DRAW_FROM(p->seed, 8, 8, 8, 0, 3, 5, 11, 13)
			       : DRAW_FROM(p->seed, 128, 128, 128, 129, 137, 1, 2, 2, 3));
	if (v4 || icmp[0] >= 128 || depth > 0)
		return put_payload(p);
	model_put16(icmp + 4, draw_one_in(p->seed, 16));
	model_put16(icmp + 6, DRAW_FROM(p->seed, 1279, 1280, 1500));
	put_packet(p, false, 0, p->node->address);
}

static void put_upper_layer(struct pen *p, uint8_t protocol, bool v4, unsigned depth)
{
	if (protocol == IPPROTO_IPV6 || protocol == IPPROTO_IPIP)
		return put_packet(p, protocol == IPPROTO_IPIP, depth + 1, NULL);
	if (protocol == IPPROTO_ICMP || protocol == IPPROTO_ICMPV6)
		return put_icmp(p, v4, depth);
	if (protocol == IPPROTO_UDP) {
		uint8_t *udp = put_noise(p, 20);

		model_put16(udp + 2, draw_one_in(p->seed, 8) ? 4792 : 4791);
		udp[8] = draw_one_in(p->seed, 8) ? 0x81 : 0x0a;
		udp[13] = draw_one_in(p->seed, 8);
		model_put16(udp + 14, draw_below(p->seed, 8));
	}
	put_payload(p);
}

static uint8_t draw_protocol(struct pen *p, bool v4, bool tunnels)
{
	if (tunnels && !draw_one_in(p->seed, 4))
		return (uint8_t)DRAW_FROM(p->seed, IPPROTO_IPV6, IPPROTO_IPV6, IPPROTO_IPIP);
	if (draw_one_in(p->seed, 3))
		return v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	return (uint8_t)DRAW_FROM(p->seed, IPPROTO_UDP, IPPROTO_UDP, IPPROTO_UDP, IPPROTO_UDP,
				  IPPROTO_TCP, IPPROTO_NONE);
}

/* Returns the field that names the header after these. */
static uint8_t *put_extensions(struct pen *p, uint8_t *link)
{
	for (unsigned left = DRAW_FROM(p->seed, 1, 1, 1, 2, 2, 3); left > 0; left--) {
		uint8_t *header = p->at;

		*link = (uint8_t)DRAW_FROM(p->seed, IPPROTO_ROUTING, IPPROTO_ROUTING,
					   IPPROTO_ROUTING, IPPROTO_ROUTING, IPPROTO_ROUTING,
					   IPPROTO_HOPOPTS, IPPROTO_DSTOPTS, IPPROTO_DSTOPTS,
					   IPPROTO_FRAGMENT);
		put_extension(p, *link);
		link = header;
	}
	return link;
}

/* The traffic class is noise, so every pair of ECN fields comes up. `src` marks a quotation. */
static void put_packet(struct pen *p, bool v4, unsigned depth, const uint8_t *src)
{
	bool in_block = !v4 && (depth ? draw_one_in(p->seed, 24) : !draw_one_in(p->seed, 4));
	unsigned header = v4 ? DRAW_FROM(p->seed, 20, 20, 20, 20, 20, 24, 60) : 40, upper, length;
	uint8_t *ip = put_noise(p, header), *link = ip + (v4 ? 9 : 6);

	ip[0] = (uint8_t)(v4 ? 0x40 | header / 4 : 0x60 | (ip[0] & 15));
	ip[v4 ? 8 : 7] = (uint8_t)(draw_one_in(p->seed, 6) ? DRAW_FROM(p->seed, 0, 1, 2, 255) : 64);
	draw_address(p, ip + (v4 ? 12 : 8), v4, draw_one_in(p->seed, 16));
	draw_address(p, ip + (v4 ? 16 : 24), v4, in_block);
	if (src)
		memcpy(ip + 8, src, 16);
	if (v4)
		model_put16(ip + 6, DRAW_FROM(p->seed, 0x4000, 0x4000, 0x4000, 0, 0, 0, 0x2000, 1));
	else if (draw_one_in(p->seed, in_block ? 3 : 8))
		link = put_extensions(p, link);
	*link = draw_protocol(p, v4, in_block && depth < 2);
	upper = (unsigned)(p->at - ip);
	put_upper_layer(p, *link, v4, depth + !!src);
	length = (unsigned)(p->at - ip);
	model_put16(ip + (v4 ? 2 : 4), v4 ? length : length - 40);
	if (v4)
		model_seal_ipv4(ip);
	if (*link == IPPROTO_ICMP || *link == IPPROTO_ICMPV6)
		model_seal_icmp(ip, upper, length);
	if (draw_one_in(p->seed, 16))
		put_noise(p, rig_between(p->seed, 1, 8)); /* padding */
}

void draw_frame(uint64_t *seed, const struct model_node *node, unsigned in_port,
		struct model_bytes *frame)
{
	struct pen p = {seed, node, frame->at, frame->at};
	unsigned vlan = node->ports[in_port].vlan;
	bool v4 = draw_one_in(seed, 8);

	put_noise(&p, 12)[0] = draw_one_in(seed, 128) ? 0x33 : 0x02;
	if (!vlan == draw_one_in(seed, 64)) {
		model_put16(put_noise(&p, 2), 0x8100);
		model_put16(put_noise(&p, 2), vlan | draw_below(seed, 16) << 12);
	}
	model_put16(put_noise(&p, 2), v4 ? 0x0800 : 0x86dd);
	put_packet(&p, v4, 0, NULL);
	frame->length = frame->captured = (unsigned)(p.at - p.start);

	if (draw_one_in(seed, 12)) {
		unsigned at = draw_below(seed, WB_MIN(frame->length, 128u));

		frame->at[at] ^= 1 << draw_below(seed, 8);
	}
	/* A record cut to a snap length, or now and then a frame that really is short. */
	if (draw_one_in(seed, 10)) {
		frame->captured = rig_between(seed, 1, WB_MIN(frame->length, 192u));
		frame->length = draw_one_in(seed, 8) ? frame->captured : frame->length;
	}
}
