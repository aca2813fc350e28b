#include "channel.h"

#define FIRST_NUMBER_STEP 0x9e3779u /* 2^24 over the golden ratio, so that they stay far apart */

static struct wb_resequencer *find(const struct wb_ordering *ordering, uint64_t placer_key,
				   uint32_t channel)
{
	return wb_sequence_find(&ordering->resequencers, wb_resequencer_key(placer_key, channel));
}

static struct wb_resequencer *open_channel(struct wb_ordering *ordering, struct wb_burst *burst,
					   uint64_t placer_key, uint32_t channel)
{
	struct wb_resequencer *resequencer = wb_sequence_add(
		ordering, &ordering->resequencers, wb_resequencer_key(placer_key, channel), burst,
		sizeof(*resequencer));
	uint32_t first =
		((uint32_t)ordering->holding->secret + FIRST_NUMBER_STEP * ordering->channels++) &
		WB_NUMBER_MASK;

	if (resequencer) {
		resequencer->accepted_word = channel << WB_CHANNEL_SHIFT | first;
		resequencer->complete = resequencer->highest = first;
		resequencer->skipped_until = first - 4 * WB_WINDOW;
		wb_sequence_wake(&resequencer->sequence, burst, burst->now);
	}
	return resequencer;
}

/* The one that this token has already, or else a new one. NULL if there is no room. */
static struct wb_resequencer *channel_for(struct wb_ordering *ordering, struct wb_burst *burst,
					  union wb_ip placer, const struct wb_hello *hello)
{
	uint64_t placer_key = wb_placer_key(burst->node.table, placer);
	struct wb_resequencer *resequencer;
	uint32_t vacant = WB_CHANNELS;

	/* From a random one on, so that the last process's packets seldom have a channel here. */
	for (uint32_t i = WB_CHANNELS; i-- > 0;) {
		uint32_t channel = wb_word_channel((uint32_t)ordering->holding->secret +
						   (i << WB_CHANNEL_SHIFT));

		resequencer = find(ordering, placer_key, channel);
		if (!resequencer)
			vacant = channel;
		else if (resequencer->echo.token == hello->echo.token)
			return resequencer;
	}
	resequencer =
		vacant < WB_CHANNELS ? open_channel(ordering, burst, placer_key, vacant) : NULL;
	if (resequencer) {
		resequencer->echo = (struct wb_echo){hello->echo.key, hello->echo.token};
		resequencer->placer = placer;
		resequencer->source = hello->source;
	}
	return resequencer;
}

enum wb_drop wb_channel_accept(struct wb_ordering *ordering, struct wb_burst *burst,
			       union wb_ip placer, const struct wb_hello *hello)
{
	const struct wb_table *table = burst->node.table;
	struct wb_match back = wb_table_match(table, hello->source.ip, hello->source.family);
	struct wb_resequencer *resequencer;
	struct rte_mbuf *m;

	if (back.kind != WB_MATCH_POLICY)
		return WB_DROP_NO_ROUTE;
	resequencer = channel_for(ordering, burst, placer, hello);
	m = resequencer ? wb_feedback_new(burst) : NULL;
	if (!m)
		return WB_DROP_NO_BUFFER;
	resequencer->used_at = burst->now;
	resequencer->has_one_path = wb_paths_of(table, back.target)->paths.count == 1;
	*(struct wb_feedback *)wb_frame_ip(m) = (struct wb_feedback){
		.echo = hello->echo,
		.word = rte_cpu_to_be_32(resequencer->accepted_word),
		.kind = WB_ACCEPT,
		.uptime = rte_cpu_to_be_64(burst->now -
					   RTE_MIN(ordering->holding->started, burst->now))};
	wb_feedback_send(burst, m, &hello->source, hello->ev);
	return WB_DROP_NONE;
}

void wb_channel_take_over(struct wb_resequencer *resequencer, struct wb_ordering *ordering,
			  struct wb_burst *burst)
{
	uint64_t placer_key = wb_placer_key(burst->node.table, resequencer->placer);

	resequencer->is_used = true;
	for (uint32_t channel = 0; channel < WB_CHANNELS; channel++) {
		struct wb_resequencer *earlier = find(ordering, placer_key, channel);

		if (!earlier || earlier == resequencer ||
		    earlier->echo.key != resequencer->echo.key)
			continue;
		if (earlier->is_used) {
			resequencer->totals = earlier->totals;
			resequencer->totals.skipped += earlier->held;
			if (earlier->held)
				resequencer->totals.skipped_at = earlier->used_at;
		}
		wb_resequencer_close(earlier, ordering, burst->node.counters);
	}
}
