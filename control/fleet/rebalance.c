#include "rebalance.h"

#include "query.h"

json_t *wb_rebalance_answer(const wb_instances *instances, const json_t *question)
{
	const json_t *asked = json_object_get(question, "rebalance");
	const struct wb_rebalance how = {.within = WB_MIN((uint64_t)wb_json_number(asked, "within"),
							  WB_REBALANCE_MOST_SECONDS * WB_SECOND),
					 .dry_run =
						 json_is_true(json_object_get(asked, "dry_run"))};
	struct wb_error err;
	json_t *result;

	if (!asked)
		return NULL;
	result = wb_rebalance(instances, &how, &err);
	return result ? result : wb_error_to_json(&err);
}

static void add_answer(json_t *result, const struct wb_query *query, const json_t *row)
{
	json_t *answer = wb_query_answer(query, row);

	wb_json_add(result, "queue_pairs", wb_json_number(answer, "queue_pairs"));
	json_array_extend(json_object_get(result, "moved"), json_object_get(answer, "moved"));
	json_array_extend(json_object_get(result, "stayed"), json_object_get(answer, "stayed"));
	if (!json_object_get(answer, "moved") &&
	    (wb_node_is(row, WB_ABSENT) ? !json_is_true(json_object_get(row, "stopped"))
					: json_is_true(json_object_get(row, "forwarding"))))
		json_array_append(json_object_get(result, "unheard"), json_object_get(row, "node"));
	json_decref(answer);
}

static json_t *sum_up(const struct wb_query *query, struct wb_error *err)
{
	json_t *result = NULL, *row;
	size_t i;

	json_array_foreach(query->roll, i, row) {
		if (!wb_query_asked(query, row))
			continue;
		if (!result)
			result = json_pack("{si s[] s[] s[]}", "queue_pairs", 0, "moved", "stayed",
					   "unheard");
		add_answer(result, query, row);
	}
	if (!result)
		wb_fail(err,
			"the fleet has no %s; `waybill show nodes` lists those that have joined",
			query->nodes ? "such node" : "nodes");
	return result;
}

json_t *wb_fleet_rebalance(struct wb_fleet *fleet, const struct wb_rebalance *how,
			   struct wb_error *err)
{
	struct wb_query query = {how->node ? json_object() : NULL};
	json_t *result = NULL;

	json_object_set_new(query.nodes, how->node, json_true());
	fleet->timeout += how->within;
	if (wb_query_run(fleet, &query,
			 json_pack("{s{sI sb}}", "rebalance", "within", (json_int_t)how->within,
				   "dry_run", how->dry_run),
			 err))
		result = sum_up(&query, err);
	json_decref(query.nodes);
	wb_query_free(&query);
	return result;
}
