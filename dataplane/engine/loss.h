/* Tells the drops that are somebody's traffic from those of probes and of a LAN's chatter. */
#pragma once

#include <waybill/state.h>

#include "node.h"

/*
 * If the packet is traffic, counts it as lost and leaves a sample in `losses`. `m` is NULL
 * for one that was never read.
 */
void wb_note_loss(struct wb_loss *losses, const struct wb_burst *burst, struct wb_arrival at,
		  const struct rte_mbuf *m, enum wb_drop reason);
