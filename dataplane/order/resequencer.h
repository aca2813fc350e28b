/*
 * The receiving end of a sequence. It releases each packet once, in the order of the numbers, to be
 * forwarded again without its sequence header; and it tells the sender what has arrived.
 *
 * It speaks only when asked, and leaves finding losses to the sender. Past its bounds of time and
 * memory it skips a missing packet, and drops that if it comes after all.
 */
#pragma once

#include "dataplane/net/sequence_header.h"
#include "messages.h"

struct wb_resequencer {
	struct wb_sequence sequence;
	uint32_t complete; /* the first number that has neither arrived nor been skipped */
	uint32_t highest;  /* one more than any that has arrived */
	uint32_t skipped_until;
	struct rte_mbuf *first, *last; /* held, by number */
	uint32_t held;
	uint32_t credit; /* packets that it may release, however long the NIC's queue is */
	uint64_t used_at;
	uint64_t marked; /* a bit for each of the latest packets */

	/* For the next acknowledgement. */
	bool owes_ack;
	uint8_t mark_count;
	uint16_t ev; /* of the latest packet */
	uint16_t marks[WB_MOST_MARKS];
	uint32_t ack_serial, duplicates;
	struct wb_echo echo;

	uint32_t accepted_word;
	bool is_used, has_one_path;
	union wb_ip placer; /* the outer source */
	struct wb_prefix source;

	struct wb_resequencer_totals {
		uint32_t most_held;
		uint64_t received, reordered, duplicates, skipped;
		uint64_t skipped_at; /* when the latest of those was missed */
	} totals;

	uint64_t arrived[WB_WINDOW / 64]; /* from `complete` on, by number modulo the window */
};

/* The same for all sequences from one placer, so that one worker owns them all. */
WB_INLINE uint64_t wb_placer_key(const struct wb_table *table, union wb_ip placer)
{
	return wb_hash_pair(wb_crc_ip(table->name_hash, placer) << 32 | wb_crc(0, placer.words[1]),
			    table->name_hash);
}

/* Never 0. */
WB_INLINE uint64_t wb_resequencer_key(uint64_t placer_key, uint32_t channel)
{
	return (placer_key + channel) | UINT64_C(1) << 16;
}

/* Takes a sequenced packet. It may join `ordering->released`, and may leave an ack owed. */
void wb_resequencer_take(struct wb_resequencer *resequencer, struct wb_ordering *ordering,
			 struct wb_burst *burst, struct rte_mbuf *m);
void wb_resequencer_acknowledge(struct wb_resequencer *resequencer, struct wb_burst *burst);
void wb_resequencer_expire(struct wb_resequencer *resequencer, struct wb_ordering *ordering,
			   struct wb_burst *burst);
/* Drops what it holds. `counters` is NULL if its node has gone. */
void wb_resequencer_close(struct wb_resequencer *resequencer, struct wb_ordering *ordering,
			  struct wb_counters *counters);
