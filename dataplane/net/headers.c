#include "headers.h"

unsigned wb_upper_layer(const union wb_ip_header *ip, enum wb_family family, unsigned bytes,
			uint8_t *protocol)
{
	unsigned at = wb_ip_header_bytes(ip, family);

	*protocol = wb_ip_protocol(ip, family);
	if (family == WB_IPV4)
		return ip->v4.fragment_offset & RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK) ? 0 : at;
	while (*protocol == IPPROTO_HOPOPTS || *protocol == IPPROTO_DSTOPTS ||
	       *protocol == IPPROTO_ROUTING || *protocol == IPPROTO_FRAGMENT ||
	       *protocol == IPPROTO_AH) {
		const struct wb_extension *header = (const void *)((const char *)ip + at);
		const struct rte_ipv6_fragment_ext *fragment = (const void *)header;

		if (at + 8 > bytes || (*protocol == IPPROTO_FRAGMENT &&
				       fragment->frag_data & RTE_BE16(RTE_IPV6_EHDR_FO_MASK)))
			return 0;
		if (*protocol == IPPROTO_FRAGMENT)
			at += sizeof(*fragment);
		else
			at += 8 + header->length * (*protocol == IPPROTO_AH ? 4 : 8);
		*protocol = header->next_header;
	}
	return at;
}
