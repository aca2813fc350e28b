#include "state.h"

#include "fault.h"

/* Calls `visit` with each station and its place in the segment, and returns the segment's size. */
static uint64_t lay_out(const struct wb_live *live, const struct wb_world *world,
			void (*visit)(const struct wb_live *, const struct wb_world *, size_t,
				      const struct wb_node_state *))
{
	uint64_t at =
		sizeof(struct wb_state) + world->stations.count * sizeof(struct wb_node_state);

	for (size_t i = 0; i < world->stations.count; i++) {
		const struct wb_image_view *image = &world->stations.at[i]->table->image;
		struct wb_node_state node = {.ports = (uint32_t)image->ports.count,
					     .sids = (uint32_t)image->sids.count,
					     .offset = at};

		memcpy(node.name, image->header->node, sizeof(node.name));
		if (visit)
			visit(live, world, i, &node);
		at = wb_state_counters_at(&node, live->options.workers + 1);
	}
	return at;
}

static void point_counters(const struct wb_live *live, const struct wb_world *world, size_t index,
			   const struct wb_node_state *node)
{
	world->stations.at[index]->counters =
		(char *)world->state.at + wb_state_counters_at(node, 0);
}

bool wb_state_attach(struct wb_live *live, struct wb_world *world, const struct wb_world *old,
		     struct wb_error *err)
{
	uint64_t size = lay_out(live, world, NULL);

	if (old && old->layout == world->layout && old->state.size == size)
		world->state = old->state;
	else if (!wb_mapping_open(&world->state, live->options.dir, "state.new", size, true, err))
		return false;
	lay_out(live, world, point_counters);
	return true;
}

static void add_words(void *to, const void *from, size_t bytes)
{
	for (size_t i = 0; i < bytes / sizeof(uint64_t); i++)
		((uint64_t *)to)[i] += ((const uint64_t *)from)[i];
}

/* Adds one of an old station's blocks to the last block of the station that has its name. */
static void carry_block(const struct wb_world *world, const struct wb_station *station,
			unsigned last, const struct wb_station *old, unsigned writer)
{
	const struct wb_image_view *image = &station->table->image, *was = &old->table->image;
	struct wb_counters *to = wb_station_counters(station, last),
			   *from = wb_station_counters(old, writer);
	size_t sid = 0;

	add_words(to, from, sizeof(*to));
	for (size_t i = 0; i < was->ports.count; i++) {
		const struct wb_link *link =
			wb_world_link(world, ((struct wb_link *)old->outlets[i].context)->key);

		if (link)
			add_words(&to->ports[wb_link_port(link)], &from->ports[i],
				  sizeof(from->ports[i]));
	}
	/* The search goes on from the last match, since SIDs mostly keep their order. */
	for (size_t i = 0; i < was->sids.count; i++) {
		for (size_t tried = 0; tried < image->sids.count;
		     tried++, sid = (sid + 1) % image->sids.count) {
			if (wb_prefix_compare(&image->sids.at[sid].prefix,
					      &was->sids.at[i].prefix) == 0) {
				wb_sid_counters(to, image->ports.count)[sid] +=
					wb_sid_counters(from, was->ports.count)[i];
				break;
			}
		}
	}
}

static void carry_over(const struct wb_live *live, const struct wb_world *world,
		       const struct wb_world *old)
{
	unsigned last = live->options.workers;

	WB_EACH(before, old->stations)
		WB_EACH(station, world->stations)
			if ((*station)->table->name_hash == (*before)->table->name_hash)
				for (unsigned writer = 0; writer <= last; writer++)
					carry_block(world, *station, last, *before, writer);
}

static void collect_from_kernel(const struct wb_live *live, const struct wb_world *world)
{
	WB_EACH(mirror, world->mirrors)
		wb_tc_mirror_collect(*mirror, live->options.workers);
}

void wb_state_retire(struct wb_live *live, struct wb_world *world, struct wb_world *old)
{
	char *draft = wb_format("%s/state.new", live->options.dir),
	     *path = wb_format("%s/state", live->options.dir);
	bool is_new = !old || old->state.at != world->state.at;

	if (old)
		collect_from_kernel(live, old);
	if (old && is_new) {
		carry_over(live, world, old);
		wb_mapping_close(&old->state);
	}
	wb_state_refresh(live);
	if (is_new && rename(draft, path) != 0)
		wb_log("cannot show the counters: %s: %s", path, strerror(errno));
	free(draft);
	free(path);
}

void wb_state_withdraw(const struct wb_live *live)
{
	char *path = wb_format("%s/state", live->options.dir);

	remove(path);
	free(path);
}

static void describe_node(const struct wb_live *live, const struct wb_world *world, size_t index,
			  const struct wb_node_state *node)
{
	const struct wb_station *station = world->stations.at[index];
	struct wb_state *state = world->state.at;

	state->nodes[index] = *node;
	memcpy(wb_state_sids(state, node), station->table->image.sids.at,
	       node->sids * sizeof(struct wb_sid));
	for (uint32_t i = 0; i < node->ports; i++) {
		const struct wb_link *link = station->outlets[i].context;
		const struct wb_port *port = wb_outlet_port(link->outlet);
		const struct wb_egress *egress = wb_link_egress(link);
		struct wb_port_state shown = {.missed = link->device ? link->device->missed : 0,
					      .mtu = egress->max_frame - WB_ETHER_BYTES,
					      .up = link->up,
					      .mac = egress->macs.own,
					      .peer_mac = wb_egress_peer(egress),
					      .has_queues = port->queues.rate && !port->tc,
					      .in_kernel = port->tc};

		memcpy(shown.name, port->name, sizeof(shown.name));
		memcpy(shown.peer_node, port->peer_node, sizeof(shown.peer_node));
		memcpy(shown.device, port->device, sizeof(shown.device) - 1);
		snprintf(shown.fault, sizeof(shown.fault), "%s",
			 wb_json_text(wb_link_fault(link, live->faults), "text"));
		wb_state_ports(state, node)[i] = shown;
	}
}

void wb_state_refresh(const struct wb_live *live)
{
	const struct wb_world *world = live->world;
	struct wb_state *state = world->state.at;
	uint64_t now = wb_now();

	state->size = lay_out(live, world, describe_node);
	state->node_count = (uint32_t)world->stations.count;
	state->writers = live->options.workers + 1;
	state->generation = world->generation;
	state->refusals = live->refusals;
	snprintf(state->refusal, sizeof(state->refusal), "%.511s",
		 live->refusals ? live->refusal.text : "");
	state->heartbeat = now;
	state->stopped = false;
	/* A worker that is asleep has not written to a new segment yet. */
	for (unsigned i = 0; i < live->options.workers; i++)
		__sync_bool_compare_and_swap(&state->heartbeats[i].time, 0, now);
	memcpy(state->magic, WB_STATE_MAGIC, sizeof(state->magic));
	collect_from_kernel(live, world);
}

void wb_state_sign_off(const struct wb_live *live)
{
	((struct wb_state *)live->world->state.at)->stopped = true;
}

void wb_state_repair(struct wb_live *live)
{
	struct wb_mapping *state = &live->world->state;
	struct wb_flow_file *flows = live->flows.at;
	const char *dir = live->options.dir;

	if ((!wb_mapping_is_whole(state, dir, "state") ||
	     memcmp(state->at, WB_STATE_MAGIC, strlen(WB_STATE_MAGIC)) != 0) &&
	    wb_mapping_renew(state, dir, "state", 0)) {
		wb_state_refresh(live);
		wb_log("the state file was damaged; its counters start again from zero");
	}
	/* Any content is safe, and what the workers have placed since should outlive a restart. */
	if (memcmp(flows->magic, WB_FLOW_MAGIC, sizeof(flows->magic)) != 0)
		memcpy(flows->magic, WB_FLOW_MAGIC, sizeof(flows->magic));
	if (!wb_mapping_is_whole(&live->flows, dir, "flows") &&
	    wb_mapping_renew(&live->flows, dir, "flows", sizeof(*flows)))
		wb_log("the flows file was damaged; some queue pairs may have moved");
}
