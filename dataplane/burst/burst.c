#include "burst.h"

#include "dataplane/base/pages.h"

struct wb_burst *wb_burst_new(struct rte_mbuf *(*make)(void *, const struct rte_mbuf *),
			      void *context)
{
	struct wb_burst *burst = wb_pages_sparse(sizeof(*burst));

	if (burst) {
		burst->make = make;
		burst->context = context;
	}
	return burst;
}

void wb_tx_batch_open(struct wb_burst *burst, struct wb_tx_batch *batch)
{
	uint16_t port = (uint16_t)(batch - wb_tx_batch_of(burst, 0));

	batch->egress = wb_egress_read(&burst->node.table->egress[port]);
	/* No frame is this short, so the slow path gets them all, and it knows other ways. */
	if (WB_READ(burst->node.table->ingress[port].down))
		batch->egress.max_frame = 1;
	burst->ports[burst->port_count++] = port;
}
