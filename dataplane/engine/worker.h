/*
 * A worker carries a burst from the port where it arrives, through as many nodes as are wired
 * together, until every packet has left, is held, or has been dropped. So wires are empty between
 * bursts and need no ring. A packet changes workers only to reach a holding stage, a sequence or
 * the prober, where another worker owns that.
 *
 * The loop around it (live ports, replay, the simulator, bench) gives it packets and the time.
 */
#pragma once

#include "handoff.h"
#include "stages.h"

#define WB_WIRE_SLOTS (4 * WB_BURST)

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
	struct wb_stages *stages;   /* NULL if no port has any */
	struct wb_handoff *handoff; /* NULL if there is no other worker */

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

/* worker.c */

/* A packet that a node makes inherits the private bytes of its cause. */
struct wb_worker *wb_worker_new(unsigned index, struct rte_mempool *pool, struct wb_flows *flows,
				struct wb_error *err);
void wb_worker_free(struct wb_worker *worker);

/* A tx port's `send` that leads to its peer. */
wb_send_fn wb_wire_send;

/* In virtual time: moves the clock to the first timer and fires it. False if none is armed. */
bool wb_worker_step(struct wb_worker *worker);
/* Fires each timer up to `time` at its own time, and leaves the clock at `time`. */
void wb_worker_advance(struct wb_worker *worker, uint64_t time);
/* In real time: fires the timers that are due at `burst->now`, but none that those arm. */
void wb_worker_run_timers(struct wb_worker *worker);

/* pipeline.c */

/* Takes over up to WB_BURST packets. The time is `worker->burst->now`. */
void wb_worker_receive(struct wb_worker *worker, struct wb_arrival at, struct rte_mbuf **packets,
		       unsigned count);
/* The same, for packets that have been received at that port before, and were diverted. */
void wb_worker_recirculate(struct wb_worker *worker, struct wb_arrival at,
			   struct rte_mbuf **packets, unsigned count);
/* Between these two, a caller may put packets of a node's own making into the tx batches. */
void wb_worker_enter(struct wb_worker *worker, struct wb_arrival at);
void wb_worker_leave(struct wb_worker *worker);

/* owners.c */

/* Empties the port's tx batch into the ring to the stage's owner. */
void wb_hand_over(struct wb_worker *worker, struct wb_stage *stage, unsigned port);
/* Takes over a probe's answer or a mark report. False if there is no room for it. */
bool wb_hand_to_prober(struct wb_worker *worker, struct rte_mbuf *m);
/* Goes on with what other workers have handed over, and returns how many packets that was. */
unsigned wb_worker_take_handed(struct wb_worker *worker);
/* False if another worker has left it something to do. End the sleep either way (handoff.h). */
bool wb_worker_may_sleep(struct wb_worker *worker);
/* Hands over those of the burst's diverted packets whose sequences other workers own. */
void wb_hand_over_diverted(struct wb_worker *worker);
/* For so many workers. */
struct wb_stages *wb_stages_new(unsigned workers);
