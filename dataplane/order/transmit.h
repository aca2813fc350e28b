/* How a sequencer's packets get their headers, and are kept until they are acknowledged. */
#pragma once

#include "dataplane/net/sequence_header.h"
#include "sequencer_state.h"

/* At the latest, a packet asks for an acknowledgement after so many, or so long. */
#define WB_ASK_PACKETS 16
#define WB_ASK_INTERVAL (200 * WB_MICROSECOND)

/* Whether the window and the buffers have room for this packet. One is always allowed. */
WB_INLINE bool wb_window_is_open(const struct wb_sending *sending, const struct rte_mbuf *m)
{
	const struct wb_sequencer *sequencer = sending->sequencer;
	const struct wb_ordering *ordering = sending->ordering;

	return (ordering->free_unacked || ordering->unacked_used < WB_MAX_UNACKED) &&
	       sequencer->next - sequencer->acked < WB_WINDOW &&
	       sequencer->unacked_bytes < sequencer->window_bytes &&
	       sequencer->unacked <= wb_ordering_free_buffers(ordering, m);
}

/* Numbers a packet from the NIC, and sends it. The window must be open. */
void wb_transmit_new(const struct wb_sending *sending, struct rte_mbuf *m);
/* Sends a packet that is due, on another path than the last time. */
void wb_transmit_again(const struct wb_sending *sending, struct wb_unacked *unacked);
void wb_transmit_poll(const struct wb_sending *sending);
void wb_transmit_hello(const struct wb_sending *sending);
/* Sends a packet as `qp` would. `sending->sequencer` may be NULL. */
void wb_transmit_plain(const struct wb_sending *sending, struct rte_mbuf *m);

/* Gives the next number to an empty packet, which is due. NULL if there is no room. */
struct wb_unacked *wb_unacked_add_empty(const struct wb_sending *sending);

WB_INLINE void wb_unacked_drop_packet(struct wb_ordering *ordering, struct wb_unacked *unacked)
{
	ordering->buffers -= unacked->packet != NULL;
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
