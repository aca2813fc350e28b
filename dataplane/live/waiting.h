/*
 * Packets that a live port cannot send yet: they are held until its neighbour's address is known,
 * or are on a slow wire. Each worker has its own, at the start of its context, and they outlive
 * table generations.
 */
#pragma once

#include "generation.h"

#define WB_MAX_WAITING 4096 /* packets of one worker, in all */
#define WB_MAX_HELD 256     /* of those, for neighbours */

struct wb_waiting {
	unsigned count, held;
	uint64_t due; /* when there is next something to do */
	uint64_t random;
	bool releasing;
	struct wb_waiter {
		struct rte_mbuf *packet;
		uint64_t link, node; /* their keys */
		uint64_t due;        /* when it arrives, or is given up */
		bool held, asked;
	} at[WB_MAX_WAITING];
};

/* Takes the packet over, unless there is no room. It is `held` if it waits for a neighbour. */
bool wb_waiting_add(struct wb_worker *worker, const struct wb_link *link, struct rte_mbuf *m,
		    uint64_t due, bool held);
/* Sends on, or drops, the packets whose time has come. */
void wb_waiting_release(struct wb_worker *worker, const struct wb_generation *generation);

/* The `hold` of a device whose neighbour has to be asked for. */
wb_hold_fn wb_link_hold;
/* Asks for a port's neighbour by the addresses that its configuration gives for it. */
void wb_link_solicit(struct wb_worker *worker, const struct wb_link *link);
