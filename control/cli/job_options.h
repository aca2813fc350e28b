/* The flags by which `plan` and `sim` are told of a job. */
#pragma once

#include "control/args/verb.h"
#include "control/plan/job_builder.h"

/* clang-format off */
#define WB_JOB_OPTIONS \
	{"collective", "KIND", "ring, all-to-all, tree or permutation"}, \
	{"pairs", "FILE", "in its place, a file with a source and a destination on each line"}, \
	{"ranks", "LIST", "only these hosts, in this order, as in h0,h4-h7; or the first N"}, \
	{"qps", "N", "queue pairs for each pair of hosts (1)"}, \
	{"seed", "N", "of the permutation, and of all else that is random (1)"}
/* clang-format on */

/* Free the job's flows either way. */
bool wb_option_job(struct wb_call *call, const struct wb_fabric *fabric,
		   struct wb_training_job *job, uint32_t *seed);
