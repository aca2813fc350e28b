#include "sequence.h"

void *wb_sequence_add(struct wb_ordering *ordering, struct wb_sequence_table *table, uint64_t key,
		      const struct wb_burst *burst, size_t size)
{
	struct wb_sequence *sequence = table->free,
			   **bucket = &table->buckets[key % WB_MAX_SEQUENCES];

	if (sequence) {
		table->free = sequence->next;
	} else if (table->used < WB_MAX_SEQUENCES) {
		sequence = (struct wb_sequence *)(table->entries + table->used * table->entry_size);
		WB_WRITE(table->used, table->used + 1);
	} else {
		return NULL;
	}
	memset(sequence, 0, size);
	*sequence = (struct wb_sequence){{ordering->fire},  key,
					 *bucket,           burst->node.table->name_hash,
					 ordering->ingress, table == &ordering->sequencers};
	return *bucket = sequence;
}

void wb_sequence_remove(struct wb_sequence_table *table, struct wb_sequence *sequence)
{
	struct wb_sequence **link = &table->buckets[sequence->key % WB_MAX_SEQUENCES];

	while (*link != sequence)
		link = &(*link)->next;
	*link = sequence->next;
	wb_timer_cancel(&sequence->timer);
	WB_WRITE(sequence->key, 0);
	sequence->next = table->free;
	table->free = sequence;
}

void wb_drop_held(struct wb_counters *counters, struct rte_mbuf *m, enum wb_drop reason)
{
	if (counters) {
		counters->queued--;
		counters->drops[reason]++;
		counters->traffic_lost++;
	}
	rte_pktmbuf_free(m);
}
