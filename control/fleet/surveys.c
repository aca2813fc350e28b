#include "surveys.h"

#include "control/fabric/drains.h"
#include "control/instance/status.h"
#include "query.h"

struct surveys {
	struct wb_query query;
	wb_health_reports found;
	json_t *silent, *unheard; /* what the answers come to */
};

/* Free the surveys either way. */
static bool collect(struct wb_fleet *fleet, struct surveys *surveys, json_t *peers,
		    struct wb_error *err)
{
	json_t *row;
	size_t i;

	if (!wb_query_run(fleet, &surveys->query, json_pack("{sO*}", "peers", peers), err))
		return false;
	WB_APPEND(surveys->found);
	surveys->silent = json_array();
	surveys->unheard = json_array();
	json_array_foreach(surveys->query.roll, i, row) {
		json_t *survey = wb_query_answer(&surveys->query, row);

		if (json_object_get(survey, "loops") &&
		    json_is_true(json_object_get(row, "forwarding"))) {
			wb_from_json(&wb_health_report_schema, survey, WB_APPEND(surveys->found));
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
	wb_health_reports_free(&surveys->found);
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
		struct wb_link_faults faults;

		if (wb_diagnose_links(&surveys.found, &(struct wb_fabric){.clos = *clos}, &faults,
				      &failure))
			result = wb_to_json(&wb_diagnosis_schema,
					    &(struct wb_diagnosis){faults.findings});
		wb_findings_free(&faults.findings);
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
static void check_node(wb_findings *findings, const struct wb_query *query, const json_t *row,
		       const struct wb_desired_config *stable)
{
	const char *node = wb_json_text(row, "node"), *digest = wb_json_text(row, "digest");
	json_t *answer = wb_query_answer(query, row);
	struct wb_instance_status status = {0};

	wb_from_json(&wb_instance_status_schema, row, &status);
	if (wb_node_is(row, WB_ABSENT))
		wb_finding_explain(wb_finding_of_node(findings, WB_FAULT_NO_REPORT, node,
						      "Node %s is absent", node),
				   "its daemon on %s no longer reports to etcd",
				   wb_json_text(row, "machine"));
	else if (!json_is_true(json_object_get(row, "forwarding")))
		wb_finding_dataplane_down(findings, node,
					  status.dataplane.present ? status.dataplane.value
								   : WB_STOPPED);
	else if (!json_object_get(answer, "loops"))
		wb_finding_explain(
			wb_finding_of_node(findings, WB_FAULT_NO_REPORT, node,
					   "Node %s took no part", node),
			"%s",
			answer ? wb_json_text(answer, "error")
			       : "it did not answer in time; with slow probes, raise --wait");
	if (!wb_node_is(row, WB_ABSENT) && !wb_node_is(row, WB_CANARY) &&
	    strcmp(digest, stable->digest.s) != 0)
		wb_finding_explain(wb_finding_other_file(findings, node, digest),
				   "the fleet's is %.12s, and the node's state is '%s'",
				   stable->digest.s, wb_json_text(row, "state"));
	wb_schema_free(&wb_instance_status_schema, &status);
	json_decref(answer);
}

bool wb_fleet_diagnose(struct wb_fleet *fleet, struct wb_diagnosis *diagnosis, json_t **unheard,
		       struct wb_error *err)
{
	struct surveys surveys = {0};
	struct wb_config config;
	bool diagnosed = false;

	if (wb_desired_fabric(&fleet->desired, &config, err) &&
	    collect(fleet, &surveys, NULL, err)) {
		struct wb_error moot;
		const char *name;
		json_t *value;

		for (size_t i = 0; i < json_array_size(surveys.query.roll); i++)
			check_node(&surveys.found.at->findings, &surveys.query,
				   json_array_get(surveys.query.roll, i), &fleet->desired.stable);
		json_object_foreach(fleet->desired.stable.drains, name, value)
			wb_fabric_drain(&config.fabric, name, &moot);
		diagnosed = wb_diagnose(&surveys.found, &config.fabric, diagnosis, err);
		*unheard = json_incref(surveys.unheard);
	}
	free_surveys(&surveys);
	wb_config_free(&config);
	return diagnosed;
}
