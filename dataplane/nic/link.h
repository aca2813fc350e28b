/* All that the NICs need of whatever runs them: a clock, timers, buffers and a cable. */
#pragma once

#include <stdint.h>

struct rte_mbuf;

typedef void wb_nic_timer_fn(void *subject, struct rte_mbuf *unused);

struct wb_nic_link {
	void *context;
	const uint64_t *now; /* in nanoseconds */
	uint64_t start;      /* when the job begins */
	uint64_t delay;      /* of the longest hop, for the first retransmission timeout */
	uint64_t seed;       /* of UDP source ports */

	/* Calls `expire` at that time, or soon if it has passed; never from within this call. */
	void (*set_timer)(void *context, uint64_t time, wb_nic_timer_fn *expire, void *subject);
	/* An empty mbuf with room for headers, or NULL. */
	struct rte_mbuf *(*allocate)(void *context);
	/* These take the packet over. The first is called from a timer, the second on receiving. */
	void (*send)(void *context, void *port, struct rte_mbuf *m);
	void (*reply)(void *context, void *port, struct rte_mbuf *m);
};
