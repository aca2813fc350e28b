/* The sequences as the control plane sees them. Any thread may ask while their workers run. */
#pragma once

#include <waybill/peers.h>

#include "sequence.h"

/* The name of the node whose name has this hash, or NULL if it has gone. */
typedef const char *wb_node_namer(void *context, uint64_t node);

/* Fills a zeroed list, from each of `count` workers' sequences. */
void wb_list_peers(struct wb_ordering *const *orderings, unsigned count, uint64_t now,
		   wb_node_namer *name, void *context, struct wb_peers *list);
