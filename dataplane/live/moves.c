#include "moves.h"

#include "generation.h"

static enum wb_move_outcome outcome_of(struct wb_flow_slot slot, const struct wb_qp_move *move,
				       uint64_t now)
{
	uint64_t entry = __atomic_load_n(slot.entry, __ATOMIC_ACQUIRE);
	struct wb_flow flow = *slot.flow;

	if (wb_flow_next_ev(entry, &flow, (uint32_t)(now / WB_MICROSECOND)) != move->ev)
		return entry & WB_FLOW_WAITING ? WB_MOVE_WAITING : WB_MOVE_STAYED;
	return flow.cut_in && !(entry & WB_FLOW_WAITING) ? WB_MOVE_IN_STREAM : WB_MOVE_IN_PAUSE;
}

/* A tc placer's queue pairs are the kernel's, and the flow file has a copy. */
static struct wb_flow_slot kernel_slot(const struct wb_generation *generation,
				       const struct wb_flow_record *record)
{
	struct wb_flow_slot slot = {0};

	for (size_t i = 0; i < generation->offloads.count && !slot.entry; i++)
		slot = wb_tc_offload_flow(generation->offloads.at[i], record);
	return slot;
}

static enum wb_move_outcome apply_move(struct wb_live *live, const struct wb_qp_move *move,
				       uint64_t within)
{
	struct wb_flow_file *file = live->flows.at;
	struct wb_flow_slot own, kernel;
	uint64_t now = wb_now();

	if (move->slot >= WB_FLOW_SLOTS || file->records[move->slot].qp != move->qp)
		return WB_MOVE_STAYED;
	own = (struct wb_flow_slot){&file->flows.pairs[move->slot],
				    &file->flows.states[move->slot]};
	kernel = kernel_slot(live->generation, &file->records[move->slot]);
	if (within) {
		const struct wb_flow_move to = {(uint16_t)move->ev, move->pause, within};

		wb_flow_schedule_move(own, to, now);
		if (kernel.entry)
			wb_flow_schedule_move(kernel, to, now);
	}
	return outcome_of(kernel.entry ? kernel : own, move, now);
}

void wb_moves_apply(struct wb_live *live, const struct wb_qp_moves *request,
		    struct wb_move_outcomes *result)
{
	WB_EACH(move, request->moves)
		*WB_APPEND(result->outcomes) = apply_move(live, move, request->within);
}
