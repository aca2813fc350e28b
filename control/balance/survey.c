#include "survey.h"

#include <waybill/clock.h>

#include "control/instance/policies.h"

#define BUSY_TICKS 4 /* without bulk, after which a queue pair may have finished */

/* A queue pair, and the policy that places it. */
struct member {
	const struct wb_live_flow *flow;
	const struct wb_live_policy *policy;
};

struct placer {
	const struct wb_image_view *image;
	uint16_t tick;
	WB_LIST(struct member) members; /* by destination */
	struct wb_even_flow *flows;     /* one for each of them */
	struct wb_even_placer even;
};

/* A host's prefixes have the same target. */
static int compare_targets(const struct member *a, const struct member *b)
{
	return memcmp(&a->policy->target, &b->policy->target, sizeof(a->policy->target));
}

static int by_destination(const void *a, const void *b)
{
	const struct member *x = a, *y = b;
	int order = compare_targets(x, y);

	return order ? order : (x->flow > y->flow) - (x->flow < y->flow);
}

static int by_flow(const void *a, const void *b)
{
	const struct wb_move *x = a, *y = b;

	return (x->flow > y->flow) - (x->flow < y->flow);
}

static enum wb_traffic traffic_of(const struct wb_flow *flow, uint16_t tick)
{
	if (flow->class == WB_FLOW_BULK)
		return wb_flow_carries_bulk(flow, tick, BUSY_TICKS) ? WB_BUSY_BULK : WB_IDLE_BULK;
	if (flow->class == WB_FLOW_MEDIUM)
		return WB_MEDIUM_MESSAGES;
	return flow->class == WB_FLOW_ACKS ? WB_ONLY_ACKS : WB_SMALL_MESSAGES;
}

/* For the caller to free; NULL if none of the destination's prefixes is watched. */
static bool *find_failing(const struct member *members, size_t count)
{
	uint32_t paths = members->policy->set->paths.count;
	bool *failing = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct wb_session_status *health = members[i].policy->session;

		if (!health || (i > 0 && members[i].policy == members[i - 1].policy))
			continue;
		failing = failing ? failing : wb_alloc(paths, sizeof(*failing));
		for (uint32_t ev = 0; ev < paths; ev++)
			failing[ev] |=
				ev >= health->paths.count || health->paths.at[ev].state != WB_GOOD;
	}
	return failing;
}

/* A pinned queue pair counts where it is going to be: on its pin, if that is good. */
static void add_destination(struct placer *placer, size_t first, size_t count)
{
	const struct member *members = &placer->members.at[first];
	const struct wb_path_set *set = members->policy->set;
	struct wb_even_destination *destination = WB_APPEND(placer->even.destinations);

	*destination = (struct wb_even_destination){&placer->image->paths.at[set->paths.first],
						    set->paths.count, find_failing(members, count),
						    &placer->flows[first], count};
	for (size_t i = 0; i < count; i++) {
		const struct wb_live_flow *flow = members[i].flow;
		bool homeward = set->pins.count && flow->state.pins_id == set->pins_id &&
				flow->state.home < set->paths.count &&
				wb_even_path_is_good(&placer->even, destination, flow->state.home);

		destination->flows[i] = (struct wb_even_flow){
			traffic_of(&flow->state, placer->tick), set->pins.count != 0,
			homeward ? flow->state.home : flow->ev};
	}
}

static void add_destinations(struct placer *placer)
{
	const struct member *members = placer->members.at;

	qsort(placer->members.at, placer->members.count, sizeof(*members), by_destination);
	placer->flows = wb_alloc(placer->members.count, sizeof(*placer->flows));
	for (size_t first = 0, end = 0; first < placer->members.count; first = end) {
		while (end < placer->members.count &&
		       compare_targets(&members[first], &members[end]) == 0)
			end++;
		add_destination(placer, first, end - first);
	}
}

/* For the caller to free. */
static bool *find_down_ports(const struct wb_state *state, const struct wb_image_view *image)
{
	bool *down = wb_alloc(image->ports.count, sizeof(*down));

	for (const struct wb_node_state *node = state->nodes;
	     node < state->nodes + state->node_count; node++)
		if (node->ports == image->ports.count &&
		    strcmp(node->name, image->header->node) == 0)
			for (uint32_t i = 0; i < node->ports; i++)
				down[i] = !wb_state_ports(state, node)[i].up;
	return down;
}

static uint64_t pause_for(const struct placer *placer, const struct member *member)
{
	const struct wb_path_status *path = wb_live_policy_path(member->policy, member->flow->ev);
	uint64_t rtt = path ? path->rtt_ns.value : 0;

	return WB_MAX(rtt, placer->image->header->flowlet_gap * WB_MICROSECOND);
}

static void even_out(struct placer *placer, const struct wb_state *state,
		     struct wb_evenness *evenness)
{
	struct wb_placer_evenness *result = WB_APPEND(evenness->placers);
	bool *down = find_down_ports(state, placer->image);

	placer->even.port_is_down = down;
	placer->even.port_count = (uint32_t)placer->image->ports.count;
	add_destinations(placer);
	result->node = placer->image->header->node;
	wb_even_out(&placer->even, &result->before, &result->after);
	for (size_t i = 0; i < placer->members.count; i++) {
		const struct member *member = &placer->members.at[i];

		if (placer->flows[i].to != member->flow->ev)
			*WB_APPEND(evenness->moves) = (struct wb_move){
				member->flow, placer->flows[i].to, pause_for(placer, member)};
	}
	WB_EACH(destination, placer->even.destinations)
		free((void *)destination->failing);
	free(placer->even.destinations.at);
	free(placer->flows);
	free(down);
}

static void survey_placer(const struct wb_snapshot *snapshot, const struct wb_image_view *image,
			  struct wb_live_flows flows, struct wb_evenness *evenness)
{
	struct wb_live_policies policies = wb_live_policies_of(snapshot, image);
	struct placer placer = {image, wb_flow_tick(wb_now())};

	WB_EACH(flow, flows) {
		const struct wb_live_policy *policy = wb_live_policy_find(&policies, &flow->record);

		if (policy && policy->set->placement == WB_PLACE_QP &&
		    flow->ev < policy->set->paths.count)
			*WB_APPEND(placer.members) = (struct member){flow, policy};
	}
	if (placer.members.count)
		even_out(&placer, snapshot->state, evenness);
	free(placer.members.at);
	free(policies.list.at);
}

struct wb_evenness wb_survey_evenness(const struct wb_snapshot *snapshot, const char *only)
{
	struct wb_evenness evenness = {0};

	WB_EACH(image, snapshot->images) {
		struct wb_live_flows flows = wb_snapshot_flows_of(snapshot, image);

		if (flows.count && (!only || strcmp(only, image->header->node) == 0))
			survey_placer(snapshot, image, flows, &evenness);
	}
	if (evenness.moves.count)
		qsort(evenness.moves.at, evenness.moves.count, sizeof(*evenness.moves.at), by_flow);
	return evenness;
}

void wb_evenness_free(struct wb_evenness *evenness)
{
	free(evenness->placers.at);
	free(evenness->moves.at);
}

char *wb_lopsided_text(const struct wb_placer_evenness *placer)
{
	const struct wb_peaks *is = &placer->before, *could = &placer->after;
	const struct {
		const char *name;
		uint32_t before, after;
	} peaks[] = {{"port", is->port, could->port},
		     {"path", is->path, could->path},
		     {"EV", is->ev, could->ev}};

	for (size_t i = 0; i < WB_COUNT(peaks); i++)
		if (peaks[i].before && 5 * peaks[i].after <= 4 * peaks[i].before)
			return wb_format("%s has %u busy queue pairs on one %s, where %u would do",
					 placer->node, peaks[i].before, peaks[i].name,
					 peaks[i].after);
	return NULL;
}
