/* One case of the benchmark: a node, and the packets that are put through it. */
#pragma once

#include <rte_rcu_qsbr.h>

#include "dataplane/offline/job.h"

struct wb_workload {
	const char *name;
	struct wb_node *node;
	struct wb_flows *own_flows;
	struct wb_table *table; /* read under RCU; these two may be another workload's */
	struct wb_flows *flows;
	struct rte_rcu_qsbr *rcu;
	wb_forward_fn *forward;
	bool is_floor;

	struct rte_mempool *pool;
	struct rte_mbuf **packets; /* a whole number of bursts, which is one pass */
	unsigned count;
	unsigned frame; /* bytes, as the node receives them */

	/* Packets take these in turn. There are outer addresses unless the case is placement. */
	struct wb_addresses {
		union wb_ip *at;
		size_t count;
	} outer, inner;
	union wb_ip source;
	uint32_t pairs; /* distinct queue pairs */
	uint32_t first_qp;
	uint64_t round; /* packets to time at once */
	uint64_t made;  /* packets so far */
	uint64_t forwarded;
};

wb_forward_fn wb_floor_avx2, wb_floor_sse4, wb_floor_portable;

/* Port 0 receives, and the other two take turns. */
static inline unsigned wb_floor_port(size_t packet)
{
	return 1 + packet % 2;
}

/* Close it either way. */
bool wb_workload_open(struct wb_workload *workload, struct wb_job *job, const json_t *request,
		      const struct wb_variant *variant);
void wb_workload_close(struct wb_workload *workload);

/* Restores the packets' headers, as those of the next packets in the case's endless sequence. */
void wb_workload_restore(struct wb_workload *workload);
/* Forwards them all, and returns the TSC cycles that this took. */
uint64_t wb_workload_pass(struct wb_workload *workload, struct wb_burst *burst);
/* Checks that a pass sends every packet where the slow path does, with the same bytes. */
bool wb_workload_verify(struct wb_workload *workload, struct wb_burst *burst, struct wb_error *err);
