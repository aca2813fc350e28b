/* A sequence's packets that wait for its window, or for the far placer's answer to a hello. */
#pragma once

#include "sequence.h"

/* Zeroed, it is empty. */
struct wb_backlog {
	struct rte_mbuf *head, *tail;
	uint32_t count, bytes;
};

/*
 * Takes the packet, or drops it if there is no room. If the wait `is_congestion`, the packet counts
 * in the PFC account of its arrival port, and behind a long backlog it gets an ECN mark.
 */
void wb_backlog_add(struct wb_backlog *backlog, struct wb_ordering *ordering,
		    struct wb_burst *burst, struct rte_mbuf *m, bool is_congestion);
/* The first packet, which still counts as queued. There must be one. */
struct rte_mbuf *wb_backlog_take(struct wb_backlog *backlog, struct wb_ordering *ordering,
				 struct wb_burst *burst);
/* Takes all its packets out of their PFC account. */
void wb_backlog_stop_pausing(struct wb_backlog *backlog, struct wb_ordering *ordering,
			     struct wb_burst *burst);
