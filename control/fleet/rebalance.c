#include "rebalance.h"

#include "inquiry.h"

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

static void add_answer(json_t *result, const struct wb_inquiry *inquiry, const json_t *row)
{
	json_t *answer = wb_inquiry_answer(inquiry, row);

	wb_json_add(result, "queue_pairs", wb_json_number(answer, "queue_pairs"));
	json_array_extend(json_object_get(result, "moved"), json_object_get(answer, "moved"));
	json_array_extend(json_object_get(result, "stayed"), json_object_get(answer, "stayed"));
	if (!json_object_get(answer, "moved") &&
	    (wb_node_is(row, WB_ABSENT) ? !json_is_true(json_object_get(row, "stopped"))
					: json_is_true(json_object_get(row, "forwarding"))))
		json_array_append(json_object_get(result, "unheard"), json_object_get(row, "node"));
	json_decref(answer);
}

static json_t *sum_up(const struct wb_inquiry *inquiry, struct wb_error *err)
{
	json_t *result = NULL, *row;
	size_t i;

	json_array_foreach(inquiry->roll, i, row) {
		if (!wb_inquiry_asked(inquiry, row))
			continue;
		if (!result)
			result = json_pack("{si s[] s[] s[]}", "queue_pairs", 0, "moved", "stayed",
					   "unheard");
		add_answer(result, inquiry, row);
	}
	if (!result)
		wb_fail(err,
			"the fleet has no %s; `waybill show nodes` lists those that have joined",
			inquiry->nodes ? "such node" : "nodes");
	return result;
}

json_t *wb_fleet_rebalance(struct wb_operator *op, const struct wb_rebalance *how,
			   struct wb_error *err)
{
	struct wb_inquiry inquiry = {how->node ? json_object() : NULL};
	json_t *result = NULL;

	json_object_set_new(inquiry.nodes, how->node, json_true());
	op->patience += how->within;
	if (wb_inquire(op, &inquiry,
		       json_pack("{s{sI sb}}", "rebalance", "within", (json_int_t)how->within,
				 "dry_run", how->dry_run),
		       err))
		result = sum_up(&inquiry, err);
	json_decref(inquiry.nodes);
	wb_inquiry_free(&inquiry);
	return result;
}
