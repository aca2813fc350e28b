#include "rollout.h"

#include <waybill/clock.h>
#include <waybill/run_dir.h>

#include "canary.h"
#include "control/deploy/changes.h"
#include "control/deploy/guards.h"
#include "control/fabric/drain_set.h"
#include "status.h"
#include "surveys.h"

#define MOST_SURVEY_TIME (3 * WB_SECOND)

/* Takes the roll over. */
static json_t *result_of(const struct wb_fleet *fleet, json_t *roll)
{
	return roll ? json_pack("{ss so}", "digest", fleet->desired.stable.digest.s, "nodes", roll)
		    : NULL;
}

static json_t *await_result(struct wb_fleet *fleet, struct wb_error *err)
{
	json_t *roll = wb_fleet_await(fleet, err);

	if (!roll)
		wb_fail(err, "%s; the change was made, and `waybill show nodes` tells who has it",
			err->text);
	return result_of(fleet, roll);
}

static struct wb_txn begin_change(struct wb_fleet *fleet)
{
	struct wb_txn txn = wb_txn_begin(fleet->etcd);

	wb_txn_if_unchanged_since(&txn, WB_KEY_FABRIC, fleet->desired.entries.revision);
	wb_txn_if_unchanged_since(&txn, WB_KEY_DRAINS, fleet->desired.entries.revision);
	wb_txn_if_unchanged_since(&txn, WB_KEY_TRIAL, fleet->desired.entries.revision);
	return txn;
}

/* Parses a file as the fleet would run it. Free the configuration either way. */
static bool load(const json_t *source, json_t *drains, struct wb_config *config,
		 struct wb_error *err)
{
	return wb_source_parse(source, config, err) &&
	       (config->is_fabric ||
		wb_fail(err, "this is a node file; give the fleet a fabric file")) &&
	       wb_drain_set_impose(drains, &config->fabric, err);
}

static bool bears_drains(const json_t *source, json_t *drains, struct wb_error *err)
{
	struct wb_config config;
	bool bears = load(source, drains, &config, err);

	wb_config_free(&config);
	return bears;
}

/* Makes it the stable file and ends any trial. Drains may change meanwhile; the file may not. */
static bool publish(struct wb_fleet *fleet, const json_t *source, const json_t *previous,
		    struct wb_digest replaced, struct wb_error *err)
{
	int64_t revision = 0;

	for (uint64_t began = wb_now(); revision == 0 && wb_now() < began + fleet->timeout;) {
		const char *stable;
		struct wb_txn txn;

		if (!wb_desired_read(fleet->etcd, &fleet->desired, err) ||
		    !bears_drains(source, fleet->desired.stable.drains, err))
			return false;
		stable = fleet->desired.stable.digest.s;
		/* It may be this very change, whose answer was lost. */
		if (strcmp(stable, replaced.s) != 0 &&
		    strcmp(stable, wb_source_digest(source).s) != 0)
			return wb_fail(err, "someone else has changed the fleet's file meanwhile; "
					    "look at it, and try again");
		txn = begin_change(fleet);
		wb_txn_if_leased(&txn, WB_KEY_LOCK, fleet->lease);
		wb_txn_put_source(&txn, WB_KEY_FABRIC, source, 0);
		if (previous)
			wb_txn_put_source(&txn, WB_KEY_PREVIOUS, previous, 0);
		else
			wb_txn_delete(&txn, WB_KEY_PREVIOUS);
		wb_txn_delete(&txn, WB_KEY_TRIAL);
		wb_txn_delete(&txn, WB_KEY_CANARIES);
		revision = wb_txn_commit(&txn, err);
		if (revision == 0 && !wb_fleet_backoff(fleet, began, err))
			return false;
	}
	if (revision < 0)
		return wb_fail(err, "%s; `waybill show nodes` tells whether the change was made",
			       err->text);
	return revision > 0 || wb_fail(err, "the fleet's orders keep changing; try again");
}

/* One apply. */
struct attempt {
	json_t *source, *old, *previous;
	bool is_rollback;
	struct wb_digest replaced;
	struct wb_config config;
	struct wb_config old_config; /* all zeros unless the old file is sound */
	json_t *roll;                /* from before */
};

static bool keeps_nodes(const struct attempt *attempt, struct wb_error *err)
{
	const struct wb_config *old = &attempt->old_config;
	struct wb_error ignored;
	bool kept = true;

	for (size_t i = 0; old->is_fabric && kept && i < json_array_size(attempt->roll); i++) {
		const json_t *row = json_array_get(attempt->roll, i);
		const char *node = wb_json_text(row, "node");
		struct wb_id id;

		kept = wb_node_is(row, WB_ABSENT) ||
		       !wb_clos_find(&old->fabric.clos, node, &id, &ignored) ||
		       wb_clos_find(&attempt->config.fabric.clos, node, &id, &ignored) ||
		       wb_fail(err,
			       "the file has no %s, which is running on %s; stop its waybilld "
			       "first",
			       node, wb_json_text(row, "machine"));
	}
	return kept;
}

/*
 * Fails if the new drains leave hosts only paths that the fleet's placers find dead. Nodes that are
 * slow to answer have no say, since a drain may be what they need.
 */
static bool keeps_live_paths(struct wb_fleet *fleet, struct wb_fabric *old, struct wb_fabric *new,
			     struct wb_error *err)
{
	uint64_t timeout = fleet->timeout;
	struct wb_diagnosis found = {0};
	json_t *diagnosis;
	bool kept;

	if (!wb_adds_drains(old, new))
		return true;
	fleet->timeout = WB_MIN(timeout, MOST_SURVEY_TIME);
	diagnosis = wb_fleet_survey(fleet, &old->clos, NULL, NULL, err);
	fleet->timeout = timeout;
	kept = diagnosis && wb_from_json(&wb_diagnosis_schema, diagnosis, &found) &&
	       wb_guard_paths(old, new, &found.findings, err);
	wb_schema_free(&wb_diagnosis_schema, &found);
	json_decref(diagnosis);
	return kept;
}

/* Whether the fleet may go from its stable order to this source with these drains. */
static bool passes_guards(struct wb_fleet *fleet, const json_t *source, json_t *drains,
			  bool is_rollback, struct wb_error *err)
{
	const struct wb_desired_config *stable = &fleet->desired.stable;
	struct wb_config old = {0}, new = {0};
	struct wb_error ignored;
	bool passes = !stable->source || !load(stable->source, stable->drains, &old, &ignored) ||
		      (load(source, drains, &new, err) &&
		       (is_rollback || wb_guard_fabric(&old.fabric, &new.fabric, err)) &&
		       keeps_live_paths(fleet, &old.fabric, &new.fabric, err));

	wb_config_free(&old);
	wb_config_free(&new);
	return passes;
}

static bool prepare(struct wb_fleet *fleet, const struct wb_rollout *rollout,
		    struct attempt *attempt, struct wb_error *err)
{
	const struct wb_desired_config *stable = &fleet->desired.stable;
	struct wb_kvs previous = {0};
	struct wb_error ignored;

	if (wb_etcd_get(fleet->etcd, WB_KEY_PREVIOUS, &previous, err))
		attempt->roll = wb_fleet_status(fleet, err);
	attempt->previous = wb_entry_source(previous.list.at);
	wb_kvs_free(&previous);
	attempt->is_rollback = !rollout->source;
	attempt->source = rollout->source ? rollout->source : attempt->previous;
	attempt->old = json_incref(stable->source);
	attempt->replaced = stable->digest;
	if (attempt->old)
		wb_source_parse(attempt->old, &attempt->old_config, &ignored);
	if (!attempt->roll)
		return false;
	if (!attempt->source)
		return wb_fail(err, "the fleet has no earlier file to go back to");
	if (rollout->replaces &&
	    strncmp(stable->digest.s, rollout->replaces, strlen(rollout->replaces)) != 0)
		return wb_fail(err,
			       "the fleet's file is %.12s, not %.64s; someone has changed it, so "
			       "start from theirs",
			       attempt->old ? stable->digest.s : "missing", rollout->replaces);
	return load(attempt->source, stable->drains, &attempt->config, err) &&
	       keeps_nodes(attempt, err) &&
	       (rollout->force ||
		passes_guards(fleet, attempt->source, stable->drains, attempt->is_rollback, err));
}

static bool rehearse_node(const struct attempt *attempt, const char *node, json_t *choices,
			  json_t *result, struct wb_error *err)
{
	struct wb_deployment before = {0}, after;
	struct wb_error ignored;
	struct wb_deploy_options options = {0};
	struct wb_source old = {0}, new = {0};
	struct wb_changes changes;
	json_t *found;
	bool loaded;

	wb_drain_set_codec.read(json_object_get(choices, "drains"), &options.drains);
	wb_source_codec.read(attempt->source, &new);
	loaded = wb_deployment_load(&after, &new, node, &options, err);
	if (wb_source_codec.read(attempt->old, &old))
		wb_deployment_load(&before, &old, node, &options, &ignored);
	wb_source_free(&old);
	wb_source_free(&new);
	wb_drain_set_free(&options.drains);
	changes = wb_changes(&before, &after);
	found = wb_to_json(&wb_changes_schema, &changes);
	wb_strings_free(&changes.lines);
	json_array_extend(json_object_get(result, "changes"), json_object_get(found, "changes"));
	wb_json_add(result, "change_count", wb_json_number(found, "change_count"));
	wb_json_add(result, "nodes_compared", 1);
	json_decref(found);
	wb_deployment_free(&before);
	wb_deployment_free(&after);
	return loaded;
}

static json_t *rehearse(const struct wb_fleet *fleet, const struct attempt *attempt,
			struct wb_error *err)
{
	json_t *choices = json_pack("{sO}", "drains", fleet->desired.stable.drains), *row;
	json_t *result = result_of(fleet, json_incref(attempt->roll));
	size_t i;

	json_object_update_new(result, json_pack("{s[] si si}", "changes", "change_count", 0,
						 "nodes_compared", 0));
	json_array_foreach(attempt->roll, i, row) {
		if (result && wb_json_number(result, "nodes_compared") < WB_MOST_REHEARSED &&
		    !wb_node_is(row, WB_ABSENT) && !wb_node_is(row, WB_REFUSED) &&
		    !rehearse_node(attempt, wb_json_text(row, "node"), choices, result, err)) {
			json_decref(result);
			result = NULL;
		}
	}
	json_decref(choices);
	return result;
}

/* A node that refused the old file too has no say. */
static const json_t *objector(const json_t *before, const json_t *after)
{
	for (size_t i = 0; i < json_array_size(after); i++) {
		const json_t *row = json_array_get(after, i);

		if (wb_node_is(row, WB_REFUSED) &&
		    !wb_node_is(wb_status_find(before, wb_json_text(row, "node")), WB_REFUSED))
			return row;
	}
	return NULL;
}

/* A fleet's first file, as after etcd was lost, must not put drained links back into use. */
static bool inherit_drains(struct wb_fleet *fleet, const struct attempt *attempt,
			   struct wb_error *err)
{
	json_t *drains = fleet->desired.stable.drains, *row, *name;
	struct wb_txn txn;
	size_t i, at;

	json_array_foreach(attempt->roll, i, row)
		json_array_foreach(json_object_get(row, "drains"), at, name)
			json_object_set_new(drains, json_string_value(name), json_null());
	if (json_object_size(drains) == 0)
		return true;
	if (!bears_drains(attempt->source, drains, err))
		return wb_fail(err, "with the drains that the nodes have, %s", err->text);
	wb_fleet_progress(fleet,
			  "Keeping the drains that the nodes have; `waybill drain` lists them.");
	txn = wb_txn_begin(fleet->etcd);
	wb_txn_put_lines(&txn, WB_KEY_DRAINS, drains, 0);
	return wb_txn_commit(&txn, err) > 0;
}

static json_t *roll_out(struct wb_fleet *fleet, const struct attempt *attempt, struct wb_error *err)
{
	struct wb_digest digest = wb_source_digest(attempt->source);
	bool can_undo = attempt->old_config.is_fabric && strcmp(digest.s, attempt->replaced.s) != 0,
	     undone;
	/* What a rollback undoes is no file to go back to. */
	const json_t *previous = attempt->is_rollback ? NULL
				 : can_undo           ? attempt->old
						      : attempt->previous;
	const json_t *refuser;
	json_t *result;

	if ((!attempt->old && !inherit_drains(fleet, attempt, err)) ||
	    !publish(fleet, attempt->source, previous, attempt->replaced, err))
		return NULL;
	result = await_result(fleet, err);
	refuser = objector(attempt->roll, json_object_get(result, "nodes"));
	if (!refuser || !can_undo)
		return result;
	undone = publish(fleet, attempt->old, attempt->previous, digest, err);
	if (undone)
		json_decref(wb_fleet_await(fleet, err));
	wb_fail(err, "%s refused it: %.600s; %s%s", wb_json_text(refuser, "node"),
		wb_json_text(refuser, "refusal"),
		undone ? "the fleet is back on the file before" : "going back failed too: ",
		undone ? "" : err->text);
	json_decref(result);
	return NULL;
}

enum wb_status wb_fleet_apply(struct wb_fleet *fleet, const struct wb_rollout *rollout,
			      json_t **result, struct wb_error *err)
{
	const char *doing = rollout->canaries ? "trying a file on canaries"
			    : rollout->source ? "applying a file"
					      : "rolling back";
	struct attempt attempt = {0};
	enum wb_status status = WB_BAD;

	*result = NULL;
	if ((rollout->dry_run || wb_fleet_lock(fleet, doing, err)) &&
	    prepare(fleet, rollout, &attempt, err))
		status = rollout->canaries
				 ? wb_canary_trial(fleet, rollout->dry_run ? NULL : attempt.source,
						   &attempt.config.fabric.clos, rollout->canaries,
						   rollout->trial_time, err)
				 : WB_DONE;
	if (status == WB_DONE) {
		*result = rollout->dry_run ? rehearse(fleet, &attempt, err)
					   : roll_out(fleet, &attempt, err);
		status = *result ? WB_DONE : WB_BAD;
	}
	wb_config_free(&attempt.config);
	wb_config_free(&attempt.old_config);
	json_decref(attempt.roll);
	json_decref(attempt.previous);
	json_decref(attempt.old);
	return status;
}

/* The revision, or 0 if another change came first, or -1. */
static int64_t write_drains(struct wb_fleet *fleet, const json_t *names, bool drain,
			    struct wb_error *err)
{
	json_t *drains = fleet->desired.stable.drains;
	const json_t *trial = fleet->desired.trial.source;
	struct wb_config config;
	bool sound = wb_desired_fabric(&fleet->desired, &config, err) &&
		     wb_drain_set_edit(drains, &config.fabric, names, drain, err) &&
		     wb_drain_set_impose(drains, &config.fabric, err) &&
		     (!trial || bears_drains(trial, drains, err));
	struct wb_txn txn;

	wb_config_free(&config);
	if (!sound)
		return -1;
	txn = begin_change(fleet);
	wb_txn_put_lines(&txn, WB_KEY_DRAINS, drains, 0);
	return wb_txn_commit(&txn, err);
}

/* A survey reads the orders again, so this works on copies. */
static bool may_drain(struct wb_fleet *fleet, const json_t *names, struct wb_error *err)
{
	json_t *source = json_incref(fleet->desired.stable.source);
	json_t *drains = json_copy(fleet->desired.stable.drains);
	struct wb_config config;
	bool may = wb_desired_fabric(&fleet->desired, &config, err) &&
		   wb_drain_set_edit(drains, &config.fabric, names, true, err) &&
		   passes_guards(fleet, source, drains, false, err);

	wb_config_free(&config);
	json_decref(drains);
	json_decref(source);
	return may;
}

/* It needs no turn: a link can fail while a file is on trial, and two drains both hold. */
json_t *wb_fleet_drain(struct wb_fleet *fleet, const json_t *names, bool drain, bool force,
		       struct wb_error *err)
{
	uint64_t began = wb_now();
	struct wb_config config = {0};
	int64_t revision = 0;
	json_t *result;

	if (drain && !force && json_array_size(names) && !may_drain(fleet, names, err))
		return NULL;
	while (json_array_size(names) && (revision = write_drains(fleet, names, drain, err)) == 0)
		if (!wb_fleet_backoff(fleet, began, err) ||
		    !wb_desired_read(fleet->etcd, &fleet->desired, err))
			return NULL;
	if (revision < 0)
		return NULL;
	result =
		revision ? await_result(fleet, err) : result_of(fleet, wb_fleet_status(fleet, err));
	if (result && wb_desired_fabric(&fleet->desired, &config, err)) {
		json_object_update_new(
			result, wb_drain_set_list(fleet->desired.stable.drains, &config.fabric));
	} else {
		json_decref(result);
		result = NULL;
	}
	wb_config_free(&config);
	return result;
}
