/* Which paths may be used, and which comes next, as forward/choice.c and spread.c have it. */
#pragma once

#include "packet.bpf.h"
#include "slots.bpf.h"

#define REHASHES 16
#define UNUSABLE 3u /* the rank after the states good, skipped and assumed bad */
#define EVS 65536u
#define NODE 0u /* the key of the node's own cursors and loads */

/* The thorough pace's variables. The whole chain of calls may have only 512 bytes of stack. */
struct scratch {
	struct packet packet;
	struct wb_flow was, flow;
	uint64_t key, entry;
	uint64_t hash, least;
	uint32_t standard; /* the best rank that any path has */
	uint32_t shunned;  /* WB_TC_DOUBTED, or 0 */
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
	struct scratch *scratch; /* NULL at the quick pace */
	uint32_t tick;
};

/* wb_hash_pair(), on a machine with no 128-bit product. */
INLINE uint64_t hash_pair(uint64_t a, uint64_t b)
{
	uint64_t x = a ^ 0x9e3779b97f4a7c15, y = b ^ 0xd1b54a32d192ed03;
	uint64_t x0 = (uint32_t)x, x1 = x >> 32, y0 = (uint32_t)y, y1 = y >> 32;
	uint64_t middle = x1 * y0 + (x0 * y0 >> 32), other = x0 * y1 + (uint32_t)middle;

	return x * y ^ (x1 * y1 + (middle >> 32) + (other >> 32));
}

INLINE uint64_t tuple_hash(const struct packet *p)
{
	return hash_pair(hash_pair(p->src.words[0], p->src.words[1]) +
				 ((uint64_t)p->protocol << 32 | p->ports),
			 hash_pair(p->dst.words[0], p->dst.words[1]));
}

INLINE uint32_t spread(uint64_t hash, uint32_t count)
{
	return (uint32_t)((hash >> 32) * count >> 32);
}

/* 0 if the loader shows none. */
INLINE uint32_t verdict_on(const struct choice *choice, uint32_t ev)
{
	uint32_t verdicts = READ(choice->cell->verdicts);

	return verdicts ? READ(choice->memory->verdicts[below(verdicts - 1 + ev, WB_TC_VERDICTS)])
			: 0;
}

/* The lower the better. */
INLINE uint32_t rank_of(const struct choice *choice, uint32_t ev, uint32_t shunned)
{
	const struct wb_tc_path *path = path_at(&choice->table, choice->cell->first_path + ev);

	if (ev >= choice->cell->paths)
		return UINT8_MAX;
	if (!path || path->denied || READ(port_at(&choice->table, path->port)->down))
		return UNUSABLE;
	return verdict_on(choice, ev) & (UNUSABLE | shunned);
}

static __noinline bool is_usable(const struct choice *choice, uint32_t ev)
{
	return rank_of(choice, ev, choice->scratch->shunned) <= choice->scratch->standard;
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
static long lower_standard(uint32_t ev, struct choice *choice)
{
	uint32_t rank = rank_of(choice, ev, 0);

	if (rank < choice->scratch->standard)
		choice->scratch->standard = rank;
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
	uint32_t count = choice->cell->paths;

	if (is_usable(choice, s->ev))
		return true;
	s->ev = tries < REHASHES ? spread(hash_pair(hash_pair(s->hash, tries), s->hash), count)
				 : (s->ev + 1) % count;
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
INLINE void settle_standard(struct choice *choice)
{
	choice->scratch->shunned = 0;
	choice->scratch->standard = UNUSABLE;
	bpf_loop(choice->cell->paths, lower_standard, choice, 0);
}

static __noinline uint32_t first_usable(struct choice *choice, uint32_t ev, uint64_t hash)
{
	choice->scratch->ev = ev;
	choice->scratch->hash = hash;
	bpf_loop(REHASHES + choice->cell->paths, try_candidate, choice, 0);
	return choice->scratch->ev;
}

/* The next path for the class of the scratch's flow. In qp placement, bulk goes by load. */
static __noinline uint32_t next_path(struct choice *choice)
{
	struct scratch *s = choice->scratch;

	s->first = choice->cell->first_ev +
		   take_turn(NODE + WB_CLASS_SALT * s->flow.class, choice->tick, 0, EVS);
	bpf_loop(choice->cell->paths, try_turn, choice, 0);
	if (s->flow.class == WB_FLOW_BULK && choice->cell->placement == WB_TC_QP) {
		s->first = s->ev;
		s->least = UINT64_MAX;
		s->candidates = 0;
		bpf_loop(choice->cell->paths, weigh_path, choice, 0);
	}
	return s->ev;
}

/* The same, trying first those that nothing speaks against. */
INLINE uint32_t next_path_warily(struct choice *choice)
{
	bool found;

	choice->scratch->shunned = WB_TC_DOUBTED;
	found = is_usable(choice, next_path(choice));
	choice->scratch->shunned = 0;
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
