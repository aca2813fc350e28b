#include "survey.h"

#include <waybill/clock.h>
#include <waybill/path_state.h>

#include "checks.h"
#include "control/instance/liveness.h"
#include "diagnosis.h"
#include "lopsided.h"
#include "probe_test.h"

#define MOST_ROUNDS 160
#define LEAST_ROUNDS 8
#define TEST_TIME (400 * WB_MILLISECOND)

/* Adds `sign` times each port's counts to ports["NODE>PEER"]. */
static void count_ports(const struct wb_state *state, int sign, json_t *ports)
{
	for (const struct wb_node_state *node = state->nodes;
	     node < state->nodes + state->node_count; node++) {
		struct wb_counters *counters = wb_state_sum(state, node);

		for (uint32_t at = 0; at < node->ports; at++) {
			const struct wb_port_state *port = &wb_state_ports(state, node)[at];
			char *name = wb_format("%s>%s", node->name, port->peer_node);

			if (!json_object_get(ports, name))
				json_object_set_new(ports, name, json_object());
			wb_json_add(json_object_get(ports, name), "sent",
				    sign * (json_int_t)counters->ports[at].tx_packets);
			wb_json_add(json_object_get(ports, name), "received",
				    sign * (json_int_t)counters->ports[at].rx_packets);
			json_object_set_new(json_object_get(ports, name), "up",
					    json_boolean(port->up));
			free(name);
		}
		free(counters);
	}
}

/* Empty where there are no counters to read; the checks then say why. */
static struct wb_snapshot snapshot_of(const struct wb_instance *instance)
{
	struct wb_snapshot snapshot = {0};
	struct wb_error ignored;

	if (instance->dataplane && wb_liveness_check(instance).status != WB_FROZEN &&
	    wb_snapshot_take(&snapshot, instance, &ignored))
		return snapshot;
	wb_snapshot_free(&snapshot);
	return (struct wb_snapshot){0};
}

static uint32_t rounds_for(const struct wb_fabric *fabric)
{
	uint64_t round = WB_MAX(fabric->probing.interval * WB_MICROSECOND,
				wb_clos_loops(&fabric->clos) * WB_SECOND / fabric->probing.rate);

	return (uint32_t)WB_MIN(WB_MAX(TEST_TIME / round, LEAST_ROUNDS), MOST_ROUNDS);
}

static void finish_instance(json_t *survey, const struct wb_instance *instance,
			    const struct wb_snapshot *before)
{
	struct wb_snapshot after = snapshot_of(instance);

	if (before->state && after.state) {
		count_ports(before->state, -1, json_object_get(survey, "ports"));
		count_ports(after.state, 1, json_object_get(survey, "ports"));
		wb_snapshot_add_health(&after);
		wb_find_lopsided(json_object_get(survey, "lopsided"), &after);
	}
	wb_snapshot_free(&after);
}

json_t *wb_survey(const wb_instances *instances, const struct wb_fabric *fabric,
		  struct wb_error *err)
{
	struct wb_snapshot *before = wb_alloc(instances->count, sizeof(*before));
	uint64_t began = wb_now();
	json_t *survey;

	for (size_t i = 0; i < instances->count; i++)
		before[i] = snapshot_of(&instances->at[i]);
	survey = json_pack(
		"{so s{} s[] s[]}", "loops",
		wb_run_probe_test(instances, json_pack("{si}", "rounds", rounds_for(fabric)), err),
		"ports", "findings", "lopsided");
	for (size_t i = 0; i < instances->count; i++) {
		if (survey) {
			finish_instance(survey, &instances->at[i], &before[i]);
			wb_check_instance(json_object_get(survey, "findings"), &instances->at[i],
					  fabric, &before[i], began);
		}
		wb_snapshot_free(&before[i]);
	}
	free(before);
	return survey;
}

static void add_silent_paths(json_t *lines, const json_t *session, const char *peer)
{
	json_t *path;
	size_t ev;

	json_array_foreach(json_object_get(session, "paths"), ev, path)
		if (!wb_json_number(path, "answered") &&
		    strcmp(wb_json_text(path, "state"), wb_state_name(WB_DENIED)) != 0)
			json_array_append_new(
				lines, json_sprintf("%s has no answer from %s on EV %zu",
						    wb_json_text(session, "node"), peer, ev));
}

json_t *wb_survey_peers(const wb_instances *instances, const struct wb_fabric *fabric,
			const json_t *peers, struct wb_error *err)
{
	json_t *lines = json_array(), *peer;
	size_t i;

	json_array_foreach(peers, i, peer) {
		const char *name = json_string_value(peer);
		struct wb_host_addresses addresses;
		const struct wb_prefix *first;
		struct wb_error unknown;
		json_t *sessions;
		uint32_t host;

		if (!name || !wb_clos_find_host(&fabric->clos, name, &host, &unknown))
			continue;
		wb_fabric_addresses(fabric, host, &addresses);
		first = &addresses.at->address;
		sessions = wb_run_probe_test(instances,
					     json_pack("{ss si}", "destination",
						       wb_ip_text(first->ip, first->family).s,
						       "rounds", LEAST_ROUNDS),
					     err);
		if (!sessions) {
			json_decref(lines);
			return NULL;
		}
		for (size_t at = 0; at < json_array_size(sessions); at++)
			add_silent_paths(lines, json_array_get(sessions, at), name);
		json_decref(sessions);
	}
	return lines;
}

/* Machines count over different spans of time, so only counts from one survey can be compared. */
static struct wb_link_counts link_counts(void *context, struct wb_id lower, struct wb_id upper)
{
	char *up = wb_format("%s>%s", wb_id_text(lower).s, wb_id_text(upper).s);
	char *down = wb_format("%s>%s", wb_id_text(upper).s, wb_id_text(lower).s);
	struct wb_link_counts counts = {0};
	json_t *survey;
	size_t i;

	json_array_foreach((json_t *)context, i, survey) {
		const json_t *ports = json_object_get(survey, "ports");
		const json_t *a = json_object_get(ports, up), *b = json_object_get(ports, down);

		counts.no_carrier |= json_is_false(json_object_get(a, "up")) ||
				     json_is_false(json_object_get(b, "up"));
		if (a && b) {
			counts.known = true;
			counts.sent =
				(uint64_t)(wb_json_number(a, "sent") + wb_json_number(b, "sent"));
			counts.received = (uint64_t)(wb_json_number(a, "received") +
						     wb_json_number(b, "received"));
		}
	}
	free(down);
	free(up);
	return counts;
}

static void add_witness(struct wb_evidence *evidence, const json_t *session)
{
	const json_t *paths = json_object_get(session, "paths");
	struct wb_witness witness;
	struct wb_error ignored;

	if (json_array_size(paths) != wb_clos_loops(evidence->clos) ||
	    !wb_clos_find_host(evidence->clos, wb_json_text(session, "node"), &witness.host,
			       &ignored))
		return;
	witness.loops = wb_alloc(json_array_size(paths), sizeof(*witness.loops));
	for (size_t at = 0; at < json_array_size(paths); at++)
		witness.loops[at] = wb_loop_result_of(json_array_get(paths, at));
	*WB_APPEND(evidence->witnesses) = witness;
}

json_t *wb_surveys_diagnose(const json_t *surveys, const struct wb_clos *clos, struct wb_error *err)
{
	struct wb_evidence evidence = {clos, .counts = link_counts, .context = (void *)surveys};
	json_t *result = NULL;

	for (size_t i = 0; i < json_array_size(surveys); i++) {
		const json_t *loops = json_object_get(json_array_get(surveys, i), "loops");

		for (size_t at = 0; at < json_array_size(loops); at++)
			add_witness(&evidence, json_array_get(loops, at));
	}
	if (evidence.witnesses.count)
		result = wb_diagnose(&evidence);
	else
		wb_fail(err,
			"no placer is probing; one must be running, with 'probe_interval' not off");
	WB_EACH(witness, evidence.witnesses)
		free(witness->loops);
	free(evidence.witnesses.at);
	return result;
}
