/* Makes a training job from a collective and its ranks, or from a file of pairs. */
#pragma once

#include "job.h"

struct wb_job_shape {
	enum wb_collective collective;
	/* In order, as "h0,h4-h7"; or "8" for the first 8; or NULL for all that are present. */
	const char *ranks;
	const char *pairs; /* the file of WB_PAIRS */
	uint32_t qps, seed;
};

/* Every flow of the job has a path that is in service. Free the flows either way. */
bool wb_job_make(struct wb_training_job *job, const struct wb_fabric *fabric,
		 const struct wb_job_shape *shape, struct wb_error *err);
