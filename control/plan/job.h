/* A training job's traffic: its flows, each one queue pair, and which of them wait for which. */
#pragma once

#include <waybill/sim.h>

#include "control/fabric/fabric.h"

#define WB_MAX_FLOWS (1u << 22)
#define WB_MAX_QPS 256 /* of one pair */

enum wb_collective {
	WB_RING,
	WB_ALL_TO_ALL,
	WB_TREE,
	WB_PERMUTATION,
	WB_PAIRS, /* from a file; it has no name in the list */
};
extern const char *const wb_collective_names[];

struct wb_job_flow {
	uint32_t src, dst;
	uint32_t ev; /* once it has been planned */
	/*
	 * The flows whose data it passes on, or WB_NO_FLOW. Each of a pair's queue pairs is a
	 * channel, and waits only for flows of its own channel.
	 */
	uint32_t after[2];
};

struct wb_training_job {
	enum wb_collective collective;
	uint32_t ranks;
	WB_LIST(struct wb_job_flow) flows; /* a pair's are next to each other, by channel */
};

static inline const char *wb_training_job_name(const struct wb_training_job *job)
{
	return job->collective == WB_PAIRS ? "pairs" : wb_collective_names[job->collective];
}
