/*
 * What a sequencer learns from acknowledgements: round trips, marks and losses.
 *
 * As in RACK (RFC 8985), a packet is lost only if one that was sent later has arrived: any later
 * one on the same path, which is a FIFO, or one on another path that was sent `timeout` later. Both
 * go by the times of sending, so a stall of either placer, or of the way back, proves nothing.
 */
#pragma once

#include "messages.h"
#include "sequencer_state.h"

/* Starts the estimates afresh, from a hello's round trip. */
void wb_recovery_start(struct wb_sequencer *sequencer, const struct wb_burst *burst, uint64_t rtt);
/* Frees what has arrived, and makes what is lost due. False if it cannot be this sequence's. */
bool wb_recovery_take_ack(struct wb_sequencer *sequencer, struct wb_ordering *ordering,
			  struct wb_burst *burst, const struct wb_feedback *ack);
