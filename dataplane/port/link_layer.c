#include "link_layer.h"

#include <pcap/pcap.h>
#include <pcap/sll.h>

#include <waybill/memory.h>

#define LINKTYPE_RAW 101 /* in files; DLT_RAW is another number, which some writers use too */
#define NO_TYPE UINT32_MAX

static const struct link_layer {
	uint32_t link_type;
	uint32_t header;
	uint32_t type_at; /* of the EtherType; with NO_TYPE the IP version tells */
	uint32_t kind_at; /* of the low byte of a cooked header's packet type; otherwise 0 */
} layers[] = {
	{DLT_EN10MB, WB_ETHER_BYTES, offsetof(struct rte_ether_hdr, ether_type)},
	{DLT_LINUX_SLL, SLL_HDR_LEN, offsetof(struct sll_header, sll_protocol),
	 offsetof(struct sll_header, sll_pkttype) + 1},
	{DLT_LINUX_SLL2, SLL2_HDR_LEN, offsetof(struct sll2_header, sll2_protocol),
	 offsetof(struct sll2_header, sll2_pkttype)},
	{LINKTYPE_RAW, 0, NO_TYPE},
	{DLT_RAW, 0, NO_TYPE},
	{DLT_IPV4, 0, NO_TYPE},
	{DLT_IPV6, 0, NO_TYPE},
	{DLT_NULL, 4, NO_TYPE},
	{DLT_LOOP, 4, NO_TYPE},
};

static const struct link_layer *find_layer(uint32_t link_type)
{
	for (size_t i = 0; i < WB_COUNT(layers); i++)
		if (layers[i].link_type == link_type)
			return &layers[i];
	return NULL;
}

bool wb_link_layer_is_known(uint32_t link_type)
{
	return find_layer(link_type) != NULL;
}

const char *wb_link_layer_name(uint32_t link_type)
{
	return pcap_datalink_val_to_description_or_dlt((int)link_type);
}

static bool is_tag(rte_be16_t type)
{
	return type == RTE_BE16(RTE_ETHER_TYPE_VLAN) || type == RTE_BE16(RTE_ETHER_TYPE_QINQ) ||
	       type == RTE_BE16(RTE_ETHER_TYPE_QINQ1);
}

/* Fills in the Ethernet header. Returns the offset of the rest: past the end if there is none. */
static uint32_t read_header(const struct link_layer *layer, const struct wb_capture_record *record,
			    struct rte_ether_hdr *ether)
{
	uint32_t at = layer->header;
	rte_be16_t type;

	if (at + (layer->type_at == NO_TYPE) > record->captured)
		return UINT32_MAX;
	if (layer->link_type == DLT_EN10MB)
		memcpy(ether, record->bytes, sizeof(*ether));
	if (layer->kind_at && (record->bytes[layer->kind_at] == LINUX_SLL_BROADCAST ||
			       record->bytes[layer->kind_at] == LINUX_SLL_MULTICAST))
		memset(&ether->dst_addr, 0xff, sizeof(ether->dst_addr));
	if (layer->type_at == NO_TYPE) {
		unsigned version = record->bytes[at] >> 4;

		type = version == 4 || version == 6
			       ? wb_ether_type(version == 4 ? WB_IPV4 : WB_IPV6)
			       : 0;
	} else {
		memcpy(&type, record->bytes + layer->type_at, sizeof(type));
	}
	for (; is_tag(type); at += sizeof(struct rte_vlan_hdr)) {
		if (at + sizeof(struct rte_vlan_hdr) > record->captured)
			return UINT32_MAX;
		memcpy(&type, record->bytes + at + offsetof(struct rte_vlan_hdr, eth_proto),
		       sizeof(type));
	}
	ether->ether_type = type;
	return at;
}

enum wb_drop wb_link_layer_to_frame(const struct wb_capture_record *record, uint32_t vlan,
				    struct rte_mbuf *m)
{
	const struct link_layer *layer = find_layer(record->link_type);
	struct rte_ether_hdr *ether = rte_pktmbuf_mtod(m, struct rte_ether_hdr *);
	uint32_t header = WB_ETHER_BYTES + (vlan ? sizeof(struct rte_vlan_hdr) : 0), at;

	if (!layer)
		return WB_DROP_NOT_IP;
	if (!record->bytes)
		return WB_DROP_OVERSIZE;
	memset(ether, 0, sizeof(*ether));
	at = read_header(layer, record, ether);
	if (at > record->captured)
		return WB_DROP_TRUNCATED;
	if (record->length - at > WB_MAX_FRAME - header)
		return WB_DROP_OVERSIZE;
	if (vlan) {
		*(struct rte_vlan_hdr *)(ether + 1) =
			(struct rte_vlan_hdr){rte_cpu_to_be_16((uint16_t)vlan), ether->ether_type};
		ether->ether_type = RTE_BE16(RTE_ETHER_TYPE_VLAN);
	}
	memcpy((char *)ether + header, record->bytes + at, record->captured - at);
	m->data_len = (uint16_t)(header + record->captured - at);
	m->pkt_len = header + record->length - at;
	return WB_DROP_NONE;
}
