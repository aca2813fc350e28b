/*
 * Traffic may be absent, so health is asked for, by surveys: of the loops, which reach every link,
 * and of the paths to a few other hosts, which end in another placer. A fault counts against the
 * file if it was not there before, and is there twice running.
 */
#include "canary.h"

#include <waybill/clock.h>
#include <waybill/run_dir.h>

#include "status.h"
#include "surveys.h"

#define MOST_PEERS 4

struct trial {
	struct wb_fleet *fleet;
	struct wb_config old;
	json_t *canaries; /* its keys are names */
	bool has_placer, has_switch;
	json_t *peers;
};

static bool add_canary(struct trial *trial, const json_t *roll, const char *name,
		       struct wb_error *err)
{
	const json_t *row = wb_status_find(roll, name);

	if (!row || wb_node_is(row, WB_ABSENT))
		return wb_fail(err,
			       "%.64s does not report to the fleet; `waybill show nodes` lists "
			       "those that do",
			       name);
	if (!json_is_true(json_object_get(row, "forwarding")))
		return wb_fail(
			err,
			"%s is not forwarding, so it has no paths to judge; choose another canary",
			name);
	json_object_set_new(trial->canaries, name, json_null());
	trial->has_switch |= name[0] == 'p';
	trial->has_placer |= name[0] != 'p';
	return true;
}

static bool choose_canaries(struct trial *trial, const json_t *roll, const char *list,
			    struct wb_error *err)
{
	char *copy = wb_format("%s", list), *rest = NULL;
	bool known = true;

	for (char *word = strtok_r(copy, ", ", &rest); known && word;
	     word = strtok_r(NULL, ", ", &rest)) {
		uint32_t first = 1, last = 0;

		if (word[0] == 'h')
			known = wb_clos_find_hosts(&trial->old.fabric.clos, word, &first, &last,
						   err);
		else
			known = add_canary(trial, roll, strcmp(word, "lab") == 0 ? WB_LAB : word,
					   err);
		for (uint32_t host = first; known && host <= last; host++)
			known = add_canary(trial, roll, wb_id_text(wb_host(host)).s, err);
	}
	free(copy);
	return known && (json_object_size(trial->canaries) ||
			 wb_fail(err, "--canary names no node; write it as in h0,h4-h7"));
}

/* Spread over the hosts that forward, so that some are near and some far. */
static json_t *choose_peers(const json_t *roll, const struct wb_clos *clos)
{
	json_t *hosts = json_array(), *peers = json_array(), *row;
	size_t i, count;

	json_array_foreach(roll, i, row) {
		const char *node = wb_json_text(row, "node");

		if (!json_is_true(json_object_get(row, "forwarding")))
			continue;
		if (node[0] == 'h')
			json_array_append_new(hosts, json_string(node));
		for (uint32_t host = 0;
		     strcmp(node, WB_LAB) == 0 && host < wb_clos_count(clos, WB_HOST); host++)
			json_array_append_new(hosts, json_string(wb_id_text(wb_host(host)).s));
	}
	count = WB_MIN(json_array_size(hosts), MOST_PEERS);
	for (i = 0; i < count; i++)
		json_array_append(peers, json_array_get(hosts, i * (json_array_size(hosts) - 1) /
								       WB_MAX(count - 1, 1)));
	json_decref(hosts);
	return peers;
}

/*
 * Faults in words, as an object's keys; one whose value is true means that nothing could be seen. A
 * switch's paths are those of all the placers.
 */
static json_t *find_faults(const struct trial *trial, const struct wb_clos *clos,
			   struct wb_error *err)
{
	json_t *result = wb_fleet_survey(
		trial->fleet, clos, trial->has_switch ? NULL : trial->canaries, trial->peers, err);
	json_t *faults = result ? json_object() : NULL, *item, *link;
	size_t i, at;

	json_array_foreach(json_object_get(result, "findings"), i, item) {
		json_array_foreach(json_object_get(item, "links"), at, link) {
			char *text = wb_format("link %s is %s", json_string_value(link),
					       wb_json_text(item, "fault"));

			json_object_set_new(faults, text, json_null());
			free(text);
		}
	}
	json_array_foreach(json_object_get(result, "silent"), i, item)
		json_object_set_new(faults, json_string_value(item), json_null());
	json_array_foreach(json_object_get(result, "unheard"), i, item) {
		char *text = wb_format("%s no longer tells of its paths", json_string_value(item));

		json_object_set_new(faults, text, json_null());
		free(text);
	}
	if (json_object_get(result, "failure"))
		json_object_set_new(faults, wb_json_text(result, "failure"), json_true());
	json_decref(result);
	return faults;
}

static bool can_see(json_t *faults, struct wb_error *err)
{
	const char *fault;
	json_t *value;

	json_object_foreach(faults, fault, value)
		if (json_is_true(value))
			return wb_fail(err, "%s", fault);
	return faults != NULL;
}

static bool begin(const struct trial *trial, const json_t *source, struct wb_error *err)
{
	struct wb_txn txn = wb_txn_begin(trial->fleet->etcd);

	wb_txn_put_source(&txn, WB_KEY_TRIAL, source, trial->fleet->lease);
	wb_txn_put_lines(&txn, WB_KEY_CANARIES, trial->canaries, trial->fleet->lease);
	return wb_txn_commit(&txn, err) > 0;
}

static void call_off(struct wb_fleet *fleet)
{
	struct wb_txn txn = wb_txn_begin(fleet->etcd);
	struct wb_error ignored;

	/* If the turn has passed, the trial has gone with it, and any there now is another's. */
	wb_txn_if_leased(&txn, WB_KEY_LOCK, fleet->lease);
	wb_txn_delete(&txn, WB_KEY_TRIAL);
	wb_txn_delete(&txn, WB_KEY_CANARIES);
	if (wb_txn_commit(&txn, &ignored) > 0)
		json_decref(wb_fleet_await(fleet, &ignored));
}

static bool canaries_run_it(const struct trial *trial, struct wb_error *err)
{
	json_t *roll = wb_fleet_await(trial->fleet, err), *value;
	bool all = roll != NULL;
	const char *name;

	json_object_foreach(trial->canaries, name, value) {
		const json_t *row = wb_status_find(roll, name);

		if (all && wb_node_is(row, WB_REFUSED))
			all = wb_fail(err, "%s refused it: %s", name, wb_json_text(row, "refusal"));
		else if (all && !wb_node_is(row, WB_CANARY))
			all = wb_fail(err, "%s is %s", name,
				      row ? wb_json_text(row, "state") : WB_ABSENT);
	}
	json_decref(roll);
	return all;
}

/* Leaves in `faults` only the new ones, and fails if any of those is among the `suspects`. */
static bool judge(json_t *faults, const json_t *known, const json_t *suspects, struct wb_error *err)
{
	const char *fault, *first = NULL;
	size_t lasting = 0;
	json_t *value;
	void *next;

	json_object_foreach_safe(faults, next, fault, value) {
		if (json_object_get(known, fault))
			json_object_del(faults, fault);
		else if (json_object_get(suspects, fault) && !lasting++)
			first = fault;
	}
	return !first ||
	       wb_fail(err, lasting > 1 ? "%s, among %zu new faults" : "%s", first, lasting);
}

static bool stay_healthy(const struct trial *trial, const struct wb_clos *clos, const json_t *known,
			 uint64_t time, struct wb_error *err)
{
	uint64_t began = wb_now();
	json_t *suspects = NULL;
	bool healthy, is_over;

	do {
		json_t *faults = canaries_run_it(trial, err) ? find_faults(trial, clos, err) : NULL;

		healthy = faults && judge(faults, known, suspects, err);
		/* A last look that raises a doubt gets one more. */
		is_over = wb_now() >= began + time &&
			  (json_object_size(faults) == 0 || json_object_size(suspects) > 0);
		json_decref(suspects);
		suspects = faults;
	} while (healthy && !is_over && (healthy = wb_fleet_backoff(trial->fleet, began, err)));
	json_decref(suspects);
	return healthy && canaries_run_it(trial, err);
}

enum wb_status wb_canary_trial(struct wb_fleet *fleet, const json_t *source,
			       const struct wb_clos *clos, const char *list, uint64_t time,
			       struct wb_error *err)
{
	struct trial trial = {fleet, .canaries = json_object()};
	json_t *roll = wb_fleet_status(fleet, err), *known = NULL;
	bool chosen = roll && wb_desired_fabric(&fleet->desired, &trial.old, err) &&
		      choose_canaries(&trial, roll, list, err);
	enum wb_status status = chosen && !source ? WB_DONE : WB_BAD;

	if (chosen && source) {
		trial.peers = choose_peers(roll, &trial.old.fabric.clos);
		known = find_faults(&trial, &trial.old.fabric.clos, err);
	}
	if (can_see(known, err) && begin(&trial, source, err)) {
		wb_fleet_progress(fleet, "Trying it on %s for %g s.", list,
				  (double)time / WB_SECOND);
		/* Loops are numbered by the file that their placer runs. */
		status = stay_healthy(&trial, trial.has_placer ? clos : &trial.old.fabric.clos,
				      known, time, err)
				 ? WB_DONE
				 : WB_NO;
	}
	if (status == WB_NO) {
		wb_fail(err,
			"the trial failed: %s; the canaries go back, and no other node has changed",
			err->text);
		call_off(fleet);
	}
	json_decref(known);
	json_decref(roll);
	json_decref(trial.peers);
	json_decref(trial.canaries);
	wb_config_free(&trial.old);
	return status;
}
