/* The --cut flag of `replay`, `trace` and `sim`. */
#pragma once

#include <waybill/job.h>

#include "control/args/verb.h"

/* Appends each "A:B"; or, if `timed`, also "A:B@100us". */
bool wb_option_cuts(struct wb_call *call, const struct wb_fabric *fabric, bool timed,
		    wb_cuts *cuts);
