/* A live worker's loop. */
#pragma once

#include "live.h"
#include "waiting.h"

struct wb_poller {
	struct wb_waiting waiting; /* first, as waiting.h needs */
	struct wb_live *live;
	struct wb_worker *worker;
	int epoll, bell; /* the bell is an eventfd that ends a sleep */

	const struct wb_generation *generation;
	const struct wb_link *source; /* of the packets in the receiver */
	struct wb_receiver receiver;
	uint64_t received;
	uint64_t active;    /* when a packet last came */
	uint64_t solicited; /* when neighbours were last asked for */
	uint64_t adopted; /* the serial number of the last generation shown to queues and prober */
	uint64_t rang;    /* when it last woke the first worker */
	bool woken;
};

struct wb_poller *wb_poller_new(struct wb_live *live, unsigned index, struct wb_error *err);
void wb_poller_free(struct wb_poller *poller);

/* An lcore's function, given a poller. It returns once `live->stopping` is set and it is woken. */
int wb_poller_run(void *argument);
void wb_poller_wake(const struct wb_poller *poller);
