/* The topics that need a placer's table and its queue pairs. */
#include "control/instance/policies.h"
#include "topics.h"

/* A placer with more paths than this shows only the destinations that have queue pairs. */
#define MOST_IDLE_PATHS 1024

/* Adds the path's address and port to a row, and returns that. */
static json_t *with_path(json_t *row, const struct wb_image_view *image,
			 const struct wb_live_policy *policy, uint32_t ev)
{
	const struct wb_path *path;

	if (!policy || ev >= policy->set->paths.count)
		return row;
	path = &image->paths.at[policy->set->paths.first + ev];
	json_object_update_new(
		row, json_pack("{ss ss}", "address",
			       wb_ip_text(wb_path_address(path, &policy->target), WB_IPV6).s,
			       "port", image->ports.at[path->port].name));
	return row;
}

static const struct wb_image_view *image_of(const struct wb_snapshot *snapshot,
					    const struct wb_node_state *node)
{
	WB_EACH(image, snapshot->images)
		if (strcmp(image->header->node, node->name) == 0)
			return image;
	return NULL;
}

static json_t *flow_row(const char *node, const struct wb_live_flow *flow,
			const struct wb_live_policy *policy)
{
	static const char *const classes[4] = {[WB_FLOW_SMALL] = "small",
					       [WB_FLOW_ACKS] = "acks",
					       [WB_FLOW_MEDIUM] = "medium",
					       [WB_FLOW_BULK] = "bulk"};
	const struct wb_flow_record *record = &flow->record;
	json_t *row = json_pack("{ss ss ss si si si}", "node", node, "src",
				wb_ip_text(record->src, record->family).s, "dst",
				wb_ip_text(record->dst, record->family).s, "qp", record->qp, "ev",
				flow->ev, "idle_seconds", flow->idle_seconds);

	if (policy && policy->set->placement == WB_PLACE_QP)
		json_object_set_new(row, "carries", json_string(classes[flow->state.class]));
	if (policy && policy->set->pins.count && policy->set->pins_id == flow->state.pins_id)
		wb_json_add(row, "pin", flow->state.home);
	return with_path(row, flow->image, policy, flow->ev);
}

static void add_flows(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		      struct wb_counters *counters, json_t *rows)
{
	const struct wb_image_view *image = image_of(snapshot, node);
	struct wb_live_flows flows =
		image ? wb_snapshot_flows_of(snapshot, image) : (struct wb_live_flows){0};
	struct wb_live_policies policies;

	if (!flows.count)
		return;
	policies = wb_live_policies_of(snapshot, image);
	WB_EACH(flow, flows)
		json_array_append_new(
			rows,
			flow_row(node->name, flow, wb_live_policy_find(&policies, &flow->record)));
	free(policies.list.at);
}

const struct wb_topic wb_flows_topic = {
	"flows",
	"flows",
	"No queue pair has been placed lately. Only RoCE in qp placement is listed.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"src", "SOURCE"},
		{"dst", "DESTINATION"},
		{"qp", "QP", WB_AS_HEX},
		{"carries", "CARRIES"},
		{"pin", "PIN", WB_AS_COUNT},
		{"ev", "EV", WB_AS_COUNT},
		{"port", "PORT"},
		{"address", "ADDRESS"},
		{"idle_seconds", "IDLE (S)", WB_AS_COUNT},
		{0},
	},
	add_flows,
	.needs_flows = true,
};

/* For each policy, NULL or how many queue pairs each of its EVs has. */
static uint32_t **count_flows(const struct wb_snapshot *snapshot, const struct wb_image_view *image,
			      const struct wb_live_policies *policies)
{
	uint32_t **counts = wb_alloc(policies->list.count, sizeof(*counts));
	const struct wb_live_flows flows = wb_snapshot_flows_of(snapshot, image);

	WB_EACH(flow, flows) {
		const struct wb_live_policy *policy = wb_live_policy_find(policies, &flow->record);
		uint32_t **by_ev = policy ? &counts[policy - policies->list.at] : NULL;

		if (!by_ev || flow->ev >= policy->set->paths.count)
			continue;
		*by_ev = *by_ev ? *by_ev : wb_alloc(policy->set->paths.count, sizeof(**by_ev));
		(*by_ev)[flow->ev]++;
	}
	return counts;
}

static void add_health(json_t *row, const struct wb_path *path, const json_t *health)
{
	const char *cause = wb_json_text(health, "cause");

	json_object_update_new(row, json_pack("{ss ss}", "state",
					      path->denied ? "denied"
					      : health     ? wb_json_text(health, "state")
							   : "unwatched",
					      "cause", strcmp(cause, "answers") == 0 ? "" : cause));
	wb_json_add(row, "marks", wb_json_number(health, "marks"));
	if (json_object_get(health, "rtt_ns"))
		wb_json_add(row, "rtt_us", wb_json_number(health, "rtt_ns") / 1000);
}

/* Destinations that are in use; or where none is, and a placer has few paths, all. */
static void add_paths(const struct wb_snapshot *snapshot, const struct wb_node_state *node,
		      struct wb_counters *counters, json_t *rows)
{
	const struct wb_image_view *image = image_of(snapshot, node);
	struct wb_live_policies policies;
	uint32_t **counts;
	bool all;

	if (!image)
		return;
	policies = wb_live_policies_of(snapshot, image);
	counts = count_flows(snapshot, image, &policies);
	all = policies.paths <= MOST_IDLE_PATHS && !snapshot->flows.count &&
	      !json_array_size(snapshot->sessions);
	for (size_t i = 0; i < policies.list.count; i++) {
		const struct wb_live_policy *policy = &policies.list.at[i];
		const struct wb_path_set *set = policy->set;

		for (uint32_t ev = 0; (all || counts[i] || policy->health) && ev < set->paths.count;
		     ev++) {
			json_t *row = json_pack("{ss ss ss si si}", "node", node->name,
						"destination", wb_prefix_text(&policy->prefix).s,
						"placement", wb_placement_names[set->placement],
						"ev", ev, "flows", counts[i] ? counts[i][ev] : 0);

			add_health(row, &image->paths.at[set->paths.first + ev],
				   json_array_get(policy->health, ev));
			json_array_append_new(rows, with_path(row, image, policy, ev));
		}
		free(counts[i]);
	}
	free(counts);
	free(policies.list.at);
}

const struct wb_topic wb_paths_topic = {
	"paths",
	"paths",
	"No paths are in use.",
	(const struct wb_column[]){
		{"node", "NODE"},
		{"destination", "DESTINATION"},
		{"placement", "PLACEMENT"},
		{"ev", "EV", WB_AS_COUNT},
		{"port", "PORT"},
		{"address", "ADDRESS"},
		{"flows", "QUEUE PAIRS", WB_AS_COUNT},
		{"state", "STATE"},
		{"cause", "CAUSE"},
		{"rtt_us", "RTT (US)", WB_AS_COUNT},
		{"marks", "MARKS", WB_AS_COUNT},
		{0},
	},
	add_paths,
	.needs_flows = true,
	.needs_health = true,
};
