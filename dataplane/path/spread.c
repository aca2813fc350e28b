#include "spread.h"

#include "load_rules.h"
#include "slots.h"

/* Counts round from `first`, one step for each call with the same key. */
static uint32_t take_turn(struct wb_flows *flows, uint64_t key, uint16_t tick, uint32_t first,
			  uint32_t modulus)
{
	for (;;) {
		struct wb_slot_search at = wb_slot_find(flows->turns, key, tick);
		uint32_t turn = (at.found ? (uint16_t)at.entry : first) % modulus;

		if (!at.slot || wb_slot_replace(at, wb_flow_entry(key, wb_flow_stamp(tick)) |
							    (turn + 1) % modulus))
			return turn;
	}
}

/*
 * A destination's round starts as far round as the node has got in all, so that one queue pair each
 * to many destinations spreads as well.
 */
uint32_t wb_next_path(struct wb_flows *flows, const struct wb_flow_request *request,
		      enum wb_flow_class class)
{
	uint32_t first = request->first_ev + take_turn(flows, request->node + WB_CLASS_SALT * class,
						       request->tick, 0, WB_MAX_PATHS);
	uint32_t ev = 0;

	for (uint32_t tries = 0; tries < request->paths; tries++) {
		ev = take_turn(flows, request->destination + WB_CLASS_SALT * class, request->tick,
			       first + tries, request->paths);
		if (wb_request_allows(request, ev))
			break;
	}
	return ev;
}

static uint64_t load_key(const struct wb_flow_request *request, enum wb_load load, uint32_t ev)
{
	return wb_load_key(load, request->node, request->destination, ev, request->path[ev].port);
}

static uint64_t cost_of(struct wb_flows *flows, enum wb_load load, uint64_t key, uint16_t tick)
{
	struct wb_slot_search at = wb_slot_find(flows->loads, key, tick);

	return wb_load_cost(load, at.found ? at.entry : 0, tick);
}

uint32_t wb_least_loaded_path(struct wb_flows *flows, const struct wb_flow_request *request)
{
	uint32_t first = wb_next_path(flows, request, WB_FLOW_BULK), best = first, candidates = 0;
	uint64_t least = UINT64_MAX;

	for (uint32_t i = 0; i < request->paths && !wb_load_suffices(least, candidates); i++) {
		uint32_t ev = (first + i) % request->paths;
		uint64_t cost = 0;

		if (!wb_request_allows(request, ev))
			continue;
		candidates++;
		for (enum wb_load load = 0; load < WB_LOADS && cost < least; load++)
			cost |= cost_of(flows, load, load_key(request, load, ev), request->tick);
		if (cost < least) {
			least = cost;
			best = ev;
		}
	}
	return best;
}

uint32_t wb_next_pin(struct wb_flows *flows, const struct wb_flow_request *request,
		     enum wb_flow_class class)
{
	uint32_t first = take_turn(flows, wb_pin_key(request->destination, request->pins_id, class),
				   request->tick, 0, request->pin_count);
	uint32_t best = first;
	uint64_t least = UINT64_MAX;

	for (uint32_t i = 0; class == WB_FLOW_BULK && i < request->pin_count && least; i++) {
		uint32_t pin = (first + i) % request->pin_count;
		uint64_t cost = cost_of(flows, WB_LOAD_PATH,
					wb_pin_key(request->destination, request->pins_id, pin),
					request->tick);

		if (cost < least) {
			least = cost;
			best = pin;
		}
	}
	return best;
}

/* A counter that finds no room reads as idle, and round robin alone then decides. */
static void count(struct wb_flows *flows, uint64_t key, uint16_t tick, int change)
{
	struct wb_slot_search at;

	do
		at = wb_slot_find(flows->loads, key, tick);
	while ((at.found || (at.slot && change > 0)) &&
	       !wb_slot_replace(at, wb_load_add(at.found ? at.entry : 0, key, tick, change)));
}

void wb_count_load(struct wb_flows *flows, const struct wb_flow_request *request,
		   const struct wb_flow *flow, int change)
{
	if (flow->class != WB_FLOW_BULK || flow->bulk_ev >= request->paths)
		return;
	for (enum wb_load load = 0; load < WB_LOADS; load++)
		count(flows, load_key(request, load, flow->bulk_ev), flow->bulk_tick, change);
	if (flow->pins_id)
		count(flows, wb_pin_key(request->destination, flow->pins_id, flow->pin),
		      flow->bulk_tick, change);
}
