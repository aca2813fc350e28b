/* Which paths may be used, and which comes next, as path/choice.c and spread.c have it. */
#pragma once

#include "packet.bpf.h"
#include "slots.bpf.h"

#define UNUSABLE 3u /* the rank after the states good, skipped and assumed bad */
#define EVS 65536u
#define NODE 0u /* the key of the node's own cursors and loads */

/* The slow path's variables. The whole chain of calls may have only 512 bytes of stack. */
struct scratch {
	struct packet packet;
	struct wb_flow was, flow;
	uint64_t key, entry;
	uint64_t hash, least;
	uint32_t worst_accepted; /* the best rank that any path has */
	uint32_t avoided;        /* WB_TC_DOUBTED, or 0 */
	uint32_t first, ev, candidates;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, sizeof(struct scratch));
} wb_scratch SEC(".maps");

struct choice {
	struct table table;
	struct wb_tc_memory *memory;
	const struct wb_tc_cell *cell;
	struct scratch *scratch; /* NULL on the fast path */
	uint32_t tick;
};

INLINE uint64_t tuple_hash(const struct packet *p)
{
	return wb_hash_tuple(wb_hash_pair(p->src.words[0], p->src.words[1]),
			     wb_hash_pair(p->dst.words[0], p->dst.words[1]), p->protocol, p->ports);
}

/* 0, which is good, if the loader has published none. */
INLINE uint32_t path_state_of(const struct choice *choice, uint32_t ev)
{
	uint32_t first = READ(choice->cell->first_state);

	return first ? READ(choice->memory->path_states[below(first - 1 + ev, WB_PROBED_PATHS)])
		     : 0;
}

/* The lower the better. */
INLINE uint32_t rank_of(const struct choice *choice, uint32_t ev, uint32_t avoided)
{
	const struct wb_tc_path *path = path_at(&choice->table, choice->cell->first_path + ev);

	if (ev >= choice->cell->paths)
		return UINT8_MAX;
	if (!path || path->denied || READ(port_at(&choice->table, path->port)->down))
		return UNUSABLE;
	return path_state_of(choice, ev) & (UNUSABLE | avoided);
}

static __noinline bool is_usable(const struct choice *choice, uint32_t ev)
{
	return rank_of(choice, ev, choice->scratch->avoided) <= choice->scratch->worst_accepted;
}

INLINE const struct wb_tc_path *pin_at(const struct choice *choice, uint32_t index)
{
	return choice->cell->pin_count ? path_at(&choice->table, choice->cell->pins + index) : NULL;
}

INLINE uint32_t pinned_ev(const struct choice *choice, uint32_t index)
{
	const struct wb_tc_path *pin = pin_at(choice, index);

	return pin ? pin->pinned_ev : 0;
}

INLINE uint64_t load_key(const struct choice *choice, enum wb_load load, uint32_t ev)
{
	const struct wb_tc_path *path = path_at(&choice->table, choice->cell->first_path + ev);

	return wb_load_key(load, NODE, choice->cell->destination, ev, path ? path->port : 0);
}

/* These five are bodies of bpf_loop(), which stops when one returns true. */
static long track_rank(uint32_t ev, struct choice *choice)
{
	uint32_t rank = rank_of(choice, ev, 0);

	if (rank < choice->scratch->worst_accepted)
		choice->scratch->worst_accepted = rank;
	return rank == 0;
}

static long try_turn(uint32_t tries, struct choice *choice)
{
	struct scratch *s = choice->scratch;

	s->ev = take_turn(choice->cell->destination + WB_CLASS_SALT * s->flow.class, choice->tick,
			  s->first + tries, choice->cell->paths);
	return is_usable(choice, s->ev);
}

static long try_candidate(uint32_t tries, struct choice *choice)
{
	struct scratch *s = choice->scratch;

	if (is_usable(choice, s->ev))
		return true;
	s->ev = wb_next_candidate(s->ev, s->hash, tries, choice->cell->paths);
	return false;
}

static long weigh_path(uint32_t step, struct choice *choice)
{
	struct scratch *s = choice->scratch;
	uint32_t ev = (s->first + step) % choice->cell->paths;
	uint64_t cost = 0;

	if (!is_usable(choice, ev))
		return false;
#pragma unroll
	for (enum wb_load load = 0; load < WB_LOADS; load++)
		cost |= cost_of(load, load_key(choice, load, ev), choice->tick);
	if (cost < s->least) {
		s->least = cost;
		s->ev = ev;
	}
	return wb_load_suffices(s->least, ++s->candidates);
}

static long weigh_pin(uint32_t step, struct choice *choice)
{
	struct scratch *s = choice->scratch;
	uint32_t pin = (s->first + step) % choice->cell->pin_count;
	uint64_t cost =
		cost_of(WB_LOAD_PATH, wb_pin_key(choice->cell->destination, s->flow.pins_id, pin),
			choice->tick);

	if (cost < s->least) {
		s->least = cost;
		s->flow.pin = (uint8_t)pin;
	}
	return !cost;
}

/* When all paths look bad, the probes may be what is wrong: keep sending. */
INLINE void find_worst_accepted(struct choice *choice)
{
	choice->scratch->avoided = 0;
	choice->scratch->worst_accepted = UNUSABLE;
	bpf_loop(choice->cell->paths, track_rank, choice, 0);
}

static __noinline uint32_t first_usable(struct choice *choice, uint32_t ev, uint64_t hash)
{
	choice->scratch->ev = ev;
	choice->scratch->hash = hash;
	bpf_loop(WB_REHASHES + choice->cell->paths, try_candidate, choice, 0);
	return choice->scratch->ev;
}

/* The next path for the class of the scratch's flow. In qp placement, bulk goes by load. */
static __noinline uint32_t next_path(struct choice *choice)
{
	struct scratch *s = choice->scratch;

	s->first = choice->cell->first_ev +
		   take_turn(NODE + WB_CLASS_SALT * s->flow.class, choice->tick, 0, EVS);
	bpf_loop(choice->cell->paths, try_turn, choice, 0);
	if (s->flow.class == WB_FLOW_BULK && wb_placement_is(choice->cell->placement, WB_STICKY)) {
		s->first = s->ev;
		s->least = UINT64_MAX;
		s->candidates = 0;
		bpf_loop(choice->cell->paths, weigh_path, choice, 0);
	}
	return s->ev;
}

/* The same, trying first those that nothing speaks against. */
INLINE uint32_t next_preferred_path(struct choice *choice)
{
	bool found;

	choice->scratch->avoided = WB_TC_DOUBTED;
	found = is_usable(choice, next_path(choice));
	choice->scratch->avoided = 0;
	return found ? choice->scratch->ev : next_path(choice);
}

INLINE void take_next_pin(struct choice *choice)
{
	struct scratch *s = choice->scratch;

	s->first = take_turn(wb_pin_key(choice->cell->destination, s->flow.pins_id, s->flow.class),
			     choice->tick, 0, choice->cell->pin_count);
	s->flow.pin = (uint8_t)s->first;
	s->least = UINT64_MAX;
	if (s->flow.class == WB_FLOW_BULK)
		bpf_loop(choice->cell->pin_count, weigh_pin, choice, 0);
}

static __noinline void count_load(const struct choice *choice, const struct wb_flow *flow,
				  int change)
{
	if (flow->class != WB_FLOW_BULK || flow->bulk_ev >= choice->cell->paths)
		return;
#pragma unroll
	for (enum wb_load load = 0; load < WB_LOADS; load++)
		count_in(load_key(choice, load, flow->bulk_ev), flow->bulk_tick, change);
	if (flow->pins_id)
		count_in(wb_pin_key(choice->cell->destination, flow->pins_id, flow->pin),
			 flow->bulk_tick, change);
}
