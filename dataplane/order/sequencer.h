/*
 * The sending end of a sequence.
 *
 *     OPENING ── accepted ──────────► ORDERED ── no progress, or refused ──┐
 *        │                               ▲                                 │
 *        │ refused, or no answer         │ accepted                        │
 *        └──────────────────► REFUSED or SILENT, as `qp` ◄─────────────────┘
 *
 * Packets wait while it opens. Feedback only changes its state: all that it sends of its own
 * accord, it sends from its timer.
 */
#pragma once

#include "messages.h"
#include "sequencer_state.h"

/* The key of the sequence for a packet from the NIC. Never 0. */
WB_INLINE uint64_t wb_sequencer_key(const struct wb_table *table, const union wb_ip_header *ip,
				    enum wb_family family)
{
	union wb_ip dst = wb_ip_destination(ip, family);
	uint64_t key = wb_crc_ip(table->name_hash, dst) << 32 |
		       wb_crc(wb_ip_class(ip, family) >> 5, table->name_hash + dst.words[1]);

	key *= UINT64_C(0x9e3779b97f4a7c15);
	return (key ^ key >> 32) | UINT64_C(1) << 16;
}

/* Takes diverted packets for as long as they are from the NIC, and returns how many. */
unsigned wb_sequencers_take(struct wb_ordering *ordering, struct wb_burst *burst,
			    const struct wb_diverted *diverted, unsigned count);
/* These two return why the message is to be dropped, if it is. */
enum wb_drop wb_sequencer_take_feedback(struct wb_ordering *ordering, struct wb_burst *burst,
					const struct wb_feedback *feedback);
enum wb_drop wb_sequencer_take_refusal(struct wb_ordering *ordering, struct wb_burst *burst,
				       const struct wb_echo *echo);
void wb_sequencer_expire(struct wb_sequencer *sequencer, struct wb_ordering *ordering,
			 struct wb_burst *burst);
/* `counters` is NULL if its node has gone. */
void wb_sequencer_close(struct wb_sequencer *sequencer, struct wb_ordering *ordering,
			struct wb_burst *burst, struct wb_counters *counters);
