/*
 * From what placers' loops met, to the links at fault.
 *
 * A host's loops form a tree: each goes one link further than its parent, and comes back the same
 * way. So what a loop suffers and its parent does not is the fault of that one link.
 */
#pragma once

#include <jansson.h>

#include <waybill/memory.h>

#include "control/fabric/clos.h"

/* What one loop's probes came to. A host's loops are numbered as in wb_clos_loop(). */
struct wb_loop_result {
	uint32_t sent, answered, corrupted;
	uint64_t rtt; /* the least, in nanoseconds */
	bool has_small_mtu;
	uint32_t mtu; /* if so; 0 while it is still being measured */
};

/* From a path of a dataplane's report. */
struct wb_loop_result wb_loop_result_of(const json_t *path);

struct wb_witness {
	uint32_t host;
	struct wb_loop_result *loops; /* wb_clos_loops() of them */
};

/* What the two ends of a link counted meanwhile, over both directions. */
struct wb_link_counts {
	bool known, no_carrier;
	uint64_t sent, received;
};

struct wb_evidence {
	const struct wb_clos *clos;
	WB_LIST(struct wb_witness) witnesses;
	struct wb_link_counts (*counts)(void *context, struct wb_id lower, struct wb_id upper);
	void *context;
};

/*
 * {"bad_links": [every link named below], "bad_switches": [...], "links_tested": N, "links": N,
 *  "findings": [finding.h]}
 *
 * A fault is dead, lossy, slow, corrupting or small_mtu. The last has "mtu", the size that passes.
 */
json_t *wb_diagnose(const struct wb_evidence *evidence);
