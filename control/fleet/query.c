#include "query.h"

#include <inttypes.h>

#include <waybill/channel.h>
#include <waybill/clock.h>

bool wb_query_asked(const struct wb_query *query, const json_t *row)
{
	return !query->nodes || json_object_get(query->nodes, wb_json_text(row, "node"));
}

static const struct wb_kv *answer_of(const struct wb_query *query, const json_t *row)
{
	char *key = wb_format("%s%s@%s", query->answers, wb_json_text(row, "node"),
			      wb_json_text(row, "machine"));
	const struct wb_kv *answer = wb_kvs_find(&query->heard, key);

	free(key);
	return answer;
}

json_t *wb_query_answer(const struct wb_query *query, const json_t *row)
{
	return wb_entry_json(answer_of(query, row));
}

bool wb_query_is_complete(const struct wb_query *query)
{
	json_t *row;
	size_t i;

	json_array_foreach(query->roll, i, row)
		if (wb_query_asked(query, row) && !wb_node_is(row, WB_ABSENT) &&
		    !answer_of(query, row))
			return false;
	return true;
}

/* The roll is called again each time, so that a node whose lease ends is no longer waited for. */
static bool await_answers(struct wb_fleet *fleet, struct wb_query *query, struct wb_error *err)
{
	uint64_t began = wb_now();

	do {
		json_decref(query->roll);
		wb_kvs_free(&query->heard);
		query->roll =
			wb_fleet_backoff(fleet, began, err) ? wb_fleet_status(fleet, err) : NULL;
		if (!query->roll || !wb_etcd_get(fleet->etcd, query->answers, &query->heard, err))
			return false;
	} while (!wb_query_is_complete(query) && wb_now() < began + fleet->timeout);
	return true;
}

static bool ask(struct wb_fleet *fleet, const struct wb_query *query, json_t *question,
		struct wb_error *err)
{
	struct wb_txn txn = wb_txn_begin(fleet->etcd);

	wb_txn_put_json(&txn, query->question, question, fleet->lease);
	return wb_txn_commit(&txn, err) > 0;
}

/* What this fails to remove goes with its lease. */
static void clear_away(struct wb_fleet *fleet, const struct wb_query *query)
{
	struct wb_txn txn = wb_txn_begin(fleet->etcd);
	struct wb_error ignored;

	wb_txn_delete(&txn, query->question);
	wb_txn_delete(&txn, query->answers);
	wb_txn_commit(&txn, &ignored);
}

bool wb_query_run(struct wb_fleet *fleet, struct wb_query *query, json_t *question,
		  struct wb_error *err)
{
	bool ended = wb_fleet_lease(fleet, err);

	fleet->surveys++;
	query->question = wb_format(WB_KEY_QUERIES "%" PRIx64 "-%u", fleet->lease, fleet->surveys);
	query->answers = wb_format(WB_KEY_REPLIES "%" PRIx64 "-%u/", fleet->lease, fleet->surveys);
	if (query->nodes)
		json_object_set(question, "nodes", query->nodes);
	ended = ended && ask(fleet, query, question, err) && await_answers(fleet, query, err);
	if (ended)
		clear_away(fleet, query);
	json_decref(question);
	return ended;
}

void wb_query_free(struct wb_query *query)
{
	wb_kvs_free(&query->heard);
	json_decref(query->roll);
	free(query->answers);
	free(query->question);
}
