/*
 * One port's waiting packets, in a FIFO for each source and priority. Sources take turns by deficit
 * round robin (Shreedhar and Varghese, 1996), so a source gains nothing by its choice of DSCP, or
 * by sending more than its share. Within its turn, a source's priorities share its bytes evenly.
 *
 * The expedited priorities go first at both levels, on a bounded overdraft that later turns repay.
 * A CNP therefore overtakes all data, and a flood of them is served like any other flood.
 */
#pragma once

#include "dataplane/burst/mbuf_fields.h"

#define WB_PRIORITIES 8
#define WB_FIRST_EXPEDITED 6 /* this priority and the next */
#define WB_SOURCE_BUCKETS 16

struct wb_fifo {
	struct rte_mbuf *tail; /* of a circular list, so the head follows it */
	uint32_t bytes;
	uint32_t lead; /* bytes by which it is ahead of the source's other priorities */
};

/*
 * A source that has packets waiting, or a deficit to repay. It lives in an mbuf, so any number of
 * them are told apart with no hash collisions, and an idle port holds none.
 */
struct wb_source_queue {
	uint64_t key;
	struct rte_mbuf *storage;
	struct wb_source_queue *next_in_bucket, *next_in_round, *next_expedited;
	int32_t deficit; /* bytes that it may still send in this round */
	uint32_t packets;
	uint8_t waiting; /* priorities that have packets, as a mask */
	struct wb_fifo fifos[WB_PRIORITIES];
};

/* Zeroed, it is empty. */
struct wb_fair_queue {
	struct wb_source_queue *round, *expedited; /* the tails of circular lists */
	uint32_t source_count;
	uint8_t waiting;
	uint32_t backlogged[WB_PRIORITIES]; /* sources that have packets of the priority */
	struct wb_source_queue *buckets[WB_SOURCE_BUCKETS];
};

/* NULL if the source has nothing here. */
struct wb_source_queue *wb_fair_queue_find(const struct wb_fair_queue *queue, uint64_t key);
/* Takes over an empty mbuf. Enqueue the source's first packet next. */
struct wb_source_queue *wb_fair_queue_add(struct wb_fair_queue *queue, uint64_t key,
					  struct rte_mbuf *storage);
void wb_fair_queue_enqueue(struct wb_fair_queue *queue, struct wb_source_queue *source,
			   unsigned priority, struct rte_mbuf *m);

struct wb_dequeued {
	struct rte_mbuf *packet; /* NULL if nothing may leave */
	unsigned priority;
	/* The priority's depth, were each of its sources to have as much left as this one. */
	uint64_t scaled_depth;
};

/* The next packet of the priorities in the mask `open`. */
struct wb_dequeued wb_fair_queue_dequeue(struct wb_fair_queue *queue, uint8_t open);
