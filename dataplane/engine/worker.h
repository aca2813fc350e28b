/*
 * A worker carries a burst from the port where it arrives, through as many nodes as are wired
 * together, until every packet has left or been dropped. So wires are empty between bursts, belong
 * to no port and need no ring, and workers never hand packets to each other.
 */
#pragma once

#include "node.h"

#define WB_WIRE_SLOTS (4 * WB_BURST)

struct wb_arrival {
	struct wb_node *node;
	uint16_t port;
};

struct wb_trace_event {
	enum {
		WB_RECEIVED,
		WB_SENT, /* or at least offered to the port */
		WB_DISCARDED,
	} event;
	struct wb_arrival at; /* for a discard, where the burst came in */
	const struct rte_mbuf *packet;
	enum wb_drop reason;
};

typedef void wb_observe_fn(struct wb_worker *worker, const struct wb_trace_event *trace_event);

struct wb_worker {
	unsigned index;
	struct wb_burst *burst;
	wb_forward_fn *forward;
	struct rte_mempool *pool;

	struct wb_node *node; /* that the burst is at */

	uint64_t (*clock)(void); /* if set, read at each node, so that wires take time */
	wb_observe_fn *observe;  /* if set, sees each packet at each node */
	void *observer;
	struct wb_loss *losses; /* if set, the state segment's samples of lost traffic */
	void *context;

	/* The packets that are on wires now, oldest first. */
	unsigned head, tail;
	struct rte_mbuf *packets[WB_WIRE_SLOTS];
	struct wb_arrival arrivals[WB_WIRE_SLOTS];
};

/* A packet that a node makes inherits the private bytes of its cause. */
struct wb_worker *wb_worker_new(unsigned index, struct rte_mempool *pool, struct wb_flows *flows,
				struct wb_error *err);
void wb_worker_free(struct wb_worker *worker);

/* Takes over up to WB_BURST packets. The time is `worker->burst->now`. */
void wb_worker_receive(struct wb_worker *worker, struct wb_arrival at, struct rte_mbuf **packets,
		       unsigned count);

/* Between these two, a caller may put packets of a node's own making into the burst's queues. */
void wb_worker_enter(struct wb_worker *worker, struct wb_arrival at);
void wb_worker_leave(struct wb_worker *worker);

/* Sends what the port's shaper has ready. */
void wb_worker_drain(struct wb_worker *worker, struct wb_arrival at);

/* A tx port's `send` that leads to its peer. */
wb_send_fn wb_wire_send;
