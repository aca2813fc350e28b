#include "icrc.h"

#include <zlib.h>

/* Ethernet's CRC-32 over 8 bytes of ones and the packet, with ones in the fields that change. */
rte_le32_t wb_icrc(const union wb_ip_header *ip, enum wb_family family)
{
	unsigned header = wb_ip_header_bytes(ip, family), headers = header + sizeof(struct wb_roce);
	struct {
		uint64_t ones;
		union {
			union wb_ip_header ip;
			uint8_t bytes[RTE_IPV4_HDR_IHL_MASK * 4 + sizeof(struct wb_roce)];
		};
	} masked = {.ones = UINT64_MAX};
	struct wb_roce *roce = (struct wb_roce *)&masked.bytes[header];
	uLong crc;

	memcpy(masked.bytes, ip, headers);
	if (family == WB_IPV6) {
		masked.ip.v6.vtc_flow |= RTE_BE32(RTE_IPV6_HDR_TC_MASK | RTE_IPV6_HDR_FL_MASK);
		masked.ip.v6.hop_limits = UINT8_MAX;
	} else {
		masked.ip.v4.type_of_service = masked.ip.v4.time_to_live = UINT8_MAX;
		masked.ip.v4.hdr_checksum = UINT16_MAX;
	}
	roce->udp.dgram_cksum = UINT16_MAX;
	roce->bth.qp |= RTE_BE32(~WB_BTH_NUMBER);

	crc = crc32(0, (const Bytef *)&masked, sizeof(masked.ones) + headers);
	crc = crc32(crc, (const Bytef *)ip + headers,
		    wb_ip_length(ip, family) - headers - WB_ICRC_BYTES);
	return rte_cpu_to_le_32((uint32_t)crc);
}
