#include "recovery.h"

#include "transmit.h"

#define HEAVY_LOSSES 4      /* in a round, */
#define HEAVY_LOSS_SHARE 16 /* and over one for so many that arrive */
#define FREE_BATCH 64
#define LEAST_TIMEOUT (10 * WB_MICROSECOND)
#define MAX_WIDENED (20 * WB_MILLISECOND) /* the timeout, by needless repairs */
#define NEEDLESS_MEMORY WB_SECOND         /* for which each doubling lasts */
/* An end marker must stay behind its path's earlier packets, so it is not repaired in haste. */
#define END_MARKER_TIMEOUT (20 * WB_MILLISECOND)

/* The window is what the uplinks send in so many round trips, or in this time if that is longer. */
#define WINDOW_RTTS 8
#define WINDOW_TIME (200 * WB_MICROSECOND)
#define LEAST_WINDOW_BYTES 500000

static void set_timeout(struct wb_sequencer *sequencer)
{
	uint64_t measured = RTE_MAX(sequencer->rtt + 4 * sequencer->rtt_variation, LEAST_TIMEOUT);

	sequencer->timeout =
		RTE_MAX(measured, RTE_MIN(measured << sequencer->timeout_shift, MAX_WIDENED));
}

static void set_window(struct wb_sequencer *sequencer, const struct wb_table *table)
{
	uint64_t time =
		RTE_MIN(RTE_MAX(WINDOW_RTTS * sequencer->least_rtt, WINDOW_TIME), WB_SECOND);
	uint64_t bytes = table->uplink_rate / CHAR_BIT / 1000 * (time / WB_MICROSECOND) / 1000;

	sequencer->window_bytes =
		table->uplink_rate ? (uint32_t)RTE_MIN(RTE_MAX(bytes, (uint64_t)LEAST_WINDOW_BYTES),
						       (uint64_t)INT32_MAX)
				   : INT32_MAX;
}

void wb_recovery_start(struct wb_sequencer *sequencer, const struct wb_burst *burst, uint64_t rtt)
{
	sequencer->rtt = sequencer->least_rtt = rtt;
	sequencer->rtt_variation = rtt / 2;
	sequencer->ack_serial = sequencer->duplicates = 0;
	sequencer->frontier = 0;
	sequencer->congestion_window = WB_WINDOW;
	set_timeout(sequencer);
	set_window(sequencer, burst->node.table);
}

/* RFC 6298 section 2.3. */
static void measure(struct wb_sequencer *sequencer, const struct wb_burst *burst, uint64_t sent)
{
	uint64_t rtt = burst->now - sent;
	uint64_t error = rtt > sequencer->rtt ? rtt - sequencer->rtt : sequencer->rtt - rtt;

	sequencer->frontier = sent;
	sequencer->rtt_variation += error / 4 - sequencer->rtt_variation / 4;
	sequencer->rtt += rtt / 8 - sequencer->rtt / 8;
	sequencer->least_rtt = RTE_MIN(sequencer->least_rtt, rtt);
	set_timeout(sequencer);
}

/* What an acknowledgement has freed so far. */
struct freed {
	uint64_t latest; /* when the latest of them was sent */
	uint32_t count, bytes, buffers, batched;
	struct rte_mbuf *packets[FREE_BATCH];
};

/* One that was sent twice proves nothing, since either may have arrived (Karn's algorithm). */
WB_INLINE void note_arrival(struct wb_sequencer *sequencer, const struct wb_unacked *unacked,
			    struct freed *freed)
{
	if (likely(unacked->sends == 1)) {
		freed->latest = unacked->sent;
		wb_sprayed_path(&sequencer->spray, unacked->ev)->acked = unacked->number;
	}
	if (unlikely(unacked->is_due))
		sequencer->due--;
	freed->count++;
	freed->bytes += unacked->inner_bytes;
	if (unlikely(!unacked->packet))
		return;
	freed->buffers += unacked->packet->nb_segs;
	freed->packets[freed->batched++ % FREE_BATCH] = unacked->packet;
	if (unlikely(freed->batched % FREE_BATCH == 0))
		rte_pktmbuf_free_bulk(freed->packets, FREE_BATCH);
}

/* Returns when the latest of the packets that it frees was sent. */
static uint64_t free_arrived(struct wb_sequencer *sequencer, struct wb_ordering *ordering,
			     const struct wb_feedback *ack)
{
	const uint8_t *bitmap = ack->lists + sizeof(uint64_t) * ack->mark_words;
	uint32_t acked = sequencer->acked, base = RTE_ALIGN_FLOOR(acked, 64);
	struct wb_unacked **link = &sequencer->oldest, *unacked, *spare = ordering->free_unacked;
	struct freed freed;

	freed.latest = freed.count = freed.bytes = freed.buffers = freed.batched = 0;
	while ((unacked = *link)) {
		uint32_t bit = unacked->number - base;

		if (unlikely((int32_t)(unacked->number - acked) >= 0)) {
			if (bit >= 64u * ack->bitmap_words)
				break;
			if (!(bitmap[bit / CHAR_BIT] & 1 << bit % CHAR_BIT)) {
				link = &unacked->next;
				continue;
			}
		}
		note_arrival(sequencer, unacked, &freed);
		*link = unacked->next;
		unacked->next = spare;
		spare = unacked;
	}
	rte_pktmbuf_free_bulk(freed.packets, freed.batched % FREE_BATCH);
	ordering->free_unacked = spare;
	ordering->buffers -= (int32_t)freed.buffers;
	sequencer->most_unacked = RTE_MAX(sequencer->most_unacked, sequencer->unacked);
	sequencer->unacked -= freed.count;
	sequencer->round_arrived += freed.count;
	sequencer->unacked_bytes -= freed.bytes;
	sequencer->end = unacked ? sequencer->end : link;
	return freed.latest;
}

static void detect_losses(struct wb_sequencer *sequencer, const struct wb_burst *burst)
{
	for (struct wb_unacked *unacked = sequencer->oldest;
	     unacked && (unacked->sends != 1 || unacked->sent <= sequencer->frontier);
	     unacked = unacked->next) {
		uint32_t on_path = wb_sprayed_path(&sequencer->spray, unacked->ev)->acked;
		uint32_t successor = unacked->sends == 1 ? unacked->number + 1 : unacked->successor;
		bool by_order = !sequencer->paths_reorder && !unacked->is_end_marker &&
				on_path - successor < sequencer->next - successor;
		uint64_t timeout =
			sequencer->timeout + (unacked->is_end_marker ? END_MARKER_TIMEOUT : 0);

		if (unacked->is_due || (!by_order && unacked->sent + timeout > sequencer->frontier))
			continue;
		unacked->is_due = true;
		sequencer->due++;
		sequencer->last_loss_by_order = by_order;
		sequencer->lost_at = burst->now;
		if (!wb_spray_leave(&sequencer->spray, burst, unacked->ev, sequencer->timeout))
			sequencer->round_lost++;
	}
}

/*
 * Heavy losses that no choice of path avoids are an overflowing queue, which repairs would only
 * keep full. Light ones are more likely a bad cable's, and slowing down would not help.
 */
static void end_round(struct wb_sequencer *sequencer, const struct wb_burst *burst)
{
	uint32_t window = sequencer->congestion_window, lost = sequencer->round_lost;

	if (lost >= (window < WB_WINDOW ? 1 : HEAVY_LOSSES) &&
	    lost * HEAVY_LOSS_SHARE > sequencer->round_arrived)
		window = RTE_MIN(window,
				 sequencer->unacked - sequencer->due + sequencer->round_arrived) /
			 2;
	else
		window += 1 + window / 16;
	sequencer->congestion_window = RTE_MAX(RTE_MIN(window, WB_WINDOW), 1u);
	sequencer->round_arrived = sequencer->round_lost = 0;
	sequencer->round_start = burst->now;
}

/* A duplicate shows that a repair was needless, as a D-SACK does (RFC 3708). */
static void note_duplicates(struct wb_sequencer *sequencer, const struct wb_burst *burst,
			    uint32_t duplicates)
{
	uint64_t since = burst->now - sequencer->needless_at;

	if (duplicates != sequencer->duplicates && since > sequencer->timeout) {
		if (burst->now - sequencer->lost_at < MAX_WIDENED)
			wb_spray_undo(&sequencer->spray, burst,
				      sequencer->lost_at -
					      RTE_MIN(sequencer->lost_at, 4 * sequencer->timeout));
		sequencer->paths_reorder |= sequencer->last_loss_by_order;
		sequencer->timeout_shift += sequencer->timeout < MAX_WIDENED;
		sequencer->needless_at = burst->now;
		set_timeout(sequencer);
	} else if (unlikely(since > NEEDLESS_MEMORY)) {
		sequencer->timeout_shift -= sequencer->timeout_shift > 0;
		sequencer->paths_reorder &= sequencer->timeout_shift > 0;
		sequencer->needless_at = burst->now;
	}
	sequencer->duplicates = duplicates;
}

static void note_marks(struct wb_sequencer *sequencer, const struct wb_feedback *ack)
{
	for (size_t at = 0; at < sizeof(uint64_t) * ack->mark_words; at += sizeof(uint16_t)) {
		uint32_t ev = ack->lists[at] << CHAR_BIT | ack->lists[at + 1];

		if (ev != WB_NO_MARK)
			wb_spray_note_mark(&sequencer->spray, ev);
	}
}

bool wb_recovery_take_ack(struct wb_sequencer *sequencer, struct wb_ordering *ordering,
			  struct wb_burst *burst, const struct wb_feedback *ack)
{
	uint32_t word = rte_be_to_cpu_32(ack->word), serial = rte_be_to_cpu_32(ack->serial);
	int32_t advance = wb_number_diff(word, sequencer->acked);
	uint64_t latest;

	if ((word & ~WB_NUMBER_MASK) != sequencer->channel_word || advance < -(int32_t)WB_WINDOW ||
	    advance > (int32_t)(sequencer->next - sequencer->acked))
		return false;
	/* It has been overtaken by another, on a faster path. */
	if (advance < 0 || (int32_t)(serial - sequencer->ack_serial) <= 0)
		return true;
	sequencer->ack_serial = serial;
	sequencer->acked += advance;
	sequencer->heard_at = burst->now;
	sequencer->progress_at = advance ? burst->now : sequencer->progress_at;
	sequencer->polls = sequencer->unanswered = 0;

	latest = free_arrived(sequencer, ordering, ack);
	latest = RTE_MIN(RTE_MAX(latest, ack->echo.time), burst->now);
	if (latest > sequencer->frontier)
		measure(sequencer, burst, latest);
	if (advance)
		set_window(sequencer, burst->node.table);
	note_marks(sequencer, ack);
	sequencer->spray.heard |= rte_be_to_cpu_32(ack->heard);
	note_duplicates(sequencer, burst, ack->duplicates);
	detect_losses(sequencer, burst);
	if (sequencer->frontier >= sequencer->round_start)
		end_round(sequencer, burst);
	return true;
}
