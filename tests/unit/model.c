#include "model.h"

#include <netinet/in.h>

#include <waybill/memory.h>

/* ICMPv6's types (RFC 4443). */
enum {
	UNREACHABLE = 1,
	TOO_BIG,
	TIME_EXCEEDED,
	PARAMETER,
	ECHO = 128,
	REPLY,
	LISTENER_QUERY,
	ROUTER_ADVERTISEMENT = 134,
	SOLICITATION,
	ADVERTISEMENT,
	REDIRECT,
	LISTENER_REPORT_2 = 143
};

/* A packet on its way through the node. */
struct walk {
	const struct model_node *node;
	struct model_fate *fate;
	unsigned in_port, choice;
	bool v4, decapsulated, own;
	unsigned srh, srh_link, srh_bytes; /* the SRH that PSP or USP removes */
	struct model_bytes ip;
	struct model_bytes invoking; /* as an error quotes it: before any SID acted */
};

#define SOURCE(ip, v4) ((ip) + ((v4) ? 12 : 8))
#define DESTINATION(ip, v4) ((ip) + ((v4) ? 16 : 24))
#define HOPS(w) ((w)->ip.at[(w)->v4 ? 8 : 7])
#define NOTE(w, event) ((w)->fate->events |= 1u << MODEL_##event)

static void send_to(struct walk *w, const struct model_entry *entry);

static void copy(struct model_bytes *to, const struct model_bytes *from)
{
	memcpy(to, from, offsetof(struct model_bytes, at) + from->captured);
}

/* Replaces `old` bytes at `offset` by room for `new`, and returns that. */
static uint8_t *splice(struct model_bytes *b, unsigned offset, unsigned old, unsigned new)
{
	memmove(b->at + offset + new, b->at + offset + old, b->captured - offset - old);
	b->captured += new - old;
	b->length += new - old;
	return b->at + offset;
}

static bool is_zero(const uint8_t *at, unsigned count)
{
	return memcmp(at, (uint8_t[16]){0}, count) == 0;
}

/* RFC 1071. */
static unsigned sum(const uint8_t *at, unsigned count, unsigned total)
{
	for (unsigned i = 0; i < count; i++)
		total += i % 2 ? at[i] : at[i] << 8;
	while (total >> 16)
		total = (total & 0xffff) + (total >> 16);
	return total;
}

static unsigned header_bytes(const uint8_t *ip, bool v4)
{
	return v4 ? (ip[0] & 15) * 4 : 40;
}

static unsigned icmp_sum(const uint8_t *ip, unsigned offset, unsigned length)
{
	unsigned pseudo = ip[0] >> 4 == 4 ? 0 : sum(ip + 8, 32, length - offset + IPPROTO_ICMPV6);

	return sum(ip + offset, length - offset, pseudo);
}

void model_seal_ipv4(uint8_t *ip)
{
	model_put16(ip + 10, 0);
	model_put16(ip + 10, ~sum(ip, header_bytes(ip, true), 0));
}

void model_seal_icmp(uint8_t *ip, unsigned offset, unsigned length)
{
	model_put16(ip + offset + 2, 0);
	model_put16(ip + offset + 2, ~icmp_sum(ip, offset, length));
}

static uint8_t class_of(const struct walk *w)
{
	return (uint8_t)(w->v4 ? w->ip.at[1] : model_get16(w->ip.at) >> 4);
}

/* Puts a new IP header before the bytes. */
static void push_header(struct walk *w, uint8_t class, uint8_t protocol, const uint8_t *src,
			const uint8_t *dst)
{
	uint8_t *ip = splice(&w->ip, 0, 0, w->v4 ? 20 : 40);

	if (w->v4)
		memcpy(ip, (uint8_t[12]){0x45, class, [6] = 0x40, 0, 64, protocol}, 12);
	else
		memcpy(ip, (uint8_t[8]){0x60 | class >> 4, class << 4, [6] = protocol, 64}, 8);
	model_put16(ip + (w->v4 ? 2 : 4), w->ip.length - (w->v4 ? 0 : 40));
	memcpy(SOURCE(ip, w->v4), src, w->v4 ? 4 : 16);
	memcpy(DESTINATION(ip, w->v4), dst, w->v4 ? 4 : 16);
	if (w->v4)
		model_seal_ipv4(ip);
}

/* RFC 4291 section 2.4 and RFC 1812 section 5.3.7. */
static bool is_unicast(const uint8_t *a, bool v4)
{
	return v4 ? a[0] != 0 && a[0] != 127 && a[0] < 224 : a[0] != 0xff && !is_zero(a, 8);
}

static bool is_routable(const uint8_t *a, bool v4)
{
	return is_unicast(a, v4) && (v4 ? model_get16(a) != 0xa9fe : model_get16(a) >> 6 != 0x3fa);
}

bool model_covers(const struct model_prefix *prefix, const uint8_t *address, bool v4)
{
	unsigned whole = prefix->bits / 8, rest = prefix->bits % 8;

	if (prefix->v4 != v4)
		return false;
	for (unsigned i = 0; i < whole; i++)
		if (prefix->bytes[i] != address[i])
			return false;
	return !rest || (prefix->bytes[whole] ^ address[whole]) >> (8 - rest) == 0;
}

/* The longest match. A block hides shorter routes, and gives way to one of its own length. */
static const struct model_entry *lookup(const struct model_node *node, const uint8_t *a, bool v4)
{
	const struct model_entry *best = NULL;

	for (const struct model_entry *e = node->entries; e < node->entries + node->count; e++)
		if (model_covers(&e->prefix, a, v4) &&
		    (!best || e->prefix.bits + (e->kind != MODEL_BLOCK) > best->prefix.bits))
			best = e;
	return best;
}

static bool is_trusted(const struct walk *w)
{
	return !w->decapsulated &&
	       (!w->node->ports[w->in_port].nic || w->node->ports[w->in_port].trusted);
}

/* RFC 8754 section 5.1. */
static bool may_address(const struct walk *w, const uint8_t *a, bool v4)
{
	for (unsigned i = 0; i < w->node->count && !is_trusted(w); i++)
		if (w->node->entries[i].kind == MODEL_BLOCK &&
		    model_covers(&w->node->entries[i].prefix, a, v4))
			return false;
	return true;
}

/* This and its like return false, for "the packet goes no further". */
static bool drop(struct walk *w, enum wb_drop reason)
{
	/* A reply takes its request's place, whereas an error is a packet of its own. */
	if (!w->own || w->fate->events & 1u << MODEL_PINGED)
		w->fate->reason = reason;
	return false;
}

/* Makes an ICMP message of the bytes, and sends it by the routes or else back. */
static void answer(struct walk *w, uint8_t class, const uint8_t *src, const uint8_t *dst)
{
	bool allowed = is_routable(dst, w->v4) && may_address(w, dst, w->v4);
	const struct model_entry *entry = allowed ? lookup(w->node, dst, w->v4) : NULL;

	w->own = true;
	if (!allowed && w->decapsulated) {
		drop(w, WB_DROP_UNTRUSTED);
		return;
	}
	push_header(w, class, w->v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, src, dst);
	model_seal_icmp(w->ip.at, w->v4 ? 20 : 40, w->ip.length);
	w->decapsulated = false;
	w->srh_bytes = 0;
	if (entry && (entry->kind == MODEL_ROUTE || entry->kind == MODEL_POLICY))
		return send_to(w, entry);
	NOTE(w, SENT_BACK);
	send_to(w, &(struct model_entry){.port = w->in_port});
}

static bool is_extension(uint8_t protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_DSTOPTS ||
	       protocol == IPPROTO_ROUTING || protocol == IPPROTO_FRAGMENT;
}

/* The offset of an IPv6 packet's upper layer, or 0 if that cannot be seen. */
static unsigned find_upper(const uint8_t *ip, unsigned captured, uint8_t *next)
{
	unsigned at = 40;

	for (*next = ip[6]; is_extension(*next) || *next == IPPROTO_AH;) {
		const uint8_t *header = ip + at;

		if (at + 8 > captured ||
		    (*next == IPPROTO_FRAGMENT && model_get16(header + 2) >> 3))
			return 0;
		at += 8 + header[1] * (*next == IPPROTO_FRAGMENT ? 0 : *next == IPPROTO_AH ? 4 : 8);
		*next = header[0];
	}
	return at;
}

/* RFC 4443 section 2.4 (e) and RFC 1812 section 4.3.2.7. */
static bool deserves_error(const struct model_bytes *b, bool v4)
{
	uint8_t next = b->at[9];
	unsigned at = v4 ? header_bytes(b->at, v4) : find_upper(b->at, b->captured, &next);

	if (!is_unicast(SOURCE(b->at, v4), v4) || !is_unicast(DESTINATION(b->at, v4), v4) ||
	    (v4 && (!at || model_get16(b->at + 6) & 0x1fff)))
		return false;
	if (!at || next != (v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6))
		return true;
	if (at >= b->captured)
		return false;
	next = b->at[at];
	return v4 ? next == 0 || (next >= 8 && next <= 18 && next != 11 && next != 12)
		  : next >= ECHO && next != REDIRECT;
}

/* Drops the packet with an error, which is given in ICMPv6's numbers. */
static bool reject(struct walk *w, enum wb_drop reason, uint8_t type, uint8_t code, unsigned info)
{
	static const uint8_t dummy[4] = {192, 0, 0, 8}; /* RFC 7600 */
	const uint8_t *src = w->v4 ? dummy : w->node->address;

	drop(w, reason);
	if (w->own || !deserves_error(&w->invoking, w->v4))
		return false;
	w->fate->icmp_type = type;
	w->fate->icmp_code = code;
	if (w->v4) { /* RFC 792 */
		code = type == TOO_BIG ? 4 : code == 4 ? 3 : code == 3 ? 1 : 0;
		type = type == TIME_EXCEEDED ? 11 : 3;
		for (const struct model_entry *e = w->node->entries;
		     e < w->node->entries + w->node->count; e++)
			src = e->kind == MODEL_ADDRESS && e->prefix.v4 ? e->prefix.bytes : src;
	}
	copy(&w->ip, &w->invoking);
	w->ip.length = w->ip.captured = WB_MIN(w->ip.captured, w->v4 ? 576u - 28 : 1280u - 48);
	memcpy(splice(&w->ip, 0, 0, 8), (uint8_t[8]){type, code, [6] = info >> 8, info}, 8);
	answer(w, 0, src, SOURCE(w->invoking.at, w->v4));
	return false;
}

static void remove_srh(struct walk *w)
{
	if (!w->srh_bytes)
		return;
	w->ip.at[w->srh_link] = w->ip.at[w->srh];
	splice(&w->ip, w->srh, w->srh_bytes, 0);
	model_put16(w->ip.at + 4, w->ip.length - 40);
}

/* A RoCE data packet's source port names its path, if the policy says so. */
static unsigned choose_ev(struct walk *w, const struct model_entry *policy)
{
	const uint8_t *ip = w->ip.at, *udp = ip + header_bytes(ip, w->v4);
	unsigned ev = w->choice % policy->path_count;

	if (policy->placement == WB_PLACE_ENTROPY && ip[w->v4 ? 9 : 6] == IPPROTO_UDP &&
	    udp + 20 <= ip + w->ip.captured && !(w->v4 && model_get16(ip + 6) & 0x3fff) &&
	    model_get16(udp + 2) == 4791 && udp[8] != 0x81 &&
	    (udp[13] || model_get16(udp + 14) > 1)) {
		NOTE(w, BY_ENTROPY);
		return model_get16(udp) % policy->path_count;
	}
	w->choice /= policy->path_count;
	w->fate->choices = MODEL_PATHS * MODEL_PATHS; /* one for the packet, one for its error */
	return ev;
}

/* H.Encaps.Red: RFC 8986 section 5.2. */
static void encap(struct walk *w, const struct model_path *path, unsigned ev)
{
	uint8_t class = class_of(w), next = w->v4 ? IPPROTO_IPIP : IPPROTO_IPV6;
	uint8_t left = (uint8_t)(path->count - 1);

	NOTE(w, ENCAPSULATED);
	if (left) {
		for (unsigned i = 1; i <= left; i++)
			memcpy(splice(&w->ip, 0, 0, 16), path->containers[i], 16);
		memcpy(splice(&w->ip, 0, 0, 8), (uint8_t[8]){next, 2 * left, 4, left, left - 1}, 8);
		next = IPPROTO_ROUTING;
		NOTE(w, ENCAPSULATED_IN_SRH);
	}
	w->v4 = false;
	push_header(w, class, next, w->node->address, path->containers[0]);
	model_put16(w->ip.at + 2, ev);
}

static void emit(struct walk *w, uint8_t port)
{
	struct model_bytes *frame = &w->fate->frame;
	unsigned vlan = w->node->ports[port].vlan;

	copy(frame, &w->ip);
	model_put16(splice(frame, 0, 0, 2), w->v4 ? 0x0800 : 0x86dd);
	if (vlan) {
		model_put16(splice(frame, 0, 0, 2), class_of(w) >> 5 << 13 | vlan);
		model_put16(splice(frame, 0, 0, 2), 0x8100);
		NOTE(w, TAGGED);
	}
	memcpy(splice(frame, 0, 0, 12), (uint8_t[]){2, 0, 0, 0, 2, port, 2, 0, 0, 0, 1, port}, 12);
	if (frame->captured < frame->length)
		NOTE(w, SENT_CUT);
	w->fate->sends = true;
	w->fate->port = port;
}

/* Out of the entry's port, or along one of its paths. The node's one hop is counted here. */
static void send_to(struct walk *w, const struct model_entry *entry)
{
	unsigned ev = entry->path_count ? choose_ev(w, entry) : 0;
	const struct model_path *path = entry->path_count ? &entry->paths[ev] : NULL;
	unsigned port = path ? path->port : entry->port;
	unsigned added = !path ? 0 : path->count == 1 ? 40 : 48 + 16 * (path->count - 1);
	unsigned room = w->node->ports[port].mtu + w->srh_bytes - added;
	bool is_placer = false;

	for (unsigned i = 0; i < MODEL_PORTS; i++)
		is_placer |= w->node->ports[i].nic;
	if (w->decapsulated && is_placer && (path || !w->node->ports[port].nic)) {
		drop(w, WB_DROP_NOT_LOCAL);
	} else if (HOPS(w) <= 1) {
		reject(w, WB_DROP_HOP_LIMIT, TIME_EXCEEDED, 0, 0);
	} else if (w->ip.length > room) {
		reject(w, WB_DROP_TOO_BIG, TOO_BIG, 0, room);
	} else {
		remove_srh(w);
		HOPS(w) -= !w->own;
		if (w->v4)
			model_seal_ipv4(w->ip.at);
		if (path)
			encap(w, path, ev);
		emit(w, (uint8_t)port);
	}
}

/* What any router asks of a packet: RFC 8200, and RFC 1812 section 5.2.2. */
static bool check_header(struct walk *w)
{
	const uint8_t *ip = w->ip.at;
	unsigned header, length;

	if (w->ip.captured < (w->v4 ? 20 : 40))
		return drop(w, WB_DROP_TRUNCATED);
	header = header_bytes(ip, w->v4);
	length = w->v4 ? model_get16(ip + 2) : 40 + model_get16(ip + 4);
	if (ip[0] >> 4 != (w->v4 ? 4 : 6) || header < 20 || length < header)
		return drop(w, WB_DROP_MALFORMED);
	if (w->ip.captured < header || w->ip.length < length)
		return drop(w, WB_DROP_TRUNCATED);
	if (w->v4 && sum(ip, header, 0) != 0xffff)
		return drop(w, WB_DROP_BAD_CHECKSUM);
	w->ip.length = length;
	w->ip.captured = WB_MIN(w->ip.captured, length);
	copy(&w->invoking, &w->ip);
	return true;
}

static bool admit(struct walk *w, bool to_group)
{
	const struct model_port *port = &w->node->ports[w->in_port];
	const uint8_t *src = SOURCE(w->ip.at, w->v4), *dst = DESTINATION(w->ip.at, w->v4);
	bool known = w->decapsulated || !port->source_count;

	if (to_group || !is_routable(dst, w->v4))
		return drop(w, WB_DROP_BAD_DESTINATION);
	if (!is_routable(src, w->v4))
		return drop(w, WB_DROP_BAD_SOURCE);
	if (!may_address(w, dst, w->v4))
		return drop(w, WB_DROP_UNTRUSTED);
	for (unsigned i = 0; i < port->source_count; i++)
		known |= model_covers(&port->sources[i], src, w->v4);
	return known || drop(w, WB_DROP_SPOOFED_SOURCE);
}

/* After a SID: true for another lookup, unless it has an adjacency. */
static bool forward_to_segment(struct walk *w, const struct model_entry *sid)
{
	if (!is_routable(DESTINATION(w->ip.at, w->v4), w->v4))
		return drop(w, WB_DROP_BAD_DESTINATION);
	if (sid->action != WB_UA && sid->action != WB_UDX4 && sid->action != WB_UDX6)
		return true;
	send_to(w, sid);
	return false;
}

/* RFC 8986 sections 4.4 to 4.8, and RFC 6040 section 4.2. */
static bool decap(struct walk *w, const struct model_entry *sid, unsigned at, bool v4)
{
	unsigned outer = class_of(w) & 3, inner;

	splice(&w->ip, 0, at, 0);
	w->v4 = v4;
	w->decapsulated = true;
	w->srh_bytes = 0;
	if (!check_header(w) || !admit(w, false))
		return false;
	inner = class_of(w) & 3;
	if (outer == 3 && inner == 0)
		return drop(w, WB_DROP_ECN_NOT_ECT);
	if (inner != outer && (outer == 3 || (outer == 1 && inner == 2))) {
		w->ip.at[1] ^= (inner ^ outer) << (v4 ? 0 : 4);
		if (v4)
			model_seal_ipv4(w->ip.at);
		copy(&w->invoking, &w->ip);
		NOTE(w, MARK_CARRIED);
	}
	w->fate->events |= 1u << (v4 ? MODEL_DECAPSULATED_4 : MODEL_DECAPSULATED_6);
	return forward_to_segment(w, sid);
}

/* RFC 2473 section 8: an error about a tunnel that starts here goes on to the real sender. */
static bool relay(struct walk *w)
{
	const uint8_t *icmp = w->ip.at, *outer = icmp + 8;
	unsigned bytes = w->ip.length - 8, mtu = model_get16(icmp + 6), at;
	const struct model_entry *home;
	uint8_t next;

	if (!is_trusted(w) || bytes < 40 || memcmp(outer + 8, w->node->address, 16) != 0)
		return drop(w, WB_DROP_NO_LISTENER);
	at = find_upper(outer, bytes, &next);
	w->v4 = next == IPPROTO_IPIP;
	if (!at || (!w->v4 && next != IPPROTO_IPV6) || bytes < at + (w->v4 ? 20 : 40) ||
	    outer[at] >> 4 != (w->v4 ? 4 : 6))
		return drop(w, WB_DROP_NO_LISTENER);
	home = lookup(w->node, SOURCE(outer + at, w->v4), w->v4);
	if (!home || home->kind != MODEL_ROUTE ||
	    (icmp[0] == TOO_BIG && (model_get16(icmp + 4) || mtu < 1280 || mtu <= at)))
		return drop(w, WB_DROP_NO_LISTENER);
	copy(&w->invoking, &w->ip);
	splice(&w->invoking, 0, 8 + at, 0);
	NOTE(w, RELAYED);
	return icmp[0] == TOO_BIG ? reject(w, WB_DROP_NONE, TOO_BIG, 0, mtu - at)
				  : reject(w, WB_DROP_NONE, UNREACHABLE, 3, 0);
}

static bool take_icmp(struct walk *w, unsigned at)
{
	uint8_t header[40], class = class_of(w) & 0xfc, *icmp = w->ip.at;

	if (w->ip.captured < at + 8 || w->ip.captured < w->ip.length)
		return drop(w, WB_DROP_TRUNCATED);
	if (icmp_sum(w->ip.at, at, w->ip.length) != 0xffff)
		return drop(w, WB_DROP_BAD_CHECKSUM);
	memcpy(header, w->ip.at, sizeof(header));
	splice(&w->ip, 0, at, 0);
	if (!w->v4 && icmp[0] < ECHO)
		return relay(w);
	if (icmp[0] != (w->v4 ? 8 : ECHO))
		return drop(w, WB_DROP_NO_LISTENER);
	icmp[0] = w->v4 ? 0 : REPLY;
	icmp[1] = 0;
	NOTE(w, PINGED);
	answer(w, class, DESTINATION(header, w->v4), SOURCE(header, w->v4));
	return false;
}

/* RFC 8986 section 4.1.1. */
static bool upper_layer(struct walk *w, const struct model_entry *entry, unsigned at, uint8_t next)
{
	enum wb_action action = entry->action;
	bool either = action == WB_UDT46 || entry->flavors & WB_USD;

	if ((next == IPPROTO_IPIP && (either || action == WB_UDT4 || action == WB_UDX4)) ||
	    (next == IPPROTO_IPV6 && (either || action == WB_UDT6 || action == WB_UDX6))) {
		if (entry->flavors & WB_USD)
			NOTE(w, USD);
		return decap(w, entry, at, next == IPPROTO_IPIP);
	}
	if (w->srh_bytes) {
		at -= w->srh_bytes;
		remove_srh(w);
		w->srh_bytes = 0;
		copy(&w->invoking, &w->ip);
	}
	if (next == IPPROTO_ICMPV6)
		return take_icmp(w, at);
	return entry->kind == MODEL_SID ? reject(w, WB_DROP_UPPER_LAYER, PARAMETER, 4, at)
					: reject(w, WB_DROP_NO_LISTENER, UNREACHABLE, 4, 0);
}

static bool shifts(const struct model_entry *entry)
{
	return entry->kind == MODEL_SID && (entry->action == WB_UN || entry->action == WB_UA);
}

static void mark_srh(struct walk *w, unsigned at, unsigned link)
{
	w->srh = at;
	w->srh_link = link;
	w->srh_bytes = 8 + 8 * w->ip.at[at + 1];
}

/* RFC 8986 section 4.1, S05 to S15, and section 4.16.1. */
static bool next_segment(struct walk *w, const struct model_entry *sid, unsigned at, unsigned link)
{
	uint8_t *srh = w->ip.at + at;

	if (srh[2] != 4)
		return reject(w, WB_DROP_BAD_SRH, PARAMETER, 0, at + 2);
	if (!shifts(sid))
		return reject(w, WB_DROP_SEGMENTS_LEFT, PARAMETER, 0,
			      at + (sid->kind == MODEL_SID ? 3 : 2));
	if (HOPS(w) <= 1)
		return reject(w, WB_DROP_HOP_LIMIT, TIME_EXCEEDED, 0, 0);
	if (srh[4] > srh[1] / 2 - 1 || srh[3] > srh[4] + 1)
		return reject(w, WB_DROP_BAD_SRH, PARAMETER, 0, at + 3);
	srh[3]--;
	memcpy(w->ip.at + 24, srh + 8 + 16 * srh[3], 16);
	NOTE(w, NEXT_SEGMENT);
	if (srh[3] == 0 && sid->flavors & WB_PSP) {
		mark_srh(w, at, link);
		NOTE(w, PSP);
	}
	return forward_to_segment(w, sid);
}

/* RFC 8200 section 4.2, for a node that knows only padding. */
static bool pass_options(struct walk *w, unsigned at, unsigned end)
{
	for (const uint8_t *ip = w->ip.at; at < end; at += ip[at] ? 2 + ip[at + 1] : 1) {
		if (ip[at] && (at + 2 > end || at + 2 + ip[at + 1] > end))
			return drop(w, WB_DROP_MALFORMED);
		if (ip[at] >= 0x80)
			return reject(w, WB_DROP_BAD_OPTION, PARAMETER, 2, at);
		if (ip[at] >= 0x40)
			return drop(w, WB_DROP_BAD_OPTION);
	}
	return true;
}

/* RFC 8200 section 4: the headers of a packet that has reached its destination, in order. */
static bool take_ipv6(struct walk *w, const struct model_entry *entry)
{
	const uint8_t *ip = w->ip.at;
	unsigned at = 40, link = 6, routing = 0, routing_link = 0;

	while (is_extension(ip[link])) {
		uint8_t type = ip[link];
		unsigned end = at + 8;

		if (end <= w->ip.captured && type != IPPROTO_FRAGMENT)
			end += 8 * ip[at + 1];
		if (end > w->ip.captured)
			return drop(w, WB_DROP_TRUNCATED);
		if (type == IPPROTO_FRAGMENT && model_get16(ip + at + 2) & 0xfff9)
			return drop(w, WB_DROP_FRAGMENT);
		if (type == IPPROTO_HOPOPTS && at != 40)
			return reject(w, WB_DROP_MALFORMED, PARAMETER, 1, link);
		if ((type == IPPROTO_HOPOPTS || type == IPPROTO_DSTOPTS) &&
		    !pass_options(w, at + 2, end))
			return false;
		if (type == IPPROTO_ROUTING && ip[at + 3])
			return routing ? reject(w, WB_DROP_BAD_SRH, PARAMETER, 1, link)
				       : next_segment(w, entry, at, link);
		if (type == IPPROTO_ROUTING && !routing) {
			routing = at;
			routing_link = link;
		}
		link = at;
		at = end;
	}
	if (routing && ip[routing + 2] == 4 && entry->flavors & WB_USP) {
		mark_srh(w, routing, routing_link);
		NOTE(w, USP);
	}
	return upper_layer(w, entry, at, ip[link]);
}

/* A packet for a SID or an address of the node. The shift is RFC 9800 section 4.1.1. */
static bool take(struct walk *w, const struct model_entry *entry)
{
	unsigned block = entry->block_bits / 8, sid = entry->prefix.bits / 8;
	uint8_t *ip = w->ip.at, *dst = ip + 24;

	if (w->v4 && model_get16(ip + 6) & 0x3fff)
		return drop(w, WB_DROP_FRAGMENT);
	if (w->v4)
		return ip[9] == IPPROTO_ICMP ? take_icmp(w, header_bytes(ip, true))
					     : reject(w, WB_DROP_NO_LISTENER, UNREACHABLE, 4, 0);
	if (!shifts(entry) || is_zero(dst + sid, 16 - sid))
		return take_ipv6(w, entry);
	if (HOPS(w) <= 1)
		return reject(w, WB_DROP_HOP_LIMIT, TIME_EXCEEDED, 0, 0);
	memmove(dst + block, dst + sid, 16 - sid);
	memset(dst + 16 - (sid - block), 0, sid - block);
	if (w->fate->events & (1u << MODEL_SHIFTED_16 | 1u << MODEL_SHIFTED_32))
		NOTE(w, SHIFTED_TWICE);
	w->fate->events |= 1u << (sid - block == 2 ? MODEL_SHIFTED_16 : MODEL_SHIFTED_32);
	return forward_to_segment(w, entry);
}

static bool step(struct walk *w)
{
	const struct model_entry *entry = lookup(w->node, DESTINATION(w->ip.at, w->v4), w->v4);

	if (!entry || entry->kind == MODEL_BLOCK)
		return reject(w, entry ? WB_DROP_UNKNOWN_USID : WB_DROP_NO_ROUTE, UNREACHABLE, 0,
			      0);
	if (entry->kind == MODEL_SID || entry->kind == MODEL_ADDRESS)
		return take(w, entry);
	NOTE(w, ROUTED);
	send_to(w, entry);
	return false;
}

/*
 * What is for the link itself (RFC 4861, RFC 4291 section 2.5.6). The frames hold neighbour
 * discovery only where a flipped bit makes it, so its checksum is wrong; system tests send the real
 * thing.
 */
static bool pass_link(struct walk *w, bool to_group)
{
	const struct model_prefix *own = &w->node->ports[w->in_port].address;
	const uint8_t *ip = w->ip.at, *src = SOURCE(ip, w->v4), *dst = DESTINATION(ip, w->v4);
	uint8_t next = 0;
	unsigned at = w->v4 ? 0 : find_upper(ip, w->ip.captured, &next);
	uint8_t type = at && next == IPPROTO_ICMPV6 && at + 8 <= w->ip.captured ? ip[at] : 0;
	bool on_link = !is_routable(src, w->v4) || !is_routable(dst, w->v4);
	bool is_own = (own->bits && model_covers(own, dst, w->v4)) ||
		      (!w->v4 && memcmp(dst, w->node->address, 16) == 0);

	if (at == 40 && (type == SOLICITATION || type == ADVERTISEMENT) && (on_link || is_own))
		return drop(w, w->ip.captured < WB_MAX(w->ip.length, 64u) ? WB_DROP_TRUNCATED
									  : WB_DROP_BAD_CHECKSUM);
	if (!on_link)
		return true;
	if ((type >= LISTENER_QUERY && type <= ROUTER_ADVERTISEMENT) || type == LISTENER_REPORT_2)
		return false;
	if (to_group || !is_unicast(src, w->v4))
		return true;
	if (is_own)
		return take(w, &(struct model_entry){.kind = MODEL_ADDRESS});
	return true;
}

/* Takes off the port's tag, and then a priority tag (IEEE 802.1Q), and then the header. */
static bool open_frame(struct walk *w)
{
	const uint8_t *frame = w->ip.at;
	bool to_group;

	for (unsigned vlan = w->node->ports[w->in_port].vlan;; vlan = 0) {
		bool tagged = w->ip.captured >= 18 && model_get16(frame + 12) == 0x8100;

		if ((tagged ? model_get16(frame + 14) & 0xfff : 0) != vlan)
			return drop(w, WB_DROP_WRONG_VLAN);
		if (tagged)
			splice(&w->ip, 12, 4, 0);
		if (!vlan)
			break;
	}
	if (w->ip.captured < 14)
		return drop(w, WB_DROP_TRUNCATED);
	to_group = frame[0] & 1;
	w->v4 = model_get16(frame + 12) == 0x0800;
	if (!w->v4 && model_get16(frame + 12) != 0x86dd)
		return drop(w, WB_DROP_NOT_IP);
	splice(&w->ip, 0, 14, 0);
	return check_header(w) && pass_link(w, to_group) && admit(w, to_group);
}

void model_forward(const struct model_node *node, unsigned in_port, const struct model_bytes *frame,
		   unsigned choice, struct model_fate *fate)
{
	struct walk w = {node, fate, in_port, choice};

	fate->reason = WB_DROP_NONE;
	fate->sends = false;
	fate->port = fate->events = fate->icmp_type = fate->icmp_code = 0;
	fate->choices = 1;
	copy(&w.ip, frame);
	for (bool more = open_frame(&w); more;)
		more = step(&w);
}
