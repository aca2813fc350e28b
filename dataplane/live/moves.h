/* The dataplane's part of `rebalance`: see waybill/moves.h. Main thread. */
#pragma once

#include "live.h"

json_t *wb_moves_answer(struct wb_live *live, const json_t *request);
