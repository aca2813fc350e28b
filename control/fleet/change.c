#include "change.h"

#include <waybill/clock.h>

#include "control/deploy/guards.h"
#include "diagnose.h"

#define MAX_PROBE_TIME (3 * WB_SECOND)

bool wb_change_load(const struct wb_source *source, const struct wb_drain_set *drains,
		    struct wb_config *config, struct wb_error *err)
{
	return wb_source_parse(source, config, err) &&
	       (config->is_fabric ||
		wb_fail(err, "this is a node file; give the fleet a fabric file")) &&
	       wb_drain_set_apply(drains, &config->fabric, err);
}

bool wb_change_is_valid(const struct wb_source *source, const struct wb_drain_set *drains,
			struct wb_error *err)
{
	struct wb_config config;
	bool is_valid = wb_change_load(source, drains, &config, err);

	wb_config_free(&config);
	return is_valid;
}

/*
 * Fails if the new drains leave hosts only paths that the fleet's placers find dead. Nodes that are
 * slow to answer are not waited for, since a drain may be what they need.
 */
static bool keeps_live_paths(struct wb_fleet *fleet, struct wb_fabric *old, struct wb_fabric *new,
			     struct wb_error *err)
{
	const struct wb_query every_node = {0};
	uint64_t timeout = fleet->timeout;
	struct wb_fleet_probes probes;
	bool kept;

	if (!wb_adds_drains(old, new))
		return true;
	fleet->timeout = WB_MIN(timeout, MAX_PROBE_TIME);
	kept = wb_fleet_probe(fleet, old, &every_node, &probes, err) &&
	       wb_guard_paths(old, new, &probes.links.findings, err);
	fleet->timeout = timeout;
	wb_fleet_probes_free(&probes);
	return kept;
}

bool wb_change_passes_guards(struct wb_fleet *fleet, const struct wb_source *source,
			     const struct wb_drain_set *drains, bool is_rollback,
			     struct wb_error *err)
{
	const struct wb_desired_config *stable = &fleet->desired.stable;
	struct wb_config old = {0}, new = {0};
	struct wb_error ignored;
	bool passes = true;

	if (wb_source_is_present(&stable->source) &&
	    wb_change_load(&stable->source, &stable->drains, &old, &ignored))
		passes = wb_change_load(source, drains, &new, err) &&
			 (is_rollback || wb_guard_fabric(&old.fabric, &new.fabric, err)) &&
			 keeps_live_paths(fleet, &old.fabric, &new.fabric, err);
	wb_config_free(&old);
	wb_config_free(&new);
	return passes;
}

struct wb_txn wb_change_begin(struct wb_fleet *fleet)
{
	struct wb_txn txn = wb_txn_begin(fleet->etcd);

	wb_txn_if_unchanged_since(&txn, WB_KEY_FABRIC, fleet->desired.kvs.revision);
	wb_txn_if_unchanged_since(&txn, WB_KEY_DRAINS, fleet->desired.kvs.revision);
	wb_txn_if_unchanged_since(&txn, WB_KEY_TRIAL, fleet->desired.kvs.revision);
	return txn;
}

bool wb_change_await(struct wb_fleet *fleet, struct wb_fleet_status *status, struct wb_error *err)
{
	return wb_fleet_await(fleet, status, err) ||
	       wb_fail(err, "%s; the change was made, and `waybill show nodes` tells who has it",
		       err->text);
}
