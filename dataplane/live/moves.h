/* The dataplane's part of `rebalance`: see waybill/moves.h. Main thread. */
#pragma once

#include <waybill/moves.h>

#include "live.h"

void wb_moves_apply(struct wb_live *live, const struct wb_qp_moves *request,
		    struct wb_move_outcomes *result);
