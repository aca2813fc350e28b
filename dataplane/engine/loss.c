#include "loss.h"

#include <waybill/clock.h>

#include "dataplane/net/roce.h"
#include "dataplane/net/sequence_header.h"
#include "dataplane/slow/probe.h"

#define SAMPLE_INTERVAL (10 * WB_MILLISECOND)

struct headers {
	const union wb_ip_header *ip; /* NULL if the frame has none */
	enum wb_family family;
	unsigned readable;
};

static struct headers headers_of(const struct rte_mbuf *m)
{
	enum wb_family family;
	rte_be16_t type;
	unsigned at;

	if (!m || m->data_len < WB_ETHER_BYTES + sizeof(struct rte_vlan_hdr))
		return (struct headers){0};
	type = wb_frame_past_tag(m, &at);
	family = wb_ether_family(type);
	if (type != wb_ether_type(family) || m->data_len < at + wb_ip_fixed_bytes(family))
		return (struct headers){0};
	return (struct headers){rte_pktmbuf_mtod_offset(m, const void *, at), family,
				m->data_len - at};
}

/* Healthy hosts cause these all day: link protocols, discovery, multicast and traceroute. */
static bool is_chatter(enum wb_drop reason)
{
	return reason == WB_DROP_WRONG_VLAN || reason == WB_DROP_BAD_SOURCE ||
	       reason == WB_DROP_BAD_DESTINATION || reason == WB_DROP_HOP_LIMIT ||
	       reason == WB_DROP_NO_LISTENER;
}

static bool is_sequenced(struct headers packet)
{
	return packet.family == WB_IPV6 && wb_has_sequence_header(&packet.ip->v6, packet.readable);
}

static bool is_traffic(struct headers packet, enum wb_drop reason)
{
	uint8_t protocol = IPPROTO_NONE;

	if (!packet.ip)
		return false;
	wb_upper_layer(packet.ip, packet.family, packet.readable, &protocol);
	/* Its sender still has a sequenced packet, and counts it if it has to give it up. */
	if (protocol == WB_PROBE_PROTOCOL || is_sequenced(packet))
		return false;
	return !is_chatter(reason) || protocol == IPPROTO_IPV6 || protocol == IPPROTO_IPIP ||
	       wb_find_roce(packet.ip, packet.family, packet.readable);
}

void wb_note_loss(struct wb_loss *losses, const struct wb_burst *burst, struct wb_arrival at,
		  const struct rte_mbuf *m, enum wb_drop reason)
{
	const struct wb_table *table = at.node->table;
	struct wb_loss *sample = &losses[wb_loss_slot(table->name_hash, reason)];
	uint64_t now = burst->now, then = WB_READ(sample->time);
	struct headers packet = headers_of(m);

	if (m && !is_traffic(packet, reason))
		return;
	wb_node_counters(at.node, burst->worker_index)->traffic_lost++;
	/* Whichever worker moves the time on writes the rest. */
	if (now - then < SAMPLE_INTERVAL || !__sync_bool_compare_and_swap(&sample->time, then, now))
		return;
	sample->node = table->name_hash;
	sample->generation = table->image.header->generation;
	sample->port = at.port;
	sample->reason = reason;
	sample->family = packet.ip ? packet.family : WB_FAMILIES;
	if (packet.ip) {
		union wb_ip src = wb_ip_source(packet.ip, packet.family),
			    dst = wb_ip_destination(packet.ip, packet.family);

		memcpy(sample->src, &src, sizeof(sample->src));
		memcpy(sample->dst, &dst, sizeof(sample->dst));
	}
}
