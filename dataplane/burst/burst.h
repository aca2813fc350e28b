/*
 * The forwarding core: what one node does to one burst. Live ports, replay, trace, sim and bench
 * all come through here. It does no I/O and reads no clock, and it neither locks nor logs.
 */
#pragma once

#include <waybill/counters.h>

#include "dataplane/net/frame.h"
#include "dataplane/table/table.h"

#define WB_BURST 256

/* One node, as one worker sees it. */
struct wb_node_view {
	const struct wb_table *table;
	struct wb_counters *counters;
	struct wb_flows *flows;
	uint64_t *icmp_due;                  /* the rate limit's state, which outlives the table */
	struct wb_flow_record *flow_records; /* may be NULL */
	struct wb_health *health;            /* NULL where nothing probes */
	struct wb_shaper *const *shapers;    /* for each port; NULL where there are no queues */
};

/* A packet causes one packet at most on each port, so a queue cannot overflow. */
struct wb_tx_batch {
	/* The port's, copied when the burst first needs it. Until then max_frame is 0. */
	struct wb_egress egress;
	uint32_t count;
	uint64_t bytes;
	struct rte_mbuf *packets[WB_BURST];
} __rte_cache_aligned;

struct wb_discard {
	struct rte_mbuf *packet;
	enum wb_drop reason; /* WB_DROP_NONE if the node consumed it */
};

/*
 * A worker's scratch space, which it uses for all its nodes. After each burst the caller sends the
 * queues and frees the discards, and then calls wb_burst_finish().
 */
struct wb_burst {
	struct wb_node_view node;
	uint64_t now; /* in nanoseconds */
	uint16_t in_port;

	/* An empty mbuf for a packet that the node makes in answer to `cause`, or NULL. */
	struct rte_mbuf *(*make)(void *context, const struct rte_mbuf *cause);
	void *context;

	unsigned port_count, discard_count;
	uint16_t ports[2 * WB_BURST]; /* whose queues are open; they may be empty */
	struct wb_discard discards[3 * WB_BURST];
	struct wb_tx_batch
		queues[1 + WB_MAX_PORTS]; /* the first never opens; use wb_tx_batch_of() */
};

/* Free it with wb_pages_free(). NULL if there is no memory. */
struct wb_burst *wb_burst_new(struct rte_mbuf *(*make)(void *, const struct rte_mbuf *),
			      void *context);

/* Takes up to WB_BURST packets from `burst->in_port`, and keeps their order on each port. */
typedef void wb_forward_fn(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count);

WB_INLINE struct wb_tx_batch *wb_tx_batch_at(struct wb_burst *burst, size_t index)
{
	struct wb_tx_batch *queue = &burst->queues[index];

	/* Left to see where it came from, GCC multiplies the index out again for each member. */
	__asm__("" : "+r"(queue));
	return queue;
}

WB_INLINE struct wb_tx_batch *wb_tx_batch_of(struct wb_burst *burst, size_t port)
{
	return wb_tx_batch_at(burst, 1 + port);
}

void wb_tx_batch_open(struct wb_burst *burst, struct wb_tx_batch *queue);

/* These two need an open queue. */
WB_INLINE void wb_tx_batch_address(const struct wb_tx_batch *queue, void *frame)
{
	memcpy(frame, &queue->egress.macs, sizeof(queue->egress.macs));
}

WB_INLINE void wb_tx_batch_add(struct wb_tx_batch *queue, struct rte_mbuf *m, uint32_t bytes)
{
	uint32_t count = queue->count;

	queue->packets[count] = m;
	queue->count = count + 1;
	queue->bytes += bytes;
}

static inline void wb_burst_send(struct wb_burst *burst, unsigned port, struct rte_mbuf *m,
				 uint32_t bytes)
{
	struct wb_tx_batch *queue = wb_tx_batch_of(burst, port);

	if (!queue->egress.max_frame)
		wb_tx_batch_open(burst, queue);
	wb_tx_batch_add(queue, m, bytes);
}

/* Notes a neighbour's address, for the rest of this burst as well. */
static inline void wb_burst_set_peer(struct wb_burst *burst, unsigned port, struct wb_mac peer)
{
	wb_egress_set_peer(&burst->node.table->egress[port], peer);
	wb_tx_batch_of(burst, port)->egress.macs.peer = peer;
}

static inline void wb_burst_discard(struct wb_burst *burst, struct rte_mbuf *m, enum wb_drop reason)
{
	burst->discards[burst->discard_count++] = (struct wb_discard){m, reason};
	if (reason == WB_DROP_NONE)
		burst->node.counters->consumed++;
	else
		burst->node.counters->drops[reason]++;
}

/* Counts what the queues hold as sent, and empties them. Take off first what a port refused. */
static inline void wb_burst_finish(struct wb_burst *burst)
{
	for (unsigned i = 0; i < burst->port_count; i++) {
		struct wb_port_counters *counters = &burst->node.counters->ports[burst->ports[i]];
		struct wb_tx_batch *queue = wb_tx_batch_of(burst, burst->ports[i]);

		counters->tx_packets += queue->count;
		counters->tx_bytes += queue->bytes;
		queue->bytes = queue->count = queue->egress.max_frame = 0;
	}
	burst->port_count = burst->discard_count = 0;
}
