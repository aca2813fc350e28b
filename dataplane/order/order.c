#include "order.h"

#include "channel.h"
#include "dataplane/base/pages.h"
#include "sequencer.h"

static bool make_table(struct wb_sequence_table *table, size_t entry_size)
{
	table->entry_size = RTE_CACHE_LINE_ROUNDUP(entry_size);
	table->entries = wb_pages_sparse(WB_MAX_SEQUENCES * table->entry_size);
	return table->entries != NULL;
}

struct wb_ordering *wb_ordering_new(struct wb_holding *holding, wb_timer_fn *fire)
{
	struct wb_ordering *ordering = wb_pages_sparse(sizeof(*ordering));

	if (!ordering)
		return NULL;
	ordering->holding = holding;
	ordering->fire = fire;
	ordering->unacked = wb_pages_sparse(WB_MAX_UNACKED * sizeof(*ordering->unacked));
	if (ordering->unacked && make_table(&ordering->sequencers, sizeof(struct wb_sequencer)) &&
	    make_table(&ordering->resequencers, sizeof(struct wb_resequencer)))
		return ordering;
	wb_ordering_free(ordering);
	return NULL;
}

void wb_ordering_free(struct wb_ordering *ordering)
{
	if (!ordering)
		return;
	wb_pages_free(ordering->unacked);
	wb_pages_free(ordering->sequencers.entries);
	wb_pages_free(ordering->resequencers.entries);
	wb_pages_free(ordering);
}

WB_INLINE union wb_ip outer_source(const struct rte_mbuf *m)
{
	return wb_ip_source(wb_frame_ip(m), WB_IPV6);
}

unsigned wb_order_owner(const struct wb_burst *burst, struct wb_diverted diverted, unsigned workers)
{
	struct rte_mbuf *m = diverted.packet;
	const struct wb_probe *probe =
		!diverted.target && !wb_is_diverted_data(&diverted) ? wb_message_of(m) : NULL;
	uint64_t key;

	if (diverted.target)
		key = wb_sequencer_key(burst->node.table, wb_frame_ip(m),
				       wb_ip_family(wb_frame_ip(m)));
	else if (probe && probe->magic == RTE_BE32(WB_FEEDBACK_MAGIC))
		key = ((const struct wb_feedback *)probe)->echo.key;
	else if (probe && probe->kind == WB_PROBE_ECHO_REPLY)
		key = probe->state.session;
	else
		key = wb_placer_key(burst->node.table, outer_source(m));
	return wb_spread(key, workers);
}

static enum wb_drop take_message(struct wb_ordering *ordering, struct wb_burst *burst,
				 struct rte_mbuf *m)
{
	const struct wb_probe *probe = wb_message_of(m);
	struct wb_hello hello;

	if (probe->magic == RTE_BE32(WB_FEEDBACK_MAGIC))
		return wb_feedback_is_sound(m)
			       ? wb_sequencer_take_feedback(ordering, burst, wb_message_of(m))
			       : WB_DROP_BAD_FEEDBACK;
	if (!wb_hello_read(probe, &hello))
		return WB_DROP_BAD_FEEDBACK;
	return probe->kind == WB_PROBE_ECHO_REPLY
		       ? wb_sequencer_take_refusal(ordering, burst, &hello.echo)
		       : wb_channel_accept(ordering, burst, outer_source(m), &hello);
}

/* A sequenced packet whose channel is not in use. False if it has been dropped. */
static bool starts_channel(struct wb_ordering *ordering, struct wb_burst *burst, struct rte_mbuf *m)
{
	struct wb_resequencer *resequencer = wb_resequencer_of(ordering, burst->node.table, m);
	uint32_t word = be32toh(wb_sequence_header(m)->word);

	if (!resequencer || (uint32_t)wb_number_diff(word, resequencer->complete) >= WB_WINDOW) {
		wb_burst_discard(burst, m, WB_DROP_NO_SEQUENCE);
		return false;
	}
	wb_channel_take_over(resequencer, ordering, burst);
	return true;
}

/* Takes a run of one kind, and returns its length, which may be 0. */
static unsigned take_some(struct wb_ordering *ordering, struct wb_burst *burst,
			  const struct wb_diverted *diverted, unsigned count)
{
	if (diverted->target)
		return wb_sequencers_take(ordering, burst, diverted, count);
	if (wb_is_diverted_data(diverted))
		return wb_resequencers_take(ordering, burst, diverted, count)
			       ?: !starts_channel(ordering, burst, diverted->packet);
	wb_burst_discard(burst, diverted->packet, take_message(ordering, burst, diverted->packet));
	return 1;
}

/* One atomic operation for each burst, and not for each packet. */
static void share_buffers(struct wb_ordering *ordering)
{
	if (ordering->buffers && !ordering->holding->pool_grows)
		__atomic_fetch_add(&ordering->holding->buffers, ordering->buffers,
				   __ATOMIC_RELAXED);
	ordering->buffers = 0;
}

void wb_order_take(struct wb_ordering *ordering, struct wb_burst *burst,
		   struct wb_port_handle *ingress)
{
	ordering->ingress = ingress;
	ordering->pass++;
	for (unsigned done = 0; done < burst->diverted_count;)
		done += take_some(ordering, burst, burst->diverted + done,
				  burst->diverted_count - done);
	burst->diverted_count = 0;
	while (ordering->owed_count)
		wb_resequencer_acknowledge(ordering->owed[--ordering->owed_count], burst);
	share_buffers(ordering);
}

void wb_order_expire(struct wb_ordering *ordering, struct wb_burst *burst,
		     struct wb_sequence *sequence)
{
	ordering->pass++;
	if (sequence->sends)
		wb_sequencer_expire((struct wb_sequencer *)sequence, ordering, burst);
	else
		wb_resequencer_expire((struct wb_resequencer *)sequence, ordering, burst);
	share_buffers(ordering);
}

void wb_order_evict(struct wb_ordering *ordering, struct wb_burst *burst,
		    struct wb_sequence *sequence, struct wb_counters *counters)
{
	if (sequence->sends)
		wb_sequencer_close((struct wb_sequencer *)sequence, ordering, burst, counters);
	else
		wb_resequencer_close((struct wb_resequencer *)sequence, ordering, counters);
	share_buffers(ordering);
}
