#include "craft.h"

#include "roce.h"

#define CLASS (WB_DATA_DSCP << 2 | WB_ECT0)

static void write_ether(struct rte_mbuf *m, enum wb_family family)
{
	*rte_pktmbuf_mtod(m, struct rte_ether_hdr *) = (struct rte_ether_hdr){
		{{0x02, 0, 0, 0, 0, 1}}, {{0x02, 0, 0, 0, 0, 2}}, wb_ether_type(family)};
}

void wb_craft_roce(struct rte_mbuf *m, const struct wb_roce_packet *packet)
{
	unsigned header = wb_ip_fixed_bytes(packet->family), payload = packet->length - header;

	m->pkt_len = m->data_len = (uint16_t)(WB_ETHER_BYTES + packet->length);
	write_ether(m, packet->family);
	wb_ip_write(wb_frame_ip(m), packet->family, CLASS, payload, IPPROTO_UDP, WB_HOP_LIMIT,
		    packet->src, packet->dst);
	*rte_pktmbuf_mtod_offset(m, struct wb_roce *, WB_ETHER_BYTES + header) = (struct wb_roce){
		{rte_cpu_to_be_16(packet->source_port), RTE_BE16(WB_ROCE_PORT),
		 rte_cpu_to_be_16((uint16_t)payload)},
		{WB_OPCODE_SEND, .partition = UINT16_MAX, .qp = rte_cpu_to_be_32(packet->qp)}};
}

void wb_craft_encap(struct rte_mbuf *m, enum wb_family inner, union wb_ip src, union wb_ip dst)
{
	unsigned payload = m->pkt_len - WB_ETHER_BYTES;

	wb_frame_grow(m, WB_OUTER_BYTES);
	write_ether(m, WB_IPV6);
	wb_ip_write(wb_frame_ip(m), WB_IPV6, CLASS, payload, wb_tunnel_protocol(inner),
		    WB_OUTER_HOP_LIMIT, src, dst);
}

void wb_craft_tag(struct rte_mbuf *m, uint32_t vlan)
{
	if (vlan && wb_frame_insert(m, WB_TAG_AT, sizeof(struct rte_vlan_hdr))) {
		wb_frame(m)->ether.ether_type = RTE_BE16(RTE_ETHER_TYPE_VLAN);
		rte_pktmbuf_mtod_offset(m, struct rte_vlan_hdr *, WB_ETHER_BYTES)->vlan_tci =
			rte_cpu_to_be_16((uint16_t)vlan);
	}
}
