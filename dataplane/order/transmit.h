/* How a sequencer's packets get their headers, and are kept until they are acknowledged. */
#pragma once

#include "dataplane/net/sequence_header.h"
#include "dataplane/path/placer.h"
#include "sequencer_state.h"

/* At the latest, a packet asks for an acknowledgement after so many, or so long. */
#define WB_ASK_PACKETS 16
#define WB_ASK_INTERVAL (200 * WB_MICROSECOND)

#define WB_ADDED_BYTES (WB_OUTER_BYTES + WB_SEQUENCE_BYTES)

/*
 * Whether the window and the buffers have room for this packet. If so, it sets the sequencer's
 * allowance for this pass, so that the next few packets need not ask.
 */
bool wb_window_admits(const struct wb_sending *sending, const struct rte_mbuf *m);
/* Sends a packet that is due, on another path than the last time. */
void wb_transmit_again(const struct wb_sending *sending, struct wb_unacked *unacked);
/* Some packet must be unacknowledged. The poll keeps off the path of the oldest. */
void wb_transmit_poll(const struct wb_sending *sending);
void wb_transmit_hello(const struct wb_sending *sending);
/* Sends a packet as `qp` would. `sending->sequencer` may be NULL. */
void wb_transmit_plain(const struct wb_sending *sending, struct rte_mbuf *m);

/* Gives the next number to an empty packet, which is due. NULL if there is no room. */
struct wb_unacked *wb_unacked_add_empty(const struct wb_sending *sending);

/* For wb_transmit_new(). The first returns the EV, or WB_ANY_EV if it has dropped the packet. */
uint32_t wb_transmit_find_path(const struct wb_sending *sending, struct wb_turn *turn,
			       struct rte_mbuf *m);
/* Of the frame from `offset` on, as a frame of its own. NULL if there is no buffer. */
struct rte_mbuf *wb_copy_frame(struct wb_burst *burst, const struct rte_mbuf *m, unsigned offset);

/* The frame has room for the two headers before its payload, and the path's tx batch is open. */
WB_INLINE void wb_encap_sequenced(const struct wb_sending *sending, struct rte_mbuf *m,
				  const struct wb_path *path, uint32_t ev, uint8_t class,
				  uint8_t protocol, uint32_t word)
{
	const struct wb_placer placer = {wb_vector_load(&sending->burst->node.table->address)};
	struct wb_tx_batch *batch = wb_tx_batch_of(sending->burst, path->port);
	struct wb_frame *frame = wb_frame(m);
	uint32_t bytes = m->pkt_len;

	wb_tx_batch_add(batch, m, bytes);
	wb_write_outer(&frame->ip.v6, &placer, path, sending->target, ev, class,
		       bytes - WB_ETHER_BYTES - WB_OUTER_BYTES, IPPROTO_DSTOPTS);
	wb_sequence_header_write(&frame->ip.v6 + 1, protocol,
				 word | sending->sequencer->channel_word);
	wb_tx_batch_address(batch, &frame->ether);
	frame->ether.ether_type = wb_ether_type(WB_IPV6);
}

/* Takes the next number. `ordering->free_unacked` must not be empty. */
WB_INLINE struct wb_unacked *wb_unacked_add(const struct wb_sending *sending)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	struct wb_unacked *unacked = sending->ordering->free_unacked;

	sending->ordering->free_unacked = unacked->next;
	unacked->next = NULL;
	unacked->sent = sending->burst->now;
	unacked->number = sequencer->next++;
	unacked->is_due = unacked->is_end_marker = false;
	*sequencer->end = unacked;
	sequencer->end = &unacked->next;
	sequencer->unacked++;
	return unacked;
}

/*
 * Numbers a packet from the NIC that the window has admitted, sends it, and keeps it. A device only
 * reads what it sends, so it can share the buffer, but the next node of a wire writes to it.
 */
WB_INLINE void wb_transmit_new(const struct wb_sending *sending, struct rte_mbuf *m,
			       enum wb_family family)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	struct wb_burst *burst = sending->burst;
	uint32_t inner_bytes = m->pkt_len - WB_ETHER_BYTES, word = sequencer->next & WB_NUMBER_MASK;
	struct wb_turn *turn = &sequencer->spray.turns[inner_bytes < WB_SHORT_DATAGRAM];
	uint32_t ev = wb_spray_turn(&sequencer->spray, turn);
	const struct wb_path *path = &sequencer->paths[ev];
	union wb_ip_header *inner;
	struct wb_unacked *unacked;

	if (unlikely(!sequencer->spray.is_calm || path->denied || m->data_off < WB_ADDED_BYTES ||
		     m->pkt_len + WB_ADDED_BYTES >
			     wb_tx_batch_of(burst, path->port)->egress.max_frame)) {
		ev = wb_transmit_find_path(
			&(struct wb_sending){sequencer, sending->ordering, burst, sending->target},
			turn, m);
		if (ev == WB_ANY_EV)
			return;
		path = &sequencer->paths[ev];
	}
	if (unlikely(--sequencer->allowance == 0)) {
		word |= WB_SEQUENCE_ACK_NOW;
		sequencer->asked_at = burst->now;
	}
	unacked = wb_unacked_add(sending);
	unacked->inner_bytes = (uint16_t)inner_bytes;
	unacked->ev = (uint16_t)ev;
	unacked->sends = 1;
	sequencer->unacked_bytes += inner_bytes;
	sequencer->sent++;

	inner = wb_frame_ip(m);
	wb_frame_grow(m, WB_ADDED_BYTES);
	wb_ip_count_hop(inner, family);
	wb_encap_sequenced(sending, m, path, ev, wb_ip_class(inner, family),
			   wb_tunnel_protocol(family), word);
	if (burst->node.table->ingress[path->port].sends_read_only)
		rte_pktmbuf_refcnt_update(unacked->packet = m, 1);
	else if (!(unacked->packet = wb_copy_frame(burst, m, 0)))
		return;
	sending->ordering->buffers += unacked->packet->nb_segs;
}

static inline uint64_t wb_first_sent(const struct wb_unacked *unacked)
{
	return unacked->sends > 1 ? unacked->first_sent : unacked->sent;
}

WB_INLINE void wb_unacked_drop_packet(struct wb_ordering *ordering, struct wb_unacked *unacked)
{
	ordering->buffers -= unacked->packet ? unacked->packet->nb_segs : 0;
	rte_pktmbuf_free(unacked->packet);
	unacked->packet = NULL;
}

/* Counts it as lost, unless it is empty, and makes it so. `counters` may be NULL. */
static inline void wb_unacked_give_up(struct wb_sequencer *sequencer, struct wb_unacked *unacked,
				      struct wb_counters *counters)
{
	sequencer->given_up += unacked->inner_bytes > 0;
	if (unacked->inner_bytes)
		sequencer->given_up_at = unacked->sent;
	if (counters)
		counters->traffic_lost += unacked->inner_bytes > 0;
	sequencer->unacked_bytes -= unacked->inner_bytes;
	unacked->inner_bytes = 0;
}

/* Takes it out of its sequencer's list, to which `link` leads. The caller mends `end`. */
WB_INLINE void wb_unacked_remove(struct wb_ordering *ordering, struct wb_sequencer *sequencer,
				 struct wb_unacked **link)
{
	struct wb_unacked *unacked = *link;

	wb_unacked_drop_packet(ordering, unacked);
	sequencer->unacked--;
	sequencer->unacked_bytes -= unacked->inner_bytes;
	sequencer->due -= unacked->is_due;
	*link = unacked->next;
	unacked->next = ordering->free_unacked;
	ordering->free_unacked = unacked;
}
