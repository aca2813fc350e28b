/* RoCEv2's invariant CRC. */
#pragma once

#include "roce.h"

/* Of a whole RoCEv2 packet, in the byte order in which it stands at the packet's end. */
rte_le32_t wb_icrc(const union wb_ip_header *ip, enum wb_family family);
