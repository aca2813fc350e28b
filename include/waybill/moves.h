/*
 * How `rebalance` has a dataplane move queue pairs:
 *
 *     {"request": "move", "within": NANOSECONDS, "moves": [[SLOT, QP, EV, PAUSE]...]}
 *     -> {"outcomes": [enum wb_move_outcome...]}
 *
 * The queue pair in that slot of the flow file moves to the EV once it has been silent for PAUSE
 * microseconds, or else when `within` has passed. With a `within` of 0 nothing is begun, and the
 * answer only says how the moves stand.
 */
#pragma once

#define WB_MOVE_FORMAT "[iiii]"

enum wb_move_outcome {
	WB_MOVE_STAYED,
	WB_MOVE_WAITING,
	WB_MOVE_IN_PAUSE,
	WB_MOVE_IN_STREAM,
};
