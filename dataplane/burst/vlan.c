#include "vlan.h"

#define TAG_BYTES sizeof(struct rte_vlan_hdr)

bool wb_untag(struct rte_mbuf *m, uint32_t vlan)
{
	const struct rte_ether_hdr *ether = rte_pktmbuf_mtod(m, const struct rte_ether_hdr *);
	const struct rte_vlan_hdr *tag = (const void *)(ether + 1);

	if (m->data_len < sizeof(*ether) + sizeof(*tag) ||
	    ether->ether_type != RTE_BE16(RTE_ETHER_TYPE_VLAN))
		return vlan == 0;
	if ((rte_be_to_cpu_16(tag->vlan_tci) & RTE_ETHER_MAX_VLAN_ID) != vlan)
		return false;
	wb_frame_remove(m, WB_TAG_AT, TAG_BYTES);
	return true;
}

unsigned wb_untag_burst(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count,
			struct rte_mbuf **kept)
{
	uint32_t vlan = burst->node.table->image.ports.at[burst->in_port].vlan;
	unsigned left = 0;

	for (unsigned i = 0; i < count; i++) {
		bool is_tagged = vlan && !(burst->node.depths && wb_is_mac_control(packets[i]));

		if (is_tagged && !wb_untag(packets[i], vlan)) {
			*burst->rx_bytes += packets[i]->pkt_len;
			wb_burst_discard(burst, packets[i], WB_DROP_WRONG_VLAN);
			continue;
		}
		*burst->rx_bytes += is_tagged ? TAG_BYTES : 0;
		kept[left++] = packets[i];
	}
	return left;
}

/* The priority is the top three bits of the DSCP, as NICs and switches map it by default. */
static bool tag(struct rte_mbuf *m, uint32_t vlan)
{
	rte_be16_t type = wb_frame(m)->ether.ether_type;
	enum wb_family family = wb_ether_family(type);
	unsigned priority =
		type == wb_ether_type(family) ? wb_ip_class(wb_frame_ip(m), family) >> 5 : 0;
	struct rte_ether_hdr *ether;

	if (!wb_frame_insert(m, WB_TAG_AT, TAG_BYTES))
		return false;
	ether = rte_pktmbuf_mtod(m, struct rte_ether_hdr *);
	ether->ether_type = RTE_BE16(RTE_ETHER_TYPE_VLAN);
	((struct rte_vlan_hdr *)(ether + 1))->vlan_tci =
		rte_cpu_to_be_16((uint16_t)(priority << 13 | vlan));
	return true;
}

void wb_tag_tx_batches(struct wb_burst *burst)
{
	for (unsigned i = 0; burst->node.table->has_vlans && i < burst->port_count; i++) {
		uint32_t vlan = burst->node.table->image.ports.at[burst->ports[i]].vlan;
		struct wb_tx_batch *batch = wb_tx_batch_of(burst, burst->ports[i]);
		unsigned count = batch->count;

		if (!vlan)
			continue;
		wb_tx_batch_clear(batch);
		for (unsigned at = 0; at < count; at++) {
			struct rte_mbuf *m = batch->packets[at];

			if (!wb_is_mac_control(m) && !tag(m, vlan)) {
				wb_burst_discard(burst, m, WB_DROP_NO_BUFFER);
				continue;
			}
			wb_tx_batch_add(batch, m, m->pkt_len);
		}
	}
}
