#include "surveys.h"

#include <inttypes.h>

#include <waybill/clock.h>

#include "control/health/checks.h"
#include "control/health/finding.h"
#include "control/health/survey.h"
#include "control/health/verdict.h"
#include "roll.h"

struct inquiry {
	char *question, *answers; /* keys */
	json_t *nodes, *roll;
	struct wb_entries heard;
	json_t *surveys, *silent, *unheard; /* what the answers come to */
};

static bool is_asked(const struct inquiry *inquiry, const json_t *row)
{
	return !inquiry->nodes || json_object_get(inquiry->nodes, wb_json_text(row, "node"));
}

static const struct wb_entry *answer_of(const struct inquiry *inquiry, const json_t *row)
{
	char *key = wb_format("%s%s@%s", inquiry->answers, wb_json_text(row, "node"),
			      wb_json_text(row, "machine"));
	const struct wb_entry *answer = wb_entries_find(&inquiry->heard, key);

	free(key);
	return answer;
}

static bool all_have_answered(const struct inquiry *inquiry)
{
	json_t *row;
	size_t i;

	json_array_foreach(inquiry->roll, i, row)
		if (is_asked(inquiry, row) && !wb_node_is(row, WB_ABSENT) &&
		    !answer_of(inquiry, row))
			return false;
	return true;
}

/* The roll is called again each time, so that a node whose lease ends is no longer waited for. */
static bool await_answers(struct wb_operator *op, struct inquiry *inquiry, struct wb_error *err)
{
	uint64_t began = wb_now();

	do {
		json_decref(inquiry->roll);
		wb_entries_free(&inquiry->heard);
		inquiry->roll = wb_operator_pause(op, began, err) ? wb_roll_call(op, err) : NULL;
		if (!inquiry->roll ||
		    !wb_etcd_read(op->etcd, inquiry->answers, &inquiry->heard, err))
			return false;
	} while (!all_have_answered(inquiry) && wb_now() < began + op->patience);
	return true;
}

static void sort_answers(struct inquiry *inquiry)
{
	json_t *row;
	size_t i;

	json_array_foreach(inquiry->roll, i, row) {
		json_t *survey = wb_entry_json(answer_of(inquiry, row));

		if (json_object_get(survey, "loops") &&
		    json_is_true(json_object_get(row, "forwarding"))) {
			json_array_append(inquiry->surveys, survey);
			json_array_extend(inquiry->silent, json_object_get(survey, "silent"));
		} else if (is_asked(inquiry, row)) {
			json_array_append(inquiry->unheard, json_object_get(row, "node"));
		}
		json_decref(survey);
	}
}

static bool ask(struct wb_operator *op, const struct inquiry *inquiry, json_t *peers,
		struct wb_error *err)
{
	json_t *question = json_pack("{sO* sO*}", "nodes", inquiry->nodes, "peers", peers);
	struct wb_txn txn = wb_txn_begin(op->etcd);

	wb_txn_put_json(&txn, inquiry->question, question, op->lease);
	json_decref(question);
	return wb_txn_commit(&txn, err) > 0;
}

/* What this fails to remove goes with its lease. */
static void clear_away(struct wb_operator *op, const struct inquiry *inquiry)
{
	struct wb_txn txn = wb_txn_begin(op->etcd);
	struct wb_error ignored;

	wb_txn_delete(&txn, inquiry->question);
	wb_txn_delete(&txn, inquiry->answers);
	wb_txn_commit(&txn, &ignored);
}

/* Free the inquiry either way. */
static bool inquire(struct wb_operator *op, struct inquiry *inquiry, json_t *peers,
		    struct wb_error *err)
{
	if (!wb_operator_hold(op, err))
		return false;
	op->surveys++;
	inquiry->question = wb_format(WB_KEY_SURVEYS "%" PRIx64 "-%u", op->lease, op->surveys);
	inquiry->answers = wb_format(WB_KEY_ANSWERS "%" PRIx64 "-%u/", op->lease, op->surveys);
	if (!ask(op, inquiry, peers, err) || !await_answers(op, inquiry, err))
		return false;
	clear_away(op, inquiry);
	inquiry->surveys = json_array();
	inquiry->silent = json_array();
	inquiry->unheard = json_array();
	sort_answers(inquiry);
	return true;
}

static void free_inquiry(struct inquiry *inquiry)
{
	wb_entries_free(&inquiry->heard);
	json_decref(inquiry->roll);
	json_decref(inquiry->surveys);
	json_decref(inquiry->silent);
	json_decref(inquiry->unheard);
	free(inquiry->answers);
	free(inquiry->question);
}

json_t *wb_fleet_survey(struct wb_operator *op, const struct wb_clos *clos, json_t *nodes,
			json_t *peers, struct wb_error *err)
{
	struct inquiry inquiry = {.nodes = nodes};
	struct wb_error failure;
	json_t *result = NULL;

	if (inquire(op, &inquiry, peers, err)) {
		result = wb_surveys_diagnose(inquiry.surveys, clos, &failure);
		if (!result)
			result = json_pack("{ss}", "failure",
					   all_have_answered(&inquiry)
						   ? failure.text
						   : "no placer answered in time; with slow "
						     "probes, raise --wait");
		json_object_set(result, "silent", inquiry.silent);
		json_object_set(result, "unheard", inquiry.unheard);
	}
	free_inquiry(&inquiry);
	return result;
}

/* What a node's report says against it, or its silence does. */
static void check_node(json_t *findings, const struct inquiry *inquiry, const json_t *row,
		       const struct wb_order *standing)
{
	const char *node = wb_json_text(row, "node"), *status = wb_json_text(row, "dataplane"),
		   *digest = wb_json_text(row, "digest");
	json_t *answer = wb_entry_json(answer_of(inquiry, row));

	if (wb_node_is(row, WB_ABSENT))
		wb_finding_explain(
			wb_finding_of_node(findings, "unheard", node, "Node %s is absent", node),
			"its daemon on %s no longer reports to etcd", wb_json_text(row, "machine"));
	else if (!json_is_true(json_object_get(row, "forwarding")))
		wb_find_dataplane_down(findings, node, status[0] ? status : "stopped");
	else if (!json_object_get(answer, "loops"))
		wb_finding_explain(
			wb_finding_of_node(findings, "unheard", node, "Node %s took no part", node),
			"%s",
			answer ? wb_json_text(answer, "error")
			       : "it did not answer in time; with slow probes, raise --wait");
	if (!wb_node_is(row, WB_ABSENT) && !wb_node_is(row, WB_CANARY) &&
	    strcmp(digest, standing->digest.s) != 0)
		wb_finding_explain(wb_find_other_file(findings, node, digest),
				   "the fleet's is %.12s, and the node's state is '%s'",
				   standing->digest.s, wb_json_text(row, "state"));
	json_decref(answer);
}

json_t *wb_fleet_diagnose(struct wb_operator *op, struct wb_error *err)
{
	struct inquiry inquiry = {0};
	struct wb_config config;
	json_t *result = NULL;

	if (wb_orders_fabric(&op->orders, &config, err) && inquire(op, &inquiry, NULL, err)) {
		json_t *findings = json_array();

		for (size_t i = 0; i < json_array_size(inquiry.roll); i++)
			check_node(findings, &inquiry, json_array_get(inquiry.roll, i),
				   &op->orders.standing);
		json_array_insert_new(inquiry.surveys, 0, json_pack("{so}", "findings", findings));
		wb_add_drains(&config.fabric, op->orders.standing.drains);
		result = wb_verdict(inquiry.surveys, &config.fabric, err);
		json_object_set(result, "unheard", inquiry.unheard);
	}
	free_inquiry(&inquiry);
	wb_config_free(&config);
	return result;
}
