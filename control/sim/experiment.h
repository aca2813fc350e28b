/* What `waybill sim` does: one training job, simulated under one placement or under several. */
#pragma once

#include "scenario.h"

struct wb_flow_time {
	struct wb_text src, dst;
	WB_OPTIONAL(double) time_us; /* absent if it never finished */
	bool alongside; /* its source is one of those that use `qp` whatever the strategy */
};

struct wb_time_spread {
	double min, median, p99, max;
};

struct wb_sim_run {
	const char *placement;
	WB_OPTIONAL(double) completion_us; /* absent unless every flow finished */
	double ideal_us;
	double efficiency;      /* ideal over actual time, or 0 */
	double mean_efficiency; /* the same for each flow, averaged */
	uint64_t unfinished;
	WB_OPTIONAL(struct wb_time_spread) flow_us; /* of the flows that finished */
	WB_LIST(struct wb_flow_time) flows;
	struct wb_sim_counts counts;
};

struct wb_experiment {
	/* The caller sets these. */
	const struct wb_fabric *fabric;
	struct wb_training_job job;
	uint64_t size;  /* of each flow's payload */
	uint64_t delay; /* of each link, in nanoseconds */
	uint32_t seed;
	struct wb_scenario_options options;
	bool verbose;

	WB_LIST(struct wb_sim_run) runs;
};

/* Each of these adds to `runs`. The second runs every strategy that is worth comparing. */
bool wb_experiment_run(struct wb_experiment *experiment, wb_strategy strategy,
		       struct wb_error *err);
bool wb_experiment_compare(struct wb_experiment *experiment, struct wb_error *err);
/* Frees the job and the options too. */
void wb_experiment_free(struct wb_experiment *experiment);

/* For qsort(), of doubles or of structs that start with one. */
int wb_compare_doubles(const void *a, const void *b);
