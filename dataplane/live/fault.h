/* The stage that gives a lab's link the loss, corruption, delay and small MTU of `lab cut`. */
#pragma once

#include "link.h"

#define WB_MAX_DELAYED 4096 /* packets of one worker, on all links */

extern const struct wb_stage_ops wb_fault_stage;

/* Takes out of the receiver what the fault of `sender`, a tc placer's link, would have. */
void wb_fault_apply_on_arrival(struct wb_worker *worker, const struct wb_link *sender,
			       struct wb_receiver *receiver);
