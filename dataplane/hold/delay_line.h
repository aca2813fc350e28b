/*
 * Packets that each wait until a deadline, earliest first: on a slow link, on a simulated cable, or
 * for a neighbour. They are linked through their mbufs, and one timer serves them all.
 */
#pragma once

#include "dataplane/burst/mbuf_fields.h"

/* Zeroed, it is empty. */
struct wb_delay_line {
	struct rte_mbuf *head, *tail;
	uint32_t count;
};

/* It takes constant time, unless the packet overtakes others. */
void wb_delay_line_add(struct wb_delay_line *line, struct rte_mbuf *m, struct wb_deadline deadline);
/* The first packet, if it is due by that time; or else NULL. */
struct rte_mbuf *wb_delay_line_take(struct wb_delay_line *line, uint64_t time);
/* Arms the timer for the first packet, if there is one. */
void wb_delay_line_arm(const struct wb_delay_line *line, struct wb_timers *timers,
		       struct wb_timer *timer);
