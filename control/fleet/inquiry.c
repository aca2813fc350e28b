#include "inquiry.h"

#include <inttypes.h>

#include <waybill/channel.h>
#include <waybill/clock.h>

bool wb_inquiry_asked(const struct wb_inquiry *inquiry, const json_t *row)
{
	return !inquiry->nodes || json_object_get(inquiry->nodes, wb_json_text(row, "node"));
}

static const struct wb_entry *answer_of(const struct wb_inquiry *inquiry, const json_t *row)
{
	char *key = wb_format("%s%s@%s", inquiry->answers, wb_json_text(row, "node"),
			      wb_json_text(row, "machine"));
	const struct wb_entry *answer = wb_entries_find(&inquiry->heard, key);

	free(key);
	return answer;
}

json_t *wb_inquiry_answer(const struct wb_inquiry *inquiry, const json_t *row)
{
	return wb_entry_json(answer_of(inquiry, row));
}

bool wb_inquiry_is_complete(const struct wb_inquiry *inquiry)
{
	json_t *row;
	size_t i;

	json_array_foreach(inquiry->roll, i, row)
		if (wb_inquiry_asked(inquiry, row) && !wb_node_is(row, WB_ABSENT) &&
		    !answer_of(inquiry, row))
			return false;
	return true;
}

/* The roll is called again each time, so that a node whose lease ends is no longer waited for. */
static bool await_answers(struct wb_operator *op, struct wb_inquiry *inquiry, struct wb_error *err)
{
	uint64_t began = wb_now();

	do {
		json_decref(inquiry->roll);
		wb_entries_free(&inquiry->heard);
		inquiry->roll = wb_operator_pause(op, began, err) ? wb_roll_call(op, err) : NULL;
		if (!inquiry->roll ||
		    !wb_etcd_read(op->etcd, inquiry->answers, &inquiry->heard, err))
			return false;
	} while (!wb_inquiry_is_complete(inquiry) && wb_now() < began + op->patience);
	return true;
}

static bool ask(struct wb_operator *op, const struct wb_inquiry *inquiry, json_t *question,
		struct wb_error *err)
{
	struct wb_txn txn = wb_txn_begin(op->etcd);

	wb_txn_put_json(&txn, inquiry->question, question, op->lease);
	return wb_txn_commit(&txn, err) > 0;
}

/* What this fails to remove goes with its lease. */
static void clear_away(struct wb_operator *op, const struct wb_inquiry *inquiry)
{
	struct wb_txn txn = wb_txn_begin(op->etcd);
	struct wb_error ignored;

	wb_txn_delete(&txn, inquiry->question);
	wb_txn_delete(&txn, inquiry->answers);
	wb_txn_commit(&txn, &ignored);
}

bool wb_inquire(struct wb_operator *op, struct wb_inquiry *inquiry, json_t *question,
		struct wb_error *err)
{
	bool ended = wb_operator_hold(op, err);

	op->surveys++;
	inquiry->question = wb_format(WB_KEY_SURVEYS "%" PRIx64 "-%u", op->lease, op->surveys);
	inquiry->answers = wb_format(WB_KEY_ANSWERS "%" PRIx64 "-%u/", op->lease, op->surveys);
	if (inquiry->nodes)
		json_object_set(question, "nodes", inquiry->nodes);
	ended = ended && ask(op, inquiry, question, err) && await_answers(op, inquiry, err);
	if (ended)
		clear_away(op, inquiry);
	json_decref(question);
	return ended;
}

void wb_inquiry_free(struct wb_inquiry *inquiry)
{
	wb_entries_free(&inquiry->heard);
	json_decref(inquiry->roll);
	free(inquiry->answers);
	free(inquiry->question);
}
