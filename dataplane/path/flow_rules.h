/*
 * When a queue pair is placed, and when it moves. The core and the tc placer both decide by these,
 * so the file is freestanding, and nothing in it touches a table.
 */
#pragma once

#include <waybill/flow.h>

#define WB_SHORT_DATAGRAM 256 /* no RoCE MTU is as small, so a shorter one is never bulk */
/* UDP, the longest headers of a WRITE, the ICRC, and the 512 bytes that NCCL's credits may take. */
#define WB_LONGEST_CONTROL (8 + 12 + 16 + 4 + 4 + 512)

/* By the low five bits of an opcode, which mean the same in every transport service. */
#define WB_ACK_OPERATIONS (1u << 0x11 | 1u << 0x12)
#define WB_MULTI_PACKET_OPERATIONS (0xfu << 0x00 | 0xfu << 0x06 | 0x7u << 0x0d | 1u << 0x16)

/* Bulk is a packet too long to be a control message, or a full one of a message of several. */
WB_SHARED_INLINE enum wb_flow_class wb_packet_class(uint8_t opcode, uint16_t udp_length)
{
	uint32_t operation = 1u << (opcode & 0x1f);

	if (udp_length < WB_SHORT_DATAGRAM)
		return operation & WB_ACK_OPERATIONS ? WB_FLOW_ACKS : WB_FLOW_SMALL;
	return udp_length > WB_LONGEST_CONTROL || operation & WB_MULTI_PACKET_OPERATIONS
		       ? WB_FLOW_BULK
		       : WB_FLOW_MEDIUM;
}

/* Each class has cursors of its own, whose keys lie this far apart. */
#define WB_CLASS_SALT UINT64_C(0xd1b54a32d192ed03)

/* One key among a family of them: a destination's for each path, say. */
WB_SHARED_INLINE uint64_t wb_subkey(uint64_t key, uint64_t which)
{
	key = (key + which + 1) * UINT64_C(0x9e3779b97f4a7c15);
	key = (key ^ key >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
	return key ^ key >> 32;
}

/*
 * Notes a packet's class and the destination's pins. True if the flow is to be placed afresh: it is
 * new, or its pins are, or this is its first bulk packet, with almost nothing ahead of it.
 */
WB_SHARED_INLINE bool wb_flow_admit(struct wb_flow *flow, bool is_new, enum wb_flow_class class,
				    uint32_t pins_id, uint16_t tick)
{
	bool was_bulk = wb_flow_carries_bulk(flow, tick, WB_FLOW_IDLE_TICKS);
	bool afresh = is_new || (class == WB_FLOW_BULK && !was_bulk) ||
		      (pins_id && pins_id != flow->pins_id);

	flow->pins_id = pins_id;
	if (!was_bulk && (afresh || flow->class == WB_FLOW_BULK))
		flow->class = class;
	if (class == WB_FLOW_BULK || afresh)
		flow->bulk_tick = tick;
	return afresh;
}

/* The `pause` that covers both the flowlet gap and a path's round trip, given in microseconds. */
WB_SHARED_INLINE uint8_t wb_flow_pause(uint64_t flowlet_gap, uint64_t rtt)
{
	uint64_t least = flowlet_gap > rtt ? flowlet_gap : rtt;
	uint8_t pause = 0;

	while (pause < 30 && least > UINT64_C(1) << pause)
		pause++;
	return pause;
}

/* The entry of a flow that has settled on this EV. If it moved, it loads its new path at once. */
WB_SHARED_INLINE uint64_t wb_flow_settle(struct wb_flow *flow, uint64_t key, uint16_t ev,
					 uint16_t tick)
{
	if (!flow->pins_id)
		flow->home = ev;
	if (flow->bulk_ev != ev)
		flow->bulk_tick = tick;
	flow->bulk_ev = ev;
	return wb_flow_entry(key, wb_flow_stamp(tick)) | ev |
	       (wb_flow_carries_bulk(flow, tick, 0) ? WB_FLOW_BULK_SEEN : 0);
}

/*
 * The entry of a flow that is to go home. It moves in a pause that is longer than its path takes to
 * empty, so that nothing is reordered; or without one, once it has waited out its entry's tick.
 */
WB_SHARED_INLINE uint64_t wb_flow_go_home(struct wb_flow *flow, uint64_t entry, uint16_t tick,
					  uint32_t microsecond)
{
	bool waiting = entry & WB_FLOW_WAITING;
	uint16_t age = wb_flow_age(entry, tick);
	bool paused = waiting ? wb_flow_has_paused(flow, microsecond) : age > 1;

	flow->seen = microsecond;
	flow->cut_in = !paused;
	if (paused || (waiting && age > 0))
		return wb_flow_settle(flow, entry, flow->home, tick);
	return waiting ? entry
		       : wb_flow_entry(entry, wb_flow_stamp(tick)) | WB_FLOW_WAITING |
				 (uint16_t)entry;
}

/* Whether the flow counts in other loads than it did, or in another tick of them. */
WB_SHARED_INLINE bool wb_flow_load_differs(const struct wb_flow *was, const struct wb_flow *is)
{
	return is->class == WB_FLOW_BULK &&
	       (was->class != WB_FLOW_BULK || was->bulk_tick != is->bulk_tick ||
		was->bulk_ev != is->bulk_ev || was->pins_id != is->pins_id);
}
