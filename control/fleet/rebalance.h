/* Has every placer of a fleet rebalance its own queue pairs. */
#pragma once

#include "client.h"
#include "control/balance/rebalance.h"

struct wb_fleet_rebalance {
	struct wb_rebalance_result total;
	wb_strings unresponsive; /* nodes that may be forwarding, and did not do it */
};

extern const struct wb_schema wb_fleet_rebalance_schema;

/* Free the result with its schema either way. */
bool wb_fleet_rebalance(struct wb_fleet *fleet, const struct wb_rebalance_options *options,
			struct wb_fleet_rebalance *result, struct wb_error *err);
