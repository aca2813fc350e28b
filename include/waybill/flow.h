/*
 * What a placer remembers of a queue pair. The tc placer shares this, so it is freestanding.
 *
 * An entry is one word, changed by compare-and-swap, so nothing locks and any content is safe:
 *
 *     63         35 34 33 32 31      16 15       0
 *     | key's tag  | W| B| 1|   tick   |    EV    |
 *
 * The fast path takes a packet whose entry has the present tick. So the first packet of each tick
 * goes to the slow path, and so do the first bulk packet (which sets B), and all while W is set.
 */
#pragma once

#include <waybill/wire.h>

#define WB_FLOW_USED (UINT64_C(1) << 32)
#define WB_FLOW_BULK_SEEN (UINT64_C(1) << 33) /* in this tick */
#define WB_FLOW_WAITING                                                          \
	(UINT64_C(1) << 34) /* for a pause in which to move, until its tick ends \
			     */
#define WB_FLOW_TAG (~UINT64_C(0) << 35 | WB_FLOW_USED)
#define WB_FLOW_MAX_DISPLACEMENT 32 /* slots from its own in which an entry may lie */
#define WB_FLOW_IDLE_TICKS 120      /* after which an entry may be given to another flow */

/* Each class is spread over the paths by itself, so that light traffic cannot displace bulk. */
enum wb_flow_class {
	WB_FLOW_SMALL, /* control messages and READ requests */
	WB_FLOW_ACKS,
	WB_FLOW_MEDIUM, /* messages of a few hundred bytes */
	WB_FLOW_BULK,
};

/* Beside each entry. Only the slow path reads it. */
struct wb_flow {
	uint32_t seen;    /* the microsecond of its last packet, for a flowlet or while it waits */
	uint32_t pins_id; /* of the pins under which it was placed, or 0 */
	uint16_t home; /* the EV that it belongs on: its pin's, or the one that rebalance chose */
	uint16_t bulk_tick; /* of its last bulk packet, */
	uint16_t bulk_ev;   /* and the path whose load that counts in */
	uint8_t pin;        /* its place among the pins */
	uint8_t class : 2;  /* of its first packet, until one is bulk */
	uint8_t cut_in : 1; /* its last wait ended with no pause */
	uint8_t pause : 5;  /* the pause that it waits for: the logarithm of its microseconds */
};

/* A tick is 2^30 ns, a little over a second. */
WB_SHARED_INLINE uint16_t wb_flow_tick(uint64_t now)
{
	return (uint16_t)(now >> 30);
}

/* An entry without its key and EV. It is never zero, as unused entries are. */
WB_SHARED_INLINE uint64_t wb_flow_stamp(uint16_t tick)
{
	return WB_FLOW_USED | (uint32_t)tick << 16;
}

/* With EV 0. */
WB_SHARED_INLINE uint64_t wb_flow_entry(uint64_t key, uint64_t stamp)
{
	return (key & WB_FLOW_TAG) | stamp;
}

WB_SHARED_INLINE bool wb_flow_has_key(uint64_t entry, uint64_t key)
{
	return (entry & WB_FLOW_TAG) == wb_flow_entry(key, WB_FLOW_USED);
}

/* Time may run backwards a little, in a merged capture or between two workers. That counts as 0. */
WB_SHARED_INLINE uint16_t wb_ticks_since(uint16_t then, uint16_t tick)
{
	uint16_t age = (uint16_t)(tick - then);

	return age < UINT16_MAX - WB_FLOW_IDLE_TICKS ? age : 0;
}

WB_SHARED_INLINE uint16_t wb_flow_age(uint64_t entry, uint16_t tick)
{
	return wb_ticks_since((uint16_t)(entry >> 16), tick);
}

WB_SHARED_INLINE bool wb_flow_is_idle(uint64_t entry, uint16_t tick)
{
	return !entry || wb_flow_age(entry, tick) > WB_FLOW_IDLE_TICKS;
}

/* Whether it has sent a bulk packet within the last `ticks`. */
WB_SHARED_INLINE bool wb_flow_carries_bulk(const struct wb_flow *flow, uint16_t tick,
					   uint16_t ticks)
{
	return flow->class == WB_FLOW_BULK && wb_ticks_since(flow->bulk_tick, tick) <= ticks;
}

/* Of a flow that waits. */
WB_SHARED_INLINE bool wb_flow_has_paused(const struct wb_flow *flow, uint32_t microsecond)
{
	return (int32_t)(microsecond - flow->seen) >= (int64_t)1 << flow->pause;
}

/* The EV that its next packet would take. */
WB_SHARED_INLINE uint16_t wb_flow_next_ev(uint64_t entry, const struct wb_flow *flow,
					  uint32_t microsecond)
{
	return entry & WB_FLOW_WAITING && wb_flow_has_paused(flow, microsecond) ? flow->home
										: (uint16_t)entry;
}
