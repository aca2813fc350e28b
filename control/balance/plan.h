/* The load of running placers' paths, and the moves of queue pairs that would balance it. */
#pragma once

#include "control/instance/snapshot.h"
#include "even.h"

struct wb_planned_move {
	const struct wb_live_flow *flow;
	uint32_t to;
	uint64_t pause; /* the idle gap, in nanoseconds, after which a move reorders nothing */
};

struct wb_placer_balance {
	const char *node;
	struct wb_peaks before, after;
};

/* It points into its snapshot. */
struct wb_balance_plan {
	WB_LIST(struct wb_placer_balance) placers; /* that have queue pairs */
	WB_LIST(struct wb_planned_move) moves;     /* in the order of the snapshot's flows */
};

/* The snapshot needs its flows and probes. `only` is a node's name, or NULL for all. */
struct wb_balance_plan wb_balance_plan(const struct wb_snapshot *snapshot, const char *only);
void wb_balance_plan_free(struct wb_balance_plan *plan);

/*
 * If the moves would take a fifth or more off the busiest port, path or EV, a sentence that says
 * so, for the caller to free; otherwise NULL.
 */
char *wb_imbalance_text(const struct wb_placer_balance *placer);
