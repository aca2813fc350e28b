#include "delay_line.h"

static bool is_due(struct rte_mbuf *m, uint64_t time)
{
	return m && wb_mbuf_fields(m)->deadline.time <= time;
}

void wb_delay_line_add(struct wb_delay_line *line, struct rte_mbuf *m, struct wb_deadline deadline)
{
	struct rte_mbuf *before = is_due(line->tail, deadline.time) ? line->tail : NULL;
	struct rte_mbuf *after = before ? NULL : line->head;

	for (; is_due(after, deadline.time); after = wb_mbuf_fields(after)->next)
		before = after;
	*wb_mbuf_fields(m) = (struct wb_mbuf_fields){after, .deadline = deadline};
	if (before)
		wb_mbuf_fields(before)->next = m;
	else
		line->head = m;
	if (!after)
		line->tail = m;
	line->count++;
}

struct rte_mbuf *wb_delay_line_take(struct wb_delay_line *line, uint64_t time)
{
	struct rte_mbuf *m = line->head;

	if (!is_due(m, time))
		return NULL;
	line->head = wb_mbuf_fields(m)->next;
	if (--line->count == 0)
		line->tail = NULL;
	return m;
}

void wb_delay_line_arm(const struct wb_delay_line *line, struct wb_timers *timers,
		       struct wb_timer *timer)
{
	if (line->head && wb_mbuf_fields(line->head)->deadline.time < wb_timer_due(timer))
		wb_timer_arm(timers, timer, wb_mbuf_fields(line->head)->deadline);
}
