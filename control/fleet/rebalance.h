/* Has every placer of a fleet even out its own queue pairs. */
#pragma once

#include "client.h"
#include "control/balance/rebalance.h"

/* As wb_rebalance(), with "unheard": the nodes that may be forwarding, and did not do it. */
json_t *wb_fleet_rebalance(struct wb_fleet *fleet, const struct wb_rebalance *how,
			   struct wb_error *err);
/* A node's part. NULL if the question is not that one. */
json_t *wb_rebalance_answer(const wb_instances *instances, const json_t *question);
