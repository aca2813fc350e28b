#include "checks.h"

#include <waybill/path_state.h>

#include "control/config/source.h"
#include "control/instance/liveness.h"
#include "finding.h"

#define LOSS_MEMORY (10 * WB_SECOND)
#define MOST_PATHS 32 /* that one instance names */

struct check {
	json_t *findings;
	const struct wb_instance *instance;
	const struct wb_fabric *fabric;
	const struct wb_state *before, *state;
	uint64_t began;
	unsigned paths;
};

static const char *title_of(const char *node)
{
	return strcmp(node, WB_LAB) == 0 ? "the lab" : node;
}

json_t *wb_find_dataplane_down(json_t *findings, const char *node, const char *status)
{
	return wb_finding_of_node(findings, "down", node, "The dataplane of %s is %s",
				  title_of(node), status);
}

json_t *wb_find_other_file(json_t *findings, const char *node, const char *digest)
{
	return wb_finding_of_node(findings, "other_file", node,
				  "Node %s runs another fabric file, with SHA-256 %.12s", node,
				  digest[0] ? digest : "none");
}

static json_t *find_port_down(json_t *findings, const char *node, const char *port)
{
	json_t *finding = wb_finding_of_node(findings, "port_down", node,
					     "Port %s of %s has no carrier", port, node);

	json_object_set_new(finding, "port", json_string(port));
	return finding;
}

static void check_carrier(const struct check *check, const char *node,
			  const struct wb_port_state *port)
{
	char *name = wb_format("%s:%s", node, port->peer_node);
	struct wb_error ignored;
	struct wb_id ends[2];

	if (wb_clos_find_link(&check->fabric->clos, name, ends, &ignored)) {
		json_t *finding = wb_finding_add(check->findings, "dead", true);
		struct wb_text link = wb_link_text(ends[0], ends[1]);

		json_object_update_new(finding, json_pack("{s[s] s[sss]}", "links", link.s,
							  "unless", link.s, node, port->peer_node));
		wb_finding_explain(finding, "port %s of %s has no carrier", port->name, node);
	} else {
		find_port_down(check->findings, node, port->name);
	}
	free(name);
}

static void check_ports(const struct check *check, uint32_t index)
{
	const struct wb_node_state *node = &check->state->nodes[index];
	/* A new table may have come between the two snapshots. */
	const struct wb_node_state *was =
		check->before && check->before->size == check->state->size &&
				index < check->before->node_count
			? &check->before->nodes[index]
			: NULL;

	for (uint32_t i = 0; i < node->ports; i++) {
		const struct wb_port_state *port = &wb_state_ports(check->state, node)[i];

		if (!port->up && strcmp(port->device, WB_NO_DEVICE) != 0)
			check_carrier(check, node->name, port);
		if (was && i < was->ports &&
		    port->missed > wb_state_ports(check->before, was)[i].missed)
			wb_finding_explain(wb_finding_of_node(check->findings, "overloaded",
							      node->name,
							      "Node %s cannot keep up with port %s",
							      node->name, port->name),
					   "the device lost packets before a worker read them");
	}
}

/* These end with their cause. The rest come again with the next such packet, however rare. */
static bool is_passing(enum wb_drop reason)
{
	return reason == WB_DROP_LINK_DOWN || reason == WB_DROP_LINK_FAULT ||
	       reason == WB_DROP_QUEUE_FULL || reason == WB_DROP_NO_BUFFER ||
	       reason == WB_DROP_TOO_BIG || reason == WB_DROP_OVERSIZE;
}

static void check_losses(const struct check *check, const struct wb_node_state *node)
{
	for (enum wb_drop reason = WB_DROP_NONE + 1; reason < WB_DROP_END; reason++) {
		const struct wb_loss *loss = wb_state_loss(check->state, node, reason);
		json_t *finding;

		if (!loss || loss->generation != check->state->generation ||
		    loss->time + (is_passing(reason) ? 0 : LOSS_MEMORY) < check->began)
			continue;
		finding = wb_finding_of_node(check->findings, "dropping", node->name,
					     "Node %s drops traffic as %s", node->name,
					     wb_drop_name(reason));
		json_object_set_new(finding, "reason", json_string(wb_drop_name(reason)));
		wb_loss_to_json(check->state, node, loss, finding);
		wb_finding_explain(finding, "%s", wb_drop_help(reason));
		if (json_object_get(finding, "source"))
			wb_finding_explain(finding, "the latest came in on port %s, from %s to %s",
					   wb_json_text(finding, "port"),
					   wb_json_text(finding, "source"),
					   wb_json_text(finding, "destination"));
	}
}

static void check_table(const struct check *check)
{
	struct wb_error ignored;
	json_t *memory = wb_instance_memory(check->instance, &ignored);
	const char *name = check->instance->name;

	if (check->state->refusals &&
	    wb_json_number(memory, "generation") > (json_int_t)check->state->generation)
		wb_finding_explain(
			wb_finding_of_node(check->findings, "stale_table", name,
					   "The dataplane of %s refused its latest table",
					   title_of(name)),
			"`waybill show` says why");
	json_decref(memory);
}

static void report_unreachable(const struct check *check, const json_t *session, const char *host)
{
	const char *why = wb_json_text(session, "unreachable");
	json_t *finding;

	if (strcmp(why, wb_reachability_name(WB_NIC_DOWN)) == 0)
		finding = find_port_down(check->findings, host, "nic");
	else if (strcmp(why, wb_reachability_name(WB_WRONG_HOST)) == 0)
		finding = wb_finding_of_node(check->findings, "other_file", host,
					     "Node %s does not have the address %s, so it runs "
					     "another fabric file",
					     host, wb_json_text(session, "destination"));
	else
		finding = wb_finding_of_node(check->findings, "unreachable", host,
					     "Host %s is unreachable", host);
	wb_finding_explain(finding, "%s cannot reach %s: %s", wb_json_text(session, "node"),
			   wb_json_text(session, "destination"), why);
}

/* The far half of a path is beyond this machine's loops. */
static void check_path(struct check *check, const json_t *path, uint32_t src, uint32_t dst)
{
	uint32_t ev = (uint32_t)wb_json_number(path, "ev"),
		 mtu = (uint32_t)wb_json_number(path, "mtu");
	bool is_silent = json_object_get(path, "failing") &&
			 strcmp(wb_json_text(path, "cause"), wb_cause_name(WB_SILENT)) == 0;
	const struct wb_clos *clos = &check->fabric->clos;
	json_t *finding, *parts;
	struct wb_walk walk;

	if ((!is_silent && !mtu) || ev >= wb_clos_paths(clos, wb_clos_distance(clos, src, dst)) ||
	    strcmp(wb_json_text(path, "state"), wb_state_name(WB_DENIED)) == 0 ||
	    check->paths++ >= MOST_PATHS)
		return;
	walk = wb_clos_walk(clos, src, dst, ev);
	finding = wb_finding_of_node(check->findings, "bad_path", wb_id_text(wb_host(src)).s,
				     "Paths from %s to %s are bad", wb_id_text(wb_host(src)).s,
				     wb_id_text(wb_host(dst)).s);
	wb_finding_explain(finding,
			   is_silent ? "EV %u does not answer" : "EV %u passes only %u bytes", ev,
			   mtu);
	parts = json_array();
	for (unsigned hop = 1; hop < walk.count; hop++) {
		bool rises = walk.hops[hop].tier > walk.hops[hop - 1].tier;

		json_array_append_new(parts, json_string(wb_id_text(walk.hops[hop]).s));
		json_array_append_new(
			parts,
			json_string(
				wb_link_text(walk.hops[hop - rises], walk.hops[hop - !rises]).s));
	}
	json_object_set_new(finding, "unless", parts);
}

static void check_destination(struct check *check, const json_t *session)
{
	const json_t *paths = json_object_get(session, "paths");
	struct wb_error ignored;
	uint32_t src, dst;
	bool is_known = wb_fabric_find_host(check->fabric, wb_json_text(session, "destination"),
					    &dst, &ignored);

	if (json_object_get(session, "unreachable"))
		report_unreachable(check, session,
				   is_known ? wb_id_text(wb_host(dst)).s
					    : wb_json_text(session, "destination"));
	else if (is_known &&
		 wb_clos_find_host(&check->fabric->clos, wb_json_text(session, "node"), &src,
				   &ignored) &&
		 src != dst)
		for (size_t ev = 0; ev < json_array_size(paths); ev++)
			check_path(check, json_array_get(paths, ev), src, dst);
}

static bool check_destinations(struct check *check, struct wb_error *err)
{
	json_t *health = wb_dataplane_ask(check->instance, json_pack("{ss}", "request", "health"),
					  WB_MAIN_TIMEOUT, err);
	const json_t *sessions = json_object_get(health, "watches");
	const char *name = check->instance->name;

	for (size_t i = 0; i < json_array_size(sessions); i++)
		check_destination(check, json_array_get(sessions, i));
	if (json_is_true(json_object_get(health, "unwatched")))
		wb_finding_explain(wb_finding_of_node(check->findings, "unwatched", name,
						      "Some traffic of %s has no failover",
						      title_of(name)),
				   "it has more destinations or paths in use than it can probe");
	json_decref(health);
	return health != NULL;
}

void wb_check_instance(json_t *findings, const struct wb_instance *instance,
		       const struct wb_fabric *fabric, const struct wb_snapshot *before,
		       uint64_t began)
{
	struct check check = {findings, instance, fabric, before->state, .began = began};
	struct wb_liveness liveness = wb_liveness_check(instance);
	struct wb_snapshot snapshot = {0};
	struct wb_error err;

	if (liveness.status != WB_FORWARDING) {
		json_t *finding = wb_find_dataplane_down(findings, instance->name,
							 wb_dataplane_status_name(liveness.status));

		if (liveness.why[0])
			wb_finding_explain(finding, "%s", liveness.why);
	} else if (check_destinations(&check, &err) &&
		   wb_snapshot_take(&snapshot, instance, &err)) {
		check.state = snapshot.state;
		check_table(&check);
		for (uint32_t i = 0; i < check.state->node_count; i++) {
			check_ports(&check, i);
			check_losses(&check, &check.state->nodes[i]);
		}
	} else {
		wb_finding_explain(wb_finding_of_node(findings, "unheard", instance->name,
						      "The state of %s cannot be read",
						      title_of(instance->name)),
				   "%s", err.text);
	}
	wb_snapshot_free(&snapshot);
}

/* Empty unless the instance forwards, from a fabric file. */
static struct wb_digest fabric_digest(const struct wb_instance *instance)
{
	struct wb_error ignored;
	json_t *memory = instance->dataplane ? wb_instance_memory(instance, &ignored) : NULL;
	const json_t *source = json_object_get(memory, "current");
	struct wb_digest digest = {""};
	struct wb_config config;

	if (source && wb_source_parse(source, &config, &ignored)) {
		digest = config.is_fabric ? wb_source_digest(source) : digest;
		wb_config_free(&config);
	}
	json_decref(memory);
	return digest;
}

/* A node that is stopped misses the `drain` and `undrain` that the machine's others get. */
static void check_drains(json_t *findings, const wb_instances *instances,
			 const struct wb_digest *digests)
{
	json_t *records = json_array(), *all = json_object(), *unused;
	struct wb_error ignored;
	const char *drain;

	for (size_t i = 0; i < instances->count; i++) {
		json_t *record =
			digests[i].s[0] ? wb_instance_memory(&instances->at[i], &ignored) : NULL;

		json_object_update(all, json_object_get(record, "drains"));
		json_array_append_new(records, record ? record : json_null());
	}
	for (size_t i = 0; i < instances->count; i++) {
		const char *node = instances->at[i].name;

		json_object_foreach(all, drain, unused)
			if (digests[i].s[0] &&
			    !json_object_get(json_object_get(json_array_get(records, i), "drains"),
					     drain))
				wb_finding_explain(
					wb_finding_of_node(
						findings, "other_drains", node,
						"Node %s lacks a drain that others here have",
						node),
					"run `waybill drain %s` or `waybill undrain %s` again",
					drain, drain);
	}
	json_decref(records);
	json_decref(all);
}

void wb_check_files(json_t *findings, const wb_instances *instances)
{
	struct wb_digest *digests = wb_alloc(instances->count, sizeof(*digests));
	json_t *counts = json_object(), *count;
	const char *digest, *usual = "";
	json_int_t most = 0;

	for (size_t i = 0; i < instances->count; i++) {
		digests[i] = fabric_digest(&instances->at[i]);
		if (digests[i].s[0])
			wb_json_add(counts, digests[i].s, 1);
	}
	/* In a tie no file is the usual one, and all are named. */
	json_object_foreach(counts, digest, count) {
		if (json_integer_value(count) >= most)
			usual = json_integer_value(count) > most ? digest : "";
		most = WB_MAX(most, json_integer_value(count));
	}
	for (size_t i = 0; i < instances->count; i++)
		if (digests[i].s[0] && strcmp(digests[i].s, usual) != 0)
			wb_finding_explain(
				wb_find_other_file(findings, instances->at[i].name, digests[i].s),
				"`waybill show nodes` lists each node's file");
	check_drains(findings, instances, digests);
	json_decref(counts);
	free(digests);
}
