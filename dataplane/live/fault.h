/* The loss, corruption, delay and small MTU that `lab cut` gives to a wire. */
#pragma once

#include <jansson.h>

#include "generation.h"

/* The link's entry among a process's faults, or NULL. Main thread only, like the next. */
const json_t *wb_link_fault(const struct wb_link *link, const json_t *faults);
void wb_link_set_fault(struct wb_link *link, const json_t *fault);

/* The `hold` of a wire. */
wb_hold_fn wb_link_degrade;
/* Takes out of the receiver what the sender's fault would have. */
void wb_link_degrade_arrivals(struct wb_worker *worker, const struct wb_link *sender,
			      struct wb_receiver *receiver);
