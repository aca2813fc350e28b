/* How `rebalance` has a dataplane move queue pairs to other paths. */
#pragma once

#include <stdint.h>
#include <waybill/memory.h>

/*
 * The queue pair in this slot of the flow file moves to `ev` once it has been silent for a while.
 */
struct wb_qp_move {
	uint32_t slot, qp, ev;
	uint32_t pause; /* that while, in microseconds */
};

struct wb_qp_moves {
	/* Nanoseconds after which they move without a pause. 0 only asks how the moves stand. */
	uint64_t within;
	WB_LIST(struct wb_qp_move) moves;
};

enum wb_move_outcome {
	WB_MOVE_STAYED,
	WB_MOVE_WAITING,
	WB_MOVE_IN_PAUSE,
	WB_MOVE_IN_STREAM,
};

struct wb_move_outcomes {
	WB_LIST(enum wb_move_outcome) outcomes; /* one for each move */
};
