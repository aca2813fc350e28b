#include "events.h"

struct wb_event {
	struct wb_timer timer;
	struct wb_events *events;
	wb_event_fn *happen;
	void *subject;
	struct rte_mbuf *packet;
	struct wb_event *next_spare;
};

static void fire(struct wb_timer *timer, struct wb_worker *worker)
{
	struct wb_event *event = (struct wb_event *)timer;

	event->next_spare = event->events->spare;
	event->events->spare = event;
	event->happen(event->subject, event->packet);
}

void wb_events_add(struct wb_events *events, uint64_t time, wb_event_fn *happen, void *subject,
		   struct rte_mbuf *packet)
{
	struct wb_event *event = events->spare;

	if (event)
		events->spare = event->next_spare;
	else
		event = *WB_APPEND(events->all) = wb_alloc(1, sizeof(*event));
	*event = (struct wb_event){{fire}, events, happen, subject, packet};
	wb_timer_arm_by(&events->burst->timers, &event->timer, WB_MAX(time, events->burst->now));
}

void wb_events_free(struct wb_events *events)
{
	WB_EACH(event, events->all)
		free(*event);
	free(events->all.at);
}
