/*
 * `waybill capture`. Workers copy the chosen packets into a ring, and a thread of its own writes
 * them to the client as pcapng. A client that is too slow loses copies, never packets, and is
 * told how many (waybill/capture_end.h).
 */
#pragma once

#include <waybill/channel.h>
#include <waybill/requests.h>

#include "live.h"

/* Answers the request. If it starts a capture, it takes the channel over. */
void wb_monitor_start(struct wb_live *live, const struct wb_capture_filter *filter,
		      struct wb_channel *channel);
/* Clears away a capture that has ended, or with `now`, ends it. */
void wb_monitor_finish(struct wb_live *live, bool now);

wb_observe_fn wb_monitor_observe;

static inline void wb_monitor_attach(struct wb_worker *worker, struct wb_monitor *monitor)
{
	worker->observe = monitor ? wb_monitor_observe : NULL;
	worker->observer = monitor;
}
