#include "rebalance.h"

#include <waybill/moves.h>

#include "survey.h"

#define POLL (20 * WB_MILLISECOND)
#define SLACK (5 * WB_SECOND) /* for the deadline's rounding to ticks, and a busy machine */

/* One instance's part. */
struct part {
	struct wb_snapshot snapshot;
	struct wb_evenness evenness;
	json_t *outcomes; /* an enum wb_move_outcome for each move */
};

static json_t *list_moves(const struct wb_evenness *evenness)
{
	json_t *moves = json_array();

	WB_EACH(move, evenness->moves)
		json_array_append_new(moves,
				      json_pack("[iiii]", move->flow->slot, move->flow->record.qp,
						move->to, (int)(move->pause / WB_MICROSECOND)));
	return moves;
}

/* `within` is 0 to ask only how the moves stand. */
static bool ask(struct part *part, uint64_t within, struct wb_error *err)
{
	json_t *answer;

	if (!part->evenness.moves.count)
		return true;
	answer = wb_role_ask(part->snapshot.instance->dir, WB_DATAPLANE,
			     json_pack("{ss sI so}", "request", "move", "within",
				       (json_int_t)within, "moves", list_moves(&part->evenness)),
			     NULL, err);
	json_decref(part->outcomes);
	part->outcomes = json_incref(json_object_get(answer, "outcomes"));
	json_decref(answer);
	return part->outcomes != NULL;
}

static enum wb_move_outcome outcome_of(const struct part *part, size_t move)
{
	return (enum wb_move_outcome)json_integer_value(json_array_get(part->outcomes, move));
}

static bool await_moves(struct part *part, uint64_t deadline, struct wb_error *err)
{
	for (size_t i = 0; i < part->evenness.moves.count; i++) {
		while (outcome_of(part, i) == WB_MOVE_WAITING && wb_now() < deadline) {
			wb_sleep(POLL);
			if (!ask(part, 0, err))
				return false;
		}
	}
	return true;
}

static void report(const struct part *part, const struct wb_rebalance *how, json_t *result)
{
	WB_EACH(flow, part->snapshot.flows)
		wb_json_add(result, "queue_pairs",
			    !how->node || strcmp(how->node, flow->image->header->node) == 0);
	WB_EACH(move, part->evenness.moves) {
		const struct wb_flow_record *record = &move->flow->record;
		enum wb_move_outcome outcome =
			outcome_of(part, (size_t)(move - part->evenness.moves.at));
		bool moved = outcome == WB_MOVE_IN_PAUSE || outcome == WB_MOVE_IN_STREAM;
		json_t *row =
			json_pack("{ss ss ss si si si}", "node", move->flow->image->header->node,
				  "src", wb_ip_text(record->src, record->family).s, "dst",
				  wb_ip_text(record->dst, record->family).s, "qp", record->qp,
				  "from", move->flow->ev, "to", move->to);

		if (moved)
			json_object_set_new(row, "in_pause",
					    json_boolean(outcome == WB_MOVE_IN_PAUSE));
		json_array_append_new(
			json_object_get(result, moved || how->dry_run ? "moved" : "stayed"), row);
	}
}

static bool plan(struct part *part, const struct wb_instance *instance, const char *only,
		 struct wb_error *err)
{
	if (!instance->dataplane)
		return true;
	if (!wb_snapshot_take(&part->snapshot, instance, err) ||
	    !wb_snapshot_add_flows(&part->snapshot, err))
		return false;
	if (!wb_snapshot_add_probes(&part->snapshot))
		return wb_fail(
			err, "the dataplane of %s does not answer, so no path is known to be good",
			wb_instance_title(instance));
	part->evenness = wb_survey_evenness(&part->snapshot, only);
	return true;
}

static bool runs_node(const struct part *parts, size_t count, const char *node)
{
	for (const struct part *part = parts; part < parts + count; part++)
		WB_EACH(image, part->snapshot.images)
			if (!node || strcmp(node, image->header->node) == 0)
				return true;
	return false;
}

json_t *wb_rebalance(const wb_instances *instances, const struct wb_rebalance *how,
		     struct wb_error *err)
{
	json_t *result = json_pack("{si s[] s[]}", "queue_pairs", 0, "moved", "stayed");
	struct part *parts = wb_alloc(instances->count, sizeof(*parts));
	size_t count = instances->count;
	uint64_t deadline;
	bool going = true;

	for (size_t i = 0; going && i < count; i++)
		going = plan(&parts[i], &instances->at[i], how->node, err);
	if (going && !runs_node(parts, count, how->node))
		going = wb_fail(
			err, "no node %s%.64s%sis forwarding here; `waybill show` lists what runs",
			how->node ? "'" : "", how->node ? how->node : "", how->node ? "' " : "");
	for (size_t i = 0; going && !how->dry_run && i < count; i++)
		going = ask(&parts[i], how->within, err);
	deadline = wb_now() + how->within + SLACK;
	for (size_t i = 0; i < count; i++) {
		going = going && (how->dry_run || await_moves(&parts[i], deadline, err));
		report(&parts[i], how, result);
		json_decref(parts[i].outcomes);
		wb_evenness_free(&parts[i].evenness);
		wb_snapshot_free(&parts[i].snapshot);
	}
	free(parts);
	if (going)
		return result;
	json_decref(result);
	return NULL;
}
