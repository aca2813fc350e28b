/* The load of the busiest link in each tier. */
#pragma once

#include <waybill/memory.h>

#include "control/fabric/clos.h"

/* Flows on one direction of one link. Links go by the tier of their lower end. */
struct wb_loads {
	uint32_t tier[WB_SUPER];
};

static inline uint32_t wb_loads_max(struct wb_loads loads)
{
	return WB_MAX(loads.tier[WB_HOST], WB_MAX(loads.tier[WB_LEAF], loads.tier[WB_SPINE]));
}
