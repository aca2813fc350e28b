/*
 * `placement: ordered`: the stage between forwarding and the ports' holding stages that sprays a
 * sequence over every path, repairs its losses, and puts it back in order. docs/ordered.md has the
 * protocol.
 *
 *     NIC --> forward --> sequencer ~~~ paths ~~~> forward --> resequencer --> forward --> NIC
 *                             ^                                     |
 *                             +---------- acknowledgements ---------+
 *
 * Forwarding diverts packets to it untouched, so one that another worker owns is simply forwarded
 * again there. Like forwarding it does no I/O, reads no clock, and neither locks nor allocates.
 */
#pragma once

#include "sequence.h"

/* One worker's; NULL if there is no memory. Its timers call `fire`, to expire or evict. */
struct wb_ordering *wb_ordering_new(struct wb_holding *holding, wb_timer_fn *fire);
/* What it holds is left to go with its pool. */
void wb_ordering_free(struct wb_ordering *ordering);

/* The worker that owns a diverted packet's sequence. */
unsigned wb_order_owner(const struct wb_burst *burst, struct wb_diverted diverted,
			unsigned workers);

/*
 * These two fill the burst's empty tx batches, and may leave packets in `ordering->released`. The
 * first takes the burst's diverted packets, which arrived on `ingress`.
 */
void wb_order_take(struct wb_ordering *ordering, struct wb_burst *burst,
		   struct wb_port_handle *ingress);
/* The sequence's timer has fired, and the burst is at its node and port. */
void wb_order_expire(struct wb_ordering *ordering, struct wb_burst *burst,
		     struct wb_sequence *sequence);
/* Its timer has fired, and its node has no policy left; or has gone, and `counters` is NULL. */
void wb_order_evict(struct wb_ordering *ordering, struct wb_burst *burst,
		    struct wb_sequence *sequence, struct wb_counters *counters);
