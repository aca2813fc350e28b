/*
 * How loaded a path is, with no timer and no scan: a sliding-window counter of the queue pairs that
 * carry bulk. Each counts itself at its first bulk packet of a tick, so one that has finished drops
 * out by itself. The tc placer shares this, so it is freestanding.
 *
 * A counter is an entry as in flow.h, with two saturating counts in the place of the EV: of the
 * queue pairs last seen in its tick, and above that, of those last seen in the tick before.
 */
#pragma once

#include "flow_rules.h"

#define WB_LOAD_MAX 255u
#define WB_LOAD_PAUSE 8        /* ticks for which silence is taken for a pause between steps */
#define WB_LOAD_ENOUGH 64      /* candidates after which a free path is good enough */
#define WB_LOAD_CANDIDATES 256 /* after which the best so far is */

/* The counters that a queue pair is in. */
enum wb_load {
	WB_LOAD_PATH,      /* of its destination */
	WB_LOAD_PATH_PORT, /* its destination's on that port */
	WB_LOAD_EV,        /* the whole node's, since an EV stands for the same uplinks */
	WB_LOAD_PORT,      /* likewise */
	WB_LOADS,
};

WB_SHARED_INLINE uint64_t wb_load_key(enum wb_load load, uint64_t node, uint64_t destination,
				      uint32_t ev, uint32_t port)
{
	return wb_subkey(load < WB_LOAD_EV ? destination : node,
			 load == WB_LOAD_PATH || load == WB_LOAD_EV ? ev : 1u << 16 | port);
}

WB_SHARED_INLINE uint64_t wb_pin_key(uint64_t destination, uint32_t pins_id, uint32_t which)
{
	return wb_subkey(destination, (uint64_t)pins_id << 32 | which);
}

/* The counter with one queue pair more or less, which was last seen in `tick`. 0 is empty. */
WB_SHARED_INLINE uint64_t wb_load_add(uint64_t counter, uint64_t key, uint16_t tick, int change)
{
	uint16_t age = wb_flow_age(counter, tick), behind = (uint16_t)((counter >> 16) - tick);
	uint32_t shift = behind ? 8 : 0, count = counter >> shift & WB_LOAD_MAX;

	if (change > 0 && (!counter || age > 0 || behind > 1))
		return wb_flow_entry(key, wb_flow_stamp(tick)) |
		       (age == 1 ? (counter & WB_LOAD_MAX) << 8 : 0) | 1;
	if (behind > 1 || count == (change > 0 ? WB_LOAD_MAX : 0))
		return counter;
	return change > 0 ? counter + (1u << shift) : counter - (1u << shift);
}

WB_SHARED_INLINE uint32_t wb_load_total(uint64_t counter)
{
	return (counter & WB_LOAD_MAX) + (counter >> 8 & WB_LOAD_MAX);
}

/* Queue pairs that sent bulk in this tick or the last. */
WB_SHARED_INLINE uint64_t wb_load_busy(uint64_t counter, uint16_t tick)
{
	uint16_t age = wb_flow_age(counter, tick);
	uint32_t busy = age == 0 ? wb_load_total(counter) : age == 1 ? counter & WB_LOAD_MAX : 0;

	return busy < WB_LOAD_MAX ? busy : WB_LOAD_MAX;
}

/* Seven bits that rank idle paths: least recently used first, and then by how many used them. */
WB_SHARED_INLINE uint64_t wb_load_history(uint64_t counter, uint16_t tick)
{
	uint32_t age = wb_flow_age(counter, tick), total = wb_load_total(counter), recency = 7;

	if (!total || age > WB_FLOW_IDLE_TICKS)
		return 0;
	if (wb_load_busy(counter, tick))
		return 0x7f;
	for (uint32_t octave = 2; octave < WB_FLOW_IDLE_TICKS; octave *= 2)
		recency -= age >= octave;
	return recency << 4 | (total < 15 ? total : 15);
}

/*
 * A counter's part of a path's cost. The parts are fields of one word, so comparing two costs
 * compares these in turn:
 *
 *     the destination's busy queue pairs on the path, and on its port; whether one of them has
 *     only paused there; the node's busy queue pairs on the EV; the destination's history on the
 *     path and on the port; the node's busy queue pairs on the port; its history on the EV.
 */
WB_SHARED_INLINE uint64_t wb_load_cost(enum wb_load load, uint64_t counter, uint16_t tick)
{
	uint64_t busy = wb_load_busy(counter, tick), history = wb_load_history(counter, tick);
	uint64_t paused = history && wb_flow_age(counter, tick) < WB_LOAD_PAUSE;

	return load == WB_LOAD_PATH        ? busy << 46 | paused << 37 | history << 22
	       : load == WB_LOAD_PATH_PORT ? busy << 38 | history << 15
	       : load == WB_LOAD_EV        ? busy << 29 | history
					   : busy << 7;
}

/* Whether a search that has weighed so many candidates, and found this cost, may stop. */
WB_SHARED_INLINE bool wb_load_suffices(uint64_t cost, uint32_t candidates)
{
	bool is_free = !(cost >> 46) && !(cost >> 29 & WB_LOAD_MAX);

	return !cost || candidates >= (is_free ? WB_LOAD_ENOUGH : WB_LOAD_CANDIDATES);
}
