/* How a job's flows are cut into steps, and the least time that they could take. */
#pragma once

#include <waybill/sim.h>

#include "control/plan/job.h"

struct wb_schedule wb_schedule_for(const struct wb_fabric *fabric,
				   const struct wb_training_job *job, uint64_t size,
				   uint64_t delay);

/*
 * In nanoseconds, on the fabric with nothing drained or cut. It is the longest of: the job's
 * critical path with every flow at a link's speed; and what must enter or leave any host, leaf or
 * pod, over all its links. No placement can beat it.
 */
double wb_ideal_time(const struct wb_fabric *fabric, const struct wb_training_job *job,
		     const struct wb_schedule *schedule);
