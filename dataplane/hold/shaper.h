/*
 * A port's egress queues, drained at the port's rate. A packet's priority is the top three bits of
 * its DSCP. Live ports and the simulator share them. Like the core they do no I/O and read no
 * clock, and they belong to one worker.
 *
 *     the burst's queue --> admit --> fair queue --> release --> the burst's queue --> the port
 *                        drop, trim                 mark, pause
 *
 * PFC (IEEE 802.1Qbb) is about where a packet came from: each counts against the shaper of its
 * arrival port until it leaves, and that shaper pauses its neighbour.
 */
#pragma once

#include "dataplane/burst/burst.h"
#include "fair_queue.h"

/* One priority of one port. */
struct wb_class {
	uint32_t bytes;              /* that wait at this port */
	uint32_t held, held_packets; /* that arrived on this port, and wait at any */
	uint64_t paused_since, paused_until;
	uint64_t budget_full_at, charged_until; /* of a NIC's pause budget */
};

struct wb_shaper {
	/* Its owner's. `remind` is called when `due` has come forward. */
	void (*remind)(struct wb_shaper *shaper);
	uint64_t slack; /* how late the owner may be, and the port still catch up */
	uint64_t random;
	uint32_t *buffers_in_use; /* by all the shapers that share a pool; NULL if the pool grows */

	uint64_t due;     /* when wb_shaper_pass() has something to do; UINT64_MAX for never */
	uint64_t free_at; /* when the last frame will have left */
	uint64_t excess;  /* what `free_at` leaves out, in nanoseconds times the rate */
	uint32_t bytes;
	uint32_t shown; /* the bytes that its counters have as its backlog */
	uint32_t xon;
	uint8_t pausing, told; /* that the neighbour should hold back, and has been told to */
	uint64_t tell_again;
	struct wb_class classes[WB_PRIORITIES];
	struct wb_fair_queue queue;
};

static inline struct wb_shaper *wb_shaper_of(const struct wb_node_view *node, unsigned port)
{
	return node->shapers ? node->shapers[port] : NULL;
}

static inline void wb_shaper_wake(struct wb_shaper *shaper, uint64_t due)
{
	if (due < shaper->due) {
		shaper->due = due;
		shaper->remind(shaper);
	}
}

/* Takes in the port's queue of the burst, which must be open, and refills it with what is due. */
void wb_shaper_pass(struct wb_burst *burst, unsigned port);
/* The next packet, whatever the rate and pauses say; or NULL. For a port that loses its queues. */
struct rte_mbuf *wb_shaper_take(struct wb_shaper *shaper, uint64_t now);
/* The bytes that a new packet would wait for. */
uint64_t wb_shaper_backlog(const struct wb_burst *burst, unsigned port);
