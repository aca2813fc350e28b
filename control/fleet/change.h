/*
 * The steps that applying a file and draining share. A change is checked against the desired state
 * as last read, written by compare-and-swap, and then awaited on the nodes.
 */
#pragma once

#include "status.h"

/* Parses a file and imposes the drains, as the nodes would. Free the configuration either way. */
bool wb_change_load(const struct wb_source *source, const struct wb_drain_set *drains,
		    struct wb_config *config, struct wb_error *err);
/* Only whether that would succeed. */
bool wb_change_is_valid(const struct wb_source *source, const struct wb_drain_set *drains,
			struct wb_error *err);
/*
 * Whether the guards (deploy/guards.h) let the fleet go from its stable configuration to this one.
 * It may query the nodes, and so read the desired state again; the arguments may be part of that.
 */
bool wb_change_passes_guards(struct wb_fleet *fleet, const struct wb_source *source,
			     const struct wb_drain_set *drains, bool is_rollback,
			     struct wb_error *err);

/* A transaction that holds only if the file, the drains and the trial are as last read. */
struct wb_txn wb_change_begin(struct wb_fleet *fleet);
/* As wb_fleet_await(), with an error that says that the change stands. */
bool wb_change_await(struct wb_fleet *fleet, struct wb_fleet_status *status, struct wb_error *err);
