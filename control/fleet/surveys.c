#include "surveys.h"

#include "control/health/checks.h"
#include "control/health/finding.h"
#include "control/health/survey.h"
#include "control/health/verdict.h"
#include "inquiry.h"

struct surveys {
	struct wb_inquiry inquiry;
	json_t *found, *silent, *unheard; /* what the answers come to */
};

/* Free the surveys either way. */
static bool collect(struct wb_operator *op, struct surveys *surveys, json_t *peers,
		    struct wb_error *err)
{
	json_t *row;
	size_t i;

	if (!wb_inquire(op, &surveys->inquiry, json_pack("{sO*}", "peers", peers), err))
		return false;
	surveys->found = json_array();
	surveys->silent = json_array();
	surveys->unheard = json_array();
	json_array_foreach(surveys->inquiry.roll, i, row) {
		json_t *survey = wb_inquiry_answer(&surveys->inquiry, row);

		if (json_object_get(survey, "loops") &&
		    json_is_true(json_object_get(row, "forwarding"))) {
			json_array_append(surveys->found, survey);
			json_array_extend(surveys->silent, json_object_get(survey, "silent"));
		} else if (wb_inquiry_asked(&surveys->inquiry, row)) {
			json_array_append(surveys->unheard, json_object_get(row, "node"));
		}
		json_decref(survey);
	}
	return true;
}

static void free_surveys(struct surveys *surveys)
{
	wb_inquiry_free(&surveys->inquiry);
	json_decref(surveys->found);
	json_decref(surveys->silent);
	json_decref(surveys->unheard);
}

json_t *wb_fleet_survey(struct wb_operator *op, const struct wb_clos *clos, json_t *nodes,
			json_t *peers, struct wb_error *err)
{
	struct surveys surveys = {{nodes}};
	struct wb_error failure;
	json_t *result = NULL;

	if (collect(op, &surveys, peers, err)) {
		result = wb_surveys_diagnose(surveys.found, clos, &failure);
		if (!result)
			result = json_pack("{ss}", "failure",
					   wb_inquiry_is_complete(&surveys.inquiry)
						   ? failure.text
						   : "no placer answered in time; with slow "
						     "probes, raise --wait");
		json_object_set(result, "silent", surveys.silent);
		json_object_set(result, "unheard", surveys.unheard);
	}
	free_surveys(&surveys);
	return result;
}

/* What a node's report says against it, or its silence does. */
static void check_node(json_t *findings, const struct wb_inquiry *inquiry, const json_t *row,
		       const struct wb_order *standing)
{
	const char *node = wb_json_text(row, "node"), *status = wb_json_text(row, "dataplane"),
		   *digest = wb_json_text(row, "digest");
	json_t *answer = wb_inquiry_answer(inquiry, row);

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
	struct surveys surveys = {0};
	struct wb_config config;
	json_t *result = NULL;

	if (wb_orders_fabric(&op->orders, &config, err) && collect(op, &surveys, NULL, err)) {
		json_t *findings = json_array();

		for (size_t i = 0; i < json_array_size(surveys.inquiry.roll); i++)
			check_node(findings, &surveys.inquiry,
				   json_array_get(surveys.inquiry.roll, i), &op->orders.standing);
		json_array_insert_new(surveys.found, 0, json_pack("{so}", "findings", findings));
		wb_add_drains(&config.fabric, op->orders.standing.drains);
		result = wb_verdict(surveys.found, &config.fabric, err);
		json_object_set(result, "unheard", surveys.unheard);
	}
	free_surveys(&surveys);
	wb_config_free(&config);
	return result;
}
