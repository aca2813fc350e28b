/* Gives each flow of a job its EV, so that the busiest link has as few flows as can be. */
#pragma once

#include "job.h"
#include "loads.h"

/* No flow gets a path that is drained. */
void wb_plan(const struct wb_fabric *fabric, struct wb_training_job *job, uint32_t seed);

struct wb_plan_loads {
	struct wb_loads planned; /* the busiest link, by the flows' EVs */
	struct wb_loads bound;   /* what no plan can go below */
	struct wb_loads hashed;  /* the busiest link, if each flow draws a usable path at random */
};

struct wb_plan_loads wb_plan_loads(const struct wb_fabric *fabric,
				   const struct wb_training_job *job, uint32_t seed);
