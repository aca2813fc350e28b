/* A canary trial: runs a file on a few nodes, and judges it by the health of their paths. */
#pragma once

#include "status.h"

struct wb_trial_options {
	const char *canaries; /* as in "h0,h4-h7,p0-leaf0" */
	uint64_t duration;
};

/* Checks that the canaries could take part in a trial, and changes nothing. */
bool wb_canary_check(struct wb_fleet *fleet, const char *canaries, struct wb_error *err);

/*
 * The caller must hold the lock. `fabric` is the source, parsed. With WB_DONE the canaries still
 * run it, and the caller ends the trial by publishing it. Otherwise `err` says why: WB_NO if the
 * trial failed and they have been rolled back, and WB_BAD if it could not begin.
 */
enum wb_status wb_canary_trial(struct wb_fleet *fleet, const struct wb_trial_options *options,
			       const struct wb_source *source, const struct wb_fabric *fabric,
			       struct wb_error *err);
