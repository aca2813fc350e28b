#include "fair_queue.h"

#include <waybill/image.h>

#define QUANTUM 1500
/* The deficit that the largest frame leaves, and then some 30 CNPs. */
#define OVERDRAFT (WB_MAX_MTU + 4000)
#define EXPEDITED (0xff << WB_FIRST_EXPEDITED)

_Static_assert(sizeof(struct wb_source_queue) <= 256, "the simulator's mbufs have no more room");

struct wb_source_queue *wb_fair_queue_find(const struct wb_fair_queue *queue, uint64_t key)
{
	struct wb_source_queue *source = queue->buckets[key % WB_SOURCE_BUCKETS];

	while (source && source->key != key)
		source = source->next_in_bucket;
	return source;
}

struct wb_source_queue *wb_fair_queue_add(struct wb_fair_queue *queue, uint64_t key,
					  struct rte_mbuf *storage)
{
	struct wb_source_queue *source = rte_pktmbuf_mtod(storage, struct wb_source_queue *);
	struct wb_source_queue **bucket = &queue->buckets[key % WB_SOURCE_BUCKETS];
	struct wb_source_queue *last = queue->round ? queue->round : source;

	*source = (struct wb_source_queue){key, storage, *bucket, source, .deficit = QUANTUM};
	source->next_in_round = last->next_in_round;
	last->next_in_round = queue->round = *bucket = source;
	queue->source_count++;
	return source;
}

static void remove_first_source(struct wb_fair_queue *queue)
{
	struct wb_source_queue *source = queue->round->next_in_round;
	struct wb_source_queue **link = &queue->buckets[source->key % WB_SOURCE_BUCKETS];

	while (*link != source)
		link = &(*link)->next_in_bucket;
	*link = source->next_in_bucket;
	queue->round->next_in_round = source->next_in_round;
	if (--queue->source_count == 0)
		queue->round = NULL;
	rte_pktmbuf_free(source->storage);
}

/* Lists the source for service out of turn, if it has a claim to that. */
static void expedite(struct wb_fair_queue *queue, struct wb_source_queue *source)
{
	struct wb_source_queue *last = queue->expedited ? queue->expedited : source;

	if (source->next_expedited || !(source->waiting & EXPEDITED) ||
	    source->deficit <= -OVERDRAFT)
		return;
	source->next_expedited = source;
	source->next_expedited = last->next_expedited;
	last->next_expedited = queue->expedited = source;
}

static struct wb_source_queue *pop_expedited(struct wb_fair_queue *queue)
{
	struct wb_source_queue *source = queue->expedited->next_expedited;

	queue->expedited->next_expedited = source->next_expedited;
	if (source == queue->expedited)
		queue->expedited = NULL;
	source->next_expedited = NULL;
	return source;
}

void wb_fair_queue_enqueue(struct wb_fair_queue *queue, struct wb_source_queue *source,
			   unsigned priority, struct rte_mbuf *m)
{
	struct wb_fifo *fifo = &source->fifos[priority];

	if (fifo->tail) {
		wb_mbuf_fields(m)->next = wb_mbuf_fields(fifo->tail)->next;
		wb_mbuf_fields(fifo->tail)->next = m;
	} else {
		wb_mbuf_fields(m)->next = m;
		queue->backlogged[priority]++;
	}
	fifo->tail = m;
	fifo->bytes += m->pkt_len;
	source->packets++;
	source->waiting |= 1 << priority;
	queue->waiting |= 1 << priority;
	expedite(queue, source);
}

/* The source's highest expedited priority that is within its overdraft, or -1. */
static int expedited_priority(const struct wb_source_queue *source, uint8_t open)
{
	for (int priority = WB_PRIORITIES - 1; priority >= WB_FIRST_EXPEDITED; priority--)
		if (source->waiting & open & 1 << priority &&
		    source->fifos[priority].lead < OVERDRAFT)
			return priority;
	return -1;
}

/*
 * Start-time fair queueing, with the virtual time kept at 0: the priority that is least ahead goes
 * next. No lead falls below 0, so a priority earns nothing while it is idle or paused.
 */
static unsigned next_priority(struct wb_source_queue *source, uint8_t open)
{
	int best = expedited_priority(source, open);
	uint32_t least;

	if (best >= 0)
		return best;
	best = (int)rte_bsf32(source->waiting & open);
	for (int priority = best + 1; priority < WB_PRIORITIES; priority++)
		if (source->waiting & open & 1 << priority &&
		    source->fifos[priority].lead <= source->fifos[best].lead)
			best = priority;
	least = source->fifos[best].lead;
	for (unsigned priority = 0; priority < WB_PRIORITIES; priority++)
		source->fifos[priority].lead -= RTE_MIN(source->fifos[priority].lead, least);
	return best;
}

static struct wb_dequeued serve(struct wb_fair_queue *queue, struct wb_source_queue *source,
				unsigned priority)
{
	struct wb_fifo *fifo = &source->fifos[priority];
	struct rte_mbuf *m = wb_mbuf_fields(fifo->tail)->next;
	struct wb_dequeued next = {
		m, priority, (uint64_t)(fifo->bytes - m->pkt_len) * queue->backlogged[priority]};

	wb_mbuf_fields(fifo->tail)->next = wb_mbuf_fields(m)->next;
	fifo->bytes -= m->pkt_len;
	fifo->lead += m->pkt_len;
	source->deficit -= (int32_t)m->pkt_len;
	source->packets--;
	if (m == fifo->tail) {
		fifo->tail = NULL;
		source->waiting &= ~(1 << priority);
		if (--queue->backlogged[priority] == 0)
			queue->waiting &= ~(1 << priority);
	}
	expedite(queue, source);
	/* With nobody waiting, no deficit is owed to anybody. */
	if (!queue->waiting) {
		queue->expedited = NULL;
		while (queue->round)
			remove_first_source(queue);
	}
	return next;
}

struct wb_dequeued wb_fair_queue_dequeue(struct wb_fair_queue *queue, uint8_t open)
{
	while (queue->waiting & open) {
		struct wb_source_queue *source = queue->round->next_in_round;

		if (queue->expedited) {
			int priority = expedited_priority(source = pop_expedited(queue), open);

			if (priority >= 0)
				return serve(queue, source, priority);
		} else if (source->deficit <= 0) {
			source->deficit += QUANTUM;
			queue->round = source;
			expedite(queue, source);
		} else if (source->waiting & open) {
			return serve(queue, source, next_priority(source, open));
		} else if (source->waiting) {
			queue->round = source;
		} else {
			remove_first_source(queue);
		}
	}
	return (struct wb_dequeued){0};
}
