#include "signals.h"

#include "dataplane/net/roce.h"
#include "dataplane/slow/probe.h"
#include "fair_queue.h"

#define KEPT_AFTER_BTH 28 /* RETH, with MRC's METH, timestamp and immediate */

/* An IP header within a frame. */
struct layer {
	union wb_ip_header *ip; /* NULL if there is none */
	enum wb_family family;
	unsigned at;
};

static struct layer layer_at(const struct rte_mbuf *m, unsigned at, enum wb_family family)
{
	bool is_whole = m->data_len >= at + wb_ip_fixed_bytes(family);

	return (struct layer){is_whole ? rte_pktmbuf_mtod_offset(m, void *, at) : NULL, family, at};
}

/* A port's VLAN tag is on by now. */
static struct layer outermost(const struct rte_mbuf *m)
{
	unsigned at;
	rte_be16_t type = wb_frame_past_tag(m, &at);
	enum wb_family family = wb_ether_family(type);

	return type == wb_ether_type(family) ? layer_at(m, at, family) : (struct layer){0};
}

/* Where an outer header's payload starts, past an SRH or a sequence header. */
static unsigned payload_of(const struct rte_mbuf *m, struct layer outer, uint8_t *protocol)
{
	unsigned at = outer.at + WB_IPV6_BYTES;

	*protocol = outer.family == WB_IPV6 ? outer.ip->v6.proto : IPPROTO_NONE;
	if ((*protocol == IPPROTO_ROUTING || *protocol == IPPROTO_DSTOPTS) &&
	    m->data_len >= at + sizeof(struct wb_extension)) {
		const struct wb_extension *extension = rte_pktmbuf_mtod_offset(m, const void *, at);

		*protocol = extension->next_header;
		at += wb_extension_bytes(extension);
	}
	return at;
}

static struct layer within(const struct rte_mbuf *m, struct layer outer)
{
	uint8_t protocol;
	unsigned at = payload_of(m, outer, &protocol);

	if (protocol != IPPROTO_IPV6 && protocol != IPPROTO_IPIP)
		return (struct layer){0};
	return layer_at(m, at, protocol == IPPROTO_IPIP ? WB_IPV4 : WB_IPV6);
}

/* Mark reports and feedback do not count: a host's traffic causes them, so they are its share. */
static bool is_probe(const struct rte_mbuf *m, struct layer outer)
{
	uint8_t protocol;
	unsigned at = payload_of(m, outer, &protocol);
	const struct wb_probe *probe = rte_pktmbuf_mtod_offset(m, const void *, at);

	return protocol == WB_PROBE_PROTOCOL && m->data_len >= at + sizeof(*probe) &&
	       probe->magic == RTE_BE32(WB_PROBE_MAGIC) && probe->kind != WB_PROBE_MARK;
}

struct wb_traffic wb_frame_classify(const struct rte_mbuf *m)
{
	struct layer layer = outermost(m);
	uint64_t source;

	/* Neighbour discovery has DSCP 0, and a hop limit that nothing routed has. */
	if (!layer.ip || (layer.family == WB_IPV6 && layer.ip->v6.hop_limits == UINT8_MAX &&
			  layer.ip->v6.proto == IPPROTO_ICMPV6))
		return (struct wb_traffic){WB_PRIORITIES - 1};
	source = wb_hash_ip(wb_ip_source(layer.ip, layer.family));
	if (is_probe(m, layer))
		return (struct wb_traffic){WB_PRIORITIES - 1, ~source};
	return (struct wb_traffic){wb_ip_class(layer.ip, layer.family) >> 5, source};
}

bool wb_frame_mark(struct rte_mbuf *m, bool last_hop)
{
	struct layer layer = outermost(m);
	enum wb_ecn ecn = layer.ip ? wb_ip_class(layer.ip, layer.family) & 3 : WB_NOT_ECT;

	if (ecn == WB_NOT_ECT || ecn == WB_CE)
		return false;
	wb_ip_set_ecn(layer.ip, layer.family, WB_CE);
	if (last_hop && within(m, layer).ip)
		layer.ip->v6.vtc_flow |= RTE_BE32(WB_LABEL_LAST_HOP);
	return true;
}

static void shorten(struct layer layer, unsigned end)
{
	uint8_t class = WB_TRIMMED_DSCP << 2 | (wb_ip_class(layer.ip, layer.family) & 3);

	wb_ip_set_class(layer.ip, layer.family, class);
	wb_ip_set_length(layer.ip, layer.family, end - layer.at);
	if (layer.family == WB_IPV4)
		wb_ipv4_seal(&layer.ip->v4);
}

static void retag(struct rte_mbuf *m, unsigned priority)
{
	struct rte_vlan_hdr *tag = rte_pktmbuf_mtod_offset(m, void *, WB_ETHER_BYTES);

	if (wb_frame(m)->ether.ether_type == RTE_BE16(RTE_ETHER_TYPE_VLAN))
		tag->vlan_tci = (tag->vlan_tci & RTE_BE16(0x1fff)) |
				rte_cpu_to_be_16((uint16_t)(priority << 13));
}

/* The inner header changes too, since decapsulation keeps its DSCP and checks its length. */
bool wb_frame_trim_roce(struct rte_mbuf *m)
{
	struct layer outer = outermost(m), inner = outer.ip ? within(m, outer) : outer;
	unsigned end;

	inner = inner.ip ? inner : outer;
	if (!inner.ip ||
	    wb_ip_header_bytes(inner.ip, inner.family) < wb_ip_fixed_bytes(inner.family) ||
	    !wb_find_roce(inner.ip, inner.family, m->data_len - inner.at))
		return false;
	end = inner.at + wb_ip_header_bytes(inner.ip, inner.family) + sizeof(struct wb_roce) +
	      KEPT_AFTER_BTH;
	if (m->pkt_len <= end || (m->next && m->data_len < end))
		return false;
	rte_pktmbuf_free(m->next);
	m->next = NULL;
	m->nb_segs = 1;
	wb_frame_trim(m, end);
	shorten(outer, end);
	shorten(inner, end);
	retag(m, WB_TRIMMED_DSCP >> 3);
	return true;
}

bool wb_frame_is_trimmed(const struct rte_mbuf *m)
{
	struct layer outer = outermost(m), inner = outer.ip ? within(m, outer) : outer;
	const struct wb_roce *roce =
		inner.ip ? wb_find_roce(inner.ip, inner.family, m->data_len - inner.at) : NULL;

	return roce && rte_be_to_cpu_16(roce->udp.dgram_len) >
			       m->pkt_len - inner.at - wb_ip_header_bytes(inner.ip, inner.family);
}
