#include <unistd.h>

#include <waybill/clock.h>

#include "control/config/suggest.h"
#include "control/instance/liveness.h"
#include "control/report/print.h"
#include "show_nodes.h"
#include "topics.h"

static const struct wb_topic *const topics[] = {&wb_ports_topic, &wb_queues_topic, &wb_sids_topic,
						&wb_paths_topic, &wb_flows_topic,  &wb_drops_topic};

static const struct wb_column instance_columns[] = {
	{"name", "RUNNING"},
	{"nodes", "NODES", WB_AS_COUNT},
	{"generation", "GENERATION", WB_AS_COUNT},
	{"workers", "WORKERS", WB_AS_COUNT},
	{"dataplane", "DATAPLANE"},
	{"status", "STATUS"},
	{"daemon", "DAEMON"},
	{"refusal", "LAST TABLE REFUSED"},
	{0},
};

/* Wires within a process are not counted as in or out, unless one node is being looked at. */
static void add_totals(json_t *report, const struct wb_state *state,
		       const struct wb_node_state *node, const struct wb_counters *counters,
		       bool with_wires)
{
	for (uint32_t i = 0; i < node->ports; i++) {
		if (with_wires || wb_state_ports(state, node)[i].device[0]) {
			wb_json_add(report, "in", (json_int_t)counters->ports[i].rx_packets);
			wb_json_add(report, "out",
				    (json_int_t)(counters->ports[i].tx_packets -
						 counters->ports[i].lost));
		}
	}
	wb_counters_to_json(counters, report);
}

/* What an operator must know beside the counters. */
static void add_notices(json_t *row, const struct wb_instance *instance)
{
	struct wb_error ignored;
	json_t *record = wb_instance_memory(instance, &ignored);
	json_int_t deadline = wb_json_number(record, "confirm_by"),
		   left = (deadline - (json_int_t)wb_now()) / (json_int_t)WB_MILLISECOND;

	if (deadline)
		json_object_set_new(row, "confirm_within_ms", json_integer(WB_MAX(left, 0)));
	json_object_update_new(
		row, json_pack("{sb sb}", "undone", json_is_true(json_object_get(record, "undone")),
			       "outdated",
			       wb_role_is_outdated(instance->dir, WB_DAEMON) ||
				       wb_role_is_outdated(instance->dir, WB_DATAPLANE)));
	json_decref(record);
}

static void print_notices(const json_t *row)
{
	const char *name = wb_json_text(row, "name");

	if (json_object_get(row, "confirm_within_ms"))
		printf("\nThe last change to %s will be undone in %lld s, unless you run `waybill "
		       "confirm`.\n",
		       name, (wb_json_number(row, "confirm_within_ms") + 999) / 1000);
	if (json_is_true(json_object_get(row, "undone")))
		printf("\nThe last `apply` to %s was not confirmed, and has been undone.\n", name);
	if (json_is_true(json_object_get(row, "outdated")))
		printf("\nA process of %s is from an earlier release; restart it to finish the "
		       "upgrade.\n",
		       name);
}

static bool add_instance(struct wb_call *call, const struct wb_topic *topic,
			 const struct wb_instance *instance, json_t *report, bool *found)
{
	const char *only = wb_option(call, "node");
	json_t *row = json_pack(
		"{ss so so}", "name", wb_instance_title(instance), "dataplane",
		instance->dataplane ? json_integer(instance->dataplane) : json_null(), "daemon",
		instance->daemon ? json_integer(instance->daemon) : json_null());
	struct wb_liveness liveness = wb_liveness_check(instance);
	struct wb_snapshot snapshot = {0};
	bool read =
		!instance->dataplane ||
		(!topic && wb_role_is_outdated(instance->dir, WB_DATAPLANE)) ||
		(wb_snapshot_take(&snapshot, instance, call->err) &&
		 (!topic || !topic->needs_flows || wb_snapshot_add_flows(&snapshot, call->err)));
	const struct wb_state *state = read ? snapshot.state : NULL;

	json_object_set_new(row, "status", json_string(wb_dataplane_status_name(liveness.status)));
	if (liveness.status == WB_FROZEN)
		fprintf(stderr, "waybill: the dataplane of %s is frozen: %s\n",
			wb_instance_title(instance), liveness.why);
	if (state && topic && topic->needs_health)
		wb_snapshot_add_health(&snapshot);
	if (state)
		json_object_update_new(
			row, json_pack("{si sI si sI so}", "nodes", state->node_count, "generation",
				       (json_int_t)state->generation, "workers", state->writers - 1,
				       "refusals", (json_int_t)state->refusals, "refusal",
				       wb_json_bytes(state->refusal)));
	add_notices(row, instance);
	json_array_append_new(json_object_get(report, "instances"), row);
	for (uint32_t i = 0; state && i < state->node_count; i++) {
		const struct wb_node_state *node = &state->nodes[i];
		struct wb_counters *counters;

		if (only && strcmp(only, node->name) != 0)
			continue;
		counters = wb_state_sum(state, node);
		add_totals(report, state, node, counters, only != NULL);
		if (topic)
			topic->add_rows(&snapshot, node, counters,
					json_object_get(report, topic->key));
		free(counters);
		*found = true;
	}
	wb_snapshot_free(&snapshot);
	return read;
}

static struct wb_text cell(const json_t *value, const struct wb_column *column)
{
	struct wb_text text = {""};

	if (json_is_null(value))
		return (struct wb_text){"none"};
	if (value && column->style == WB_AS_COUNT)
		return wb_count_text(json_integer_value(value));
	if (value && column->style == WB_AS_BYTES)
		return wb_bytes_text(json_integer_value(value));
	if (value)
		snprintf(text.s, sizeof(text.s), column->style == WB_AS_HEX ? "%#llx" : "%lld",
			 json_integer_value(value));
	return text;
}

static bool is_used(const json_t *rows, const struct wb_column *column)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *value = json_object_get(json_array_get(rows, i), column->key);

		if (value && (!json_is_string(value) || json_string_length(value)))
			return true;
	}
	return false;
}

static void print_rows(const json_t *rows, const struct wb_column *columns)
{
	char align[16] = "";
	struct wb_grid grid = {.align = align};

	for (size_t i = 0; columns[i].key; i++)
		align[i] = columns[i].style == WB_AS_TEXT ? 'l' : 'r';
	for (size_t i = 0; i <= json_array_size(rows); i++) {
		char line[2048];
		int end = 0;

		for (const struct wb_column *column = columns; column->key; column++) {
			const json_t *value =
				i ? json_object_get(json_array_get(rows, i - 1), column->key)
				  : NULL;
			struct wb_text text = cell(value, column);

			end += snprintf(line + end, sizeof(line) - end, "%.120s\t",
					json_is_string(value)             ? json_string_value(value)
					: i == 0 && is_used(rows, column) ? column->heading
									  : text.s);
		}
		wb_grid_row(&grid, "%s", line);
	}
	wb_grid_print(&grid);
}

static void print_report(const struct wb_topic *topic, json_t *report)
{
	json_int_t dropped = 0;
	const char *reason;
	json_t *count;

	if (topic && json_array_size(json_object_get(report, topic->key)) == 0)
		puts(topic->none);
	else
		print_rows(json_object_get(report, topic ? topic->key : "instances"),
			   topic ? topic->columns : instance_columns);
	for (size_t i = 0; !topic && i < json_array_size(json_object_get(report, "instances")); i++)
		print_notices(json_array_get(json_object_get(report, "instances"), i));
	json_object_foreach(json_object_get(report, "drops"), reason, count)
		dropped += json_integer_value(count);
	if (!topic)
		printf("\n%s packets in and %s made here; %s out, %s taken here and %s dropped.\n"
		       "`waybill show ports|queues|sids|paths|flows|drops` tells more.\n",
		       wb_count_text(wb_json_number(report, "in")).s,
		       wb_count_text(wb_json_number(report, "generated")).s,
		       wb_count_text(wb_json_number(report, "out")).s,
		       wb_count_text(wb_json_number(report, "consumed")).s,
		       wb_count_text(dropped).s);
}

static enum wb_status show_once(struct wb_call *call, const struct wb_topic *topic)
{
	json_t *report = json_pack("{s[] si si s{}}", "instances", "in", 0, "out", 0, "drops");
	wb_instances instances;
	enum wb_status status = wb_instances_find(&instances, call->err) ? WB_DONE : WB_NO;
	bool found = !wb_option(call, "node");

	if (topic)
		json_object_set_new(report, topic->key, json_array());
	WB_EACH(instance, instances)
		if (status == WB_DONE && !add_instance(call, topic, instance, report, &found))
			status = WB_BAD;
	if (status == WB_DONE && !found)
		status = WB_REFUSE(call,
				   "no node '%.64s' is running here; `waybill show ports` lists "
				   "those that are",
				   wb_option(call, "node"));
	if (status == WB_DONE && wb_option(call, "watch") && !call->json)
		wb_print_new_screen();
	if (status != WB_BAD && call->json)
		wb_print_json(json_incref(report));
	else if (status == WB_DONE)
		print_report(topic, report);
	wb_instances_free(&instances);
	json_decref(report);
	return status;
}

static bool comes_again(const struct wb_call *call)
{
	return wb_option(call, "watch") && fflush(stdout) == 0 && sleep(1) == 0;
}

static enum wb_status show(struct wb_call *call)
{
	struct wb_suggestion suggestion = {.word = call->operands.count ? call->operands.at[0]
									: NULL};
	bool of_nodes = suggestion.word && strcmp(suggestion.word, "nodes") == 0;
	const struct wb_topic *topic = NULL;
	enum wb_status status;

	for (size_t i = 0; suggestion.word && i < WB_COUNT(topics); i++) {
		topic = strcmp(topics[i]->name, suggestion.word) == 0 ? topics[i] : topic;
		wb_suggestion_add(&suggestion, topics[i]->name);
	}
	if (suggestion.word && !topic && !of_nodes) {
		wb_suggestion_add(&suggestion, "nodes");
		return WB_REFUSE(call, "cannot show '%.64s'; %s", suggestion.word,
				 wb_suggestion_text(&suggestion));
	}
	do
		status = of_nodes ? wb_show_nodes(call, NULL) : show_once(call, topic);
	while (status == WB_DONE && comes_again(call));
	return status;
}

static enum wb_status show_fleet(struct wb_call *call, struct wb_operator *op)
{
	enum wb_status status;

	if (call->operands.count && strcmp(call->operands.at[0], "nodes") != 0)
		return WB_REFUSE(
			call,
			"a fleet shows only its nodes; write `show nodes`, or leave out --etcd");
	do
		status = wb_show_nodes(call, op);
	while (status != WB_BAD && comes_again(call));
	return status;
}

const struct wb_verb wb_show_verb = {
	.name = "show",
	.usage = "[nodes|ports|queues|sids|paths|flows|drops]",
	.summary = "Show what is running, and its counters",
	.example = "waybill show ports --node p0-leaf0 --watch",
	.most = 1,
	.options =
		(const struct wb_option[]){
			WB_NODE_OPTION,
			{"watch", NULL, "show it again every second"},
			WB_ETCD_OPTIONS(
				"show the nodes of the whole fleet, through these members of etcd"),
			{0}},
	.run = show,
	.with_fleet = show_fleet,
};
