#include "surveys.h"

#include "control/health/checks.h"
#include "control/health/finding.h"
#include "control/health/survey.h"
#include "control/health/verdict.h"
#include "query.h"

struct surveys {
	struct wb_query query;
	json_t *found, *silent, *unheard; /* what the answers come to */
};

/* Free the surveys either way. */
static bool collect(struct wb_fleet *fleet, struct surveys *surveys, json_t *peers,
		    struct wb_error *err)
{
	json_t *row;
	size_t i;

	if (!wb_query_run(fleet, &surveys->query, json_pack("{sO*}", "peers", peers), err))
		return false;
	surveys->found = json_array();
	surveys->silent = json_array();
	surveys->unheard = json_array();
	json_array_foreach(surveys->query.roll, i, row) {
		json_t *survey = wb_query_answer(&surveys->query, row);

		if (json_object_get(survey, "loops") &&
		    json_is_true(json_object_get(row, "forwarding"))) {
			json_array_append(surveys->found, survey);
			json_array_extend(surveys->silent, json_object_get(survey, "silent"));
		} else if (wb_query_asked(&surveys->query, row)) {
			json_array_append(surveys->unheard, json_object_get(row, "node"));
		}
		json_decref(survey);
	}
	return true;
}

static void free_surveys(struct surveys *surveys)
{
	wb_query_free(&surveys->query);
	json_decref(surveys->found);
	json_decref(surveys->silent);
	json_decref(surveys->unheard);
}

json_t *wb_fleet_survey(struct wb_fleet *fleet, const struct wb_clos *clos, json_t *nodes,
			json_t *peers, struct wb_error *err)
{
	struct surveys surveys = {{nodes}};
	struct wb_error failure;
	json_t *result = NULL;

	if (collect(fleet, &surveys, peers, err)) {
		result = wb_surveys_diagnose(surveys.found, clos, &failure);
		if (!result)
			result = json_pack("{ss}", "failure",
					   wb_query_is_complete(&surveys.query)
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
static void check_node(json_t *findings, const struct wb_query *query, const json_t *row,
		       const struct wb_desired_config *stable)
{
	const char *node = wb_json_text(row, "node"), *status = wb_json_text(row, "dataplane"),
		   *digest = wb_json_text(row, "digest");
	json_t *answer = wb_query_answer(query, row);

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
	    strcmp(digest, stable->digest.s) != 0)
		wb_finding_explain(wb_find_other_file(findings, node, digest),
				   "the fleet's is %.12s, and the node's state is '%s'",
				   stable->digest.s, wb_json_text(row, "state"));
	json_decref(answer);
}

json_t *wb_fleet_diagnose(struct wb_fleet *fleet, struct wb_error *err)
{
	struct surveys surveys = {0};
	struct wb_config config;
	json_t *result = NULL;

	if (wb_desired_fabric(&fleet->desired, &config, err) &&
	    collect(fleet, &surveys, NULL, err)) {
		json_t *findings = json_array();

		for (size_t i = 0; i < json_array_size(surveys.query.roll); i++)
			check_node(findings, &surveys.query, json_array_get(surveys.query.roll, i),
				   &fleet->desired.stable);
		json_array_insert_new(surveys.found, 0, json_pack("{so}", "findings", findings));
		wb_add_drains(&config.fabric, fleet->desired.stable.drains);
		result = wb_verdict(surveys.found, &config.fabric, err);
		json_object_set(result, "unheard", surveys.unheard);
	}
	free_surveys(&surveys);
	wb_config_free(&config);
	return result;
}
