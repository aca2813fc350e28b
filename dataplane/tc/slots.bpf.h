/*
 * The flow table's cursors and load counters, as path/slots.h and spread.c have them. Functions
 * that are not static are verified once, rather than for each way of reaching them.
 */
#pragma once

#include "dataplane/path/load_rules.h"
#include "table.bpf.h"

#define RACES 4 /* times that a compare-and-swap is tried */

INLINE uint64_t *slot_at(struct wb_tc_memory *memory, uint32_t table, uint64_t index)
{
	uint64_t *slots = table == WB_TC_PAIRS   ? memory->flows[WB_TC_PAIRS]
			  : table == WB_TC_TURNS ? memory->flows[WB_TC_TURNS]
						 : memory->flows[WB_TC_LOADS];

	return &slots[below(index, WB_TC_FLOWS)];
}

int find_slot(uint32_t table, uint64_t key, uint32_t tick);
int take_turn(uint64_t key, uint32_t tick, uint32_t first, uint32_t modulus);
uint64_t cost_of(uint32_t load, uint64_t key, uint32_t tick);
int count_in(uint64_t key, uint32_t tick, int change);

/* The key's slot, or else one that it may take, or else -1. */
__noinline int find_slot(uint32_t table, uint64_t key, uint32_t tick)
{
	struct wb_tc_memory *memory = element(&wb_memory2, 0);
	int vacant = -1;

	for (uint32_t i = 0; memory && i < WB_FLOW_MAX_DISPLACEMENT; i++) {
		uint64_t entry = READ(*slot_at(memory, table, key + i));

		if (wb_flow_has_key(entry, key))
			return (int)((key + i) % WB_TC_FLOWS);
		if (vacant < 0 && wb_flow_is_idle(entry, tick))
			vacant = (int)((key + i) % WB_TC_FLOWS);
		if (!entry)
			break;
	}
	return vacant;
}

/* False if another processor got there first. */
INLINE bool claim_turn(struct wb_tc_memory *memory, uint64_t key, uint32_t tick, uint32_t modulus,
		       uint32_t *turn)
{
	int at = find_slot(WB_TC_TURNS, key, tick);
	uint64_t *slot = slot_at(memory, WB_TC_TURNS, at), entry = READ(*slot);

	*turn = (wb_flow_has_key(entry, key) ? (uint16_t)entry : *turn) % modulus;
	return at < 0 || ((wb_flow_has_key(entry, key) || wb_flow_is_idle(entry, tick)) &&
			  __sync_bool_compare_and_swap(slot, entry,
						       wb_flow_entry(key, wb_flow_stamp(tick)) |
							       (*turn + 1) % modulus));
}

/* Counts round from `first`, one step for each call with the same key. */
__noinline int take_turn(uint64_t key, uint32_t tick, uint32_t first, uint32_t modulus)
{
	struct wb_tc_memory *memory = element(&wb_memory2, 0);
	uint32_t turn = first % modulus;

	if (!memory)
		return (int)turn;
#pragma unroll /* Linux 6.1 refuses the way in which clang would close this loop. */
	for (int race = 0; race < RACES; race++) {
		turn = first;
		if (claim_turn(memory, key, tick, modulus, &turn))
			break;
	}
	return (int)turn;
}

__noinline uint64_t cost_of(uint32_t load, uint64_t key, uint32_t tick)
{
	struct wb_tc_memory *memory = element(&wb_memory2, 0);
	uint64_t counter;

	if (!memory)
		return 0;
	counter = READ(*slot_at(memory, WB_TC_LOADS, find_slot(WB_TC_LOADS, key, tick)));
	return wb_flow_has_key(counter, key) ? wb_load_cost(load, counter, tick) : 0;
}

/* A count that loses a race is made good in the next tick. */
__noinline int count_in(uint64_t key, uint32_t tick, int change)
{
	struct wb_tc_memory *memory = element(&wb_memory2, 0);
	uint64_t *slot, counter;
	bool found;

	if (!memory)
		return false;
	slot = slot_at(memory, WB_TC_LOADS, find_slot(WB_TC_LOADS, key, tick));
	counter = READ(*slot);
	found = wb_flow_has_key(counter, key);
	return (found || (change > 0 && wb_flow_is_idle(counter, tick))) &&
	       __sync_bool_compare_and_swap(slot, counter,
					    wb_load_add(found ? counter : 0, key, tick, change));
}
