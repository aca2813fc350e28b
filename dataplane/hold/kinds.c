/* A stage that is listed here runs live, in replay and in simulation, on the ports that want it. */
#include "shaper.h"

const struct wb_stage_ops *const wb_stage_kinds[] = {
	&wb_shaper_stage,
	NULL,
};
