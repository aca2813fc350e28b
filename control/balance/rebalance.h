/* Evens out the queue pairs of what runs on this machine. */
#pragma once

#include <waybill/clock.h>

#include "control/instance/instance.h"

#define WB_REBALANCE_USUAL (2 * WB_SECOND)
#define WB_REBALANCE_MOST_SECONDS 60

struct wb_rebalance {
	const char *node; /* NULL for all */
	uint64_t within;  /* for which a queue pair waits for a pause */
	bool dry_run;
};

/*
 * Returns once all have moved, with {"queue_pairs": N, "moved": [ROW], "stayed": [ROW]}. A row has
 * "node", "src", "dst", "qp", "from" and "to"; one that has moved, "in_pause" too. A queue pair
 * stays if its new path fails meanwhile. A dry run lists under "moved" those that would.
 */
json_t *wb_rebalance(const wb_instances *instances, const struct wb_rebalance *how,
		     struct wb_error *err);
