/*
 * Changes to a whole fleet. Each is written only if the orders are still as they were read, and
 * returns once the nodes have dealt with it. A result has the "digest" that now stands and the
 * "nodes" (status.h).
 */
#pragma once

#include "client.h"

struct wb_rollout {
	json_t *source;       /* NULL for the file before the last change */
	const char *replaces; /* how the stable file's digest must start, or NULL */
	const char *canaries; /* as for wb_canary_trial(), or NULL */
	uint64_t trial_time;
	bool force;   /* skip the guards (daemon/guards.h) */
	bool dry_run; /* the result then has "changes" (daemon/changes.h) of the first nodes */
};

#define WB_MOST_REHEARSED 16

/*
 * If a node refuses the file, the fleet goes back to the one before. WB_NO is a failed trial. There
 * is a result only with WB_DONE.
 */
enum wb_status wb_fleet_apply(struct wb_fleet *fleet, const struct wb_rollout *rollout,
			      json_t **result, struct wb_error *err);
/* The result has the lists of wb_drain_set_list() too. With no names, it changes nothing. */
json_t *wb_fleet_drain(struct wb_fleet *fleet, const json_t *names, bool drain, bool force,
		       struct wb_error *err);
