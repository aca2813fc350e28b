/* How evenly running placers' queue pairs lie, and the moves that would even them out. */
#pragma once

#include "control/instance/snapshot.h"
#include "even.h"

struct wb_move {
	const struct wb_live_flow *flow;
	uint32_t to;
	uint64_t pause; /* nanoseconds of silence after which its present path has emptied */
};

struct wb_placer_evenness {
	const char *node;
	struct wb_peaks before, after;
};

/* It points into its snapshot. */
struct wb_evenness {
	WB_LIST(struct wb_placer_evenness) placers; /* that have queue pairs */
	WB_LIST(struct wb_move) moves;              /* in the order of the snapshot's flows */
};

/* The snapshot needs its flows and health. `only` is a node's name, or NULL for all. */
struct wb_evenness wb_survey_evenness(const struct wb_snapshot *snapshot, const char *only);
void wb_evenness_free(struct wb_evenness *evenness);

/*
 * If the moves would take a fifth or more off the busiest port or path, a sentence that says so,
 * for the caller to free; otherwise NULL.
 */
char *wb_lopsided_text(const struct wb_placer_evenness *placer);
