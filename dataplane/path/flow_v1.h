/* Migrates a queue pair from the first form of the flow table, the core's or the tc placer's. */
#pragma once

#include <waybill/flow.h>

/*
 * Its tag had two bits more, and beside it lay one word: a flowlet's last microsecond, or its pins'
 * id. Whether it carries bulk was not known. It is taken to, so that it stays where it is.
 */
static inline uint64_t wb_flow_from_v1(uint64_t entry, uint32_t beside, struct wb_flow *flow)
{
	*flow = (struct wb_flow){.seen = beside,
				 .pins_id = beside,
				 .home = (uint16_t)entry,
				 .bulk_tick = (uint16_t)(entry >> 16),
				 .bulk_ev = (uint16_t)entry,
				 .class = WB_FLOW_BULK};
	return entry & (WB_FLOW_TAG | UINT32_MAX);
}
