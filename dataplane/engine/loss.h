/* Tells the drops that are somebody's traffic from those of probes and of a LAN's chatter. */
#pragma once

#include "worker.h"

/*
 * If the packet is traffic, counts it as lost and leaves a sample in `worker->losses`. `m` is NULL
 * for one that was never read.
 */
void wb_note_loss(const struct wb_worker *worker, struct wb_arrival at, const struct rte_mbuf *m,
		  enum wb_drop reason);
