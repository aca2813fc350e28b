/* Which path or pin comes next: round robin, which for bulk passes over the loaded ones. */
#pragma once

#include "flow_request.h"

/* The destination's next path for traffic of this class, whatever its load. */
uint32_t wb_next_path(struct wb_flows *flows, const struct wb_flow_request *request,
		      enum wb_flow_class class);
/* From the next one on, the first of those that carry the least bulk. */
uint32_t wb_least_loaded_path(struct wb_flows *flows, const struct wb_flow_request *request);
/* The same among the pins, as an index. A pin whose path has failed is still its queue pair's. */
uint32_t wb_next_pin(struct wb_flows *flows, const struct wb_flow_request *request,
		     enum wb_flow_class class);

/* Adds a flow that carries bulk to the loads of its path and pin, or with -1 takes it out. */
void wb_count_load(struct wb_flows *flows, const struct wb_flow_request *request,
		   const struct wb_flow *flow, int change);
