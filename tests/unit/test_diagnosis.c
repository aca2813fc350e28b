/* What `doctor` makes of an on-demand test of a fabric with known faults, in virtual time. */
#include "control/health/diagnosis.h"
#include "dataplane/probe/status.h"
#include "virtual.h"

#define ROUNDS 160
#define GRACE (10 * WB_MILLISECOND) /* for the last probes to come back */
#define PAIRS 40
#define FAINT_FAULTS 150

static json_t *wb_session_report(struct wb_health *health, const struct wb_session *session,
				 const struct wb_table *table, uint32_t test)
{
	struct wb_session_status status;
	json_t *json = wb_session_status_of(health, session, table, test, &status)
			       ? wb_to_json(&wb_session_status_schema, &status)
			       : NULL;

	free(status.paths.at);
	return json;
}

static const struct shape {
	const char *keys;
	uint32_t links, switches;
} shapes[] = {{TWO_TIERS AMPLE_RATE, 30, 12}, {THREE_TIERS AMPLE_RATE, 48, 24}};

static const struct kind {
	const char *name;
	struct fault fault;
} kinds[] = {{"dead", {.loss = 1000}},
	     {"lossy", {.loss = 100}},
	     {"slow", {.delay = WB_MILLISECOND}},
	     {"corrupting", {.corruption = 200}},
	     {"small_mtu", {.mtu = 1500}},
	     {"dead", {.no_carrier = true}}};

static struct wb_link_counts link_counts(void *fabric, struct wb_id lower, struct wb_id upper)
{
	const struct wire *wire = fabric_wire(fabric, lower, upper);
	struct wb_link_counts counts = {true, wire->fault.no_carrier};

	for (int end = 0; end < 2; end++) {
		const struct wb_tx_port *far = wire->ends[end];
		const struct wb_port_counters *port =
			&wb_node_counters(far->peer, 0)->ports[far->peer_port];

		counts.sent += port->tx_packets;
		counts.received += port->rx_packets;
	}
	return counts;
}

static struct wb_witness witness_of(struct fabric *fabric, uint32_t host)
{
	const struct wb_table *table = fabric->nodes.at[host].node->table;
	struct wb_health *health = &fabric->prober->health;
	uint64_t key = wb_session_paths_of(table, &(struct wb_subject){table->name_hash}).key;
	json_t *report = wb_session_report(health, wb_session_find(health, key), table, 1);
	const json_t *paths = json_object_get(report, "paths");
	struct wb_witness witness = {host,
				     wb_alloc(json_array_size(paths), sizeof(*witness.loops))};

	assert_true(json_is_true(json_object_get(report, "done")));
	for (size_t i = 0; i < json_array_size(paths); i++) {
		witness.loops[i] = wb_loop_result_of(json_array_get(paths, i));
		assert_int_equal(witness.loops[i].sent, ROUNDS);
	}
	json_decref(report);
	return witness;
}

static json_t *examine(struct fabric *fabric)
{
	struct wb_evidence evidence = {fabric->clos, .counts = link_counts, .context = fabric};
	uint32_t hosts = wb_clos_count(fabric->clos, WB_HOST);
	json_t *result;

	for (uint32_t host = 0; host < hosts; host++) {
		struct wb_probe_request request = {
			.subject = {fabric->nodes.at[host].node->table->name_hash}, 1, ROUNDS};

		assert_true(wb_health_request(&fabric->prober->health, &request));
		fabric_run(fabric, 0);
	}
	fabric_run(fabric, ROUNDS * INTERVAL + GRACE);
	for (uint32_t host = 0; host < hosts; host++)
		*WB_APPEND(evidence.witnesses) = witness_of(fabric, host);
	result = wb_diagnose(&evidence);
	WB_EACH(witness, evidence.witnesses)
		free(witness->loops);
	free(evidence.witnesses.at);
	return result;
}

static const struct wire *wire_named(const struct fabric *fabric, const json_t *name)
{
	struct wb_id ends[2];
	struct wb_error err;

	assert_true(wb_clos_find_link(fabric->clos, json_string_value(name), ends, &err));
	return fabric_wire(fabric, ends[0], ends[1]);
}

static bool is_certain(const json_t *finding)
{
	return json_is_true(json_object_get(finding, "certain"));
}

/* A certain finding names only bad links, and any other names at least one. */
static void assert_fair(const struct fabric *fabric, const json_t *result)
{
	const json_t *finding, *name;
	size_t i, j;

	json_array_foreach(json_object_get(result, "findings"), i, finding) {
		const json_t *links = json_object_get(finding, "links");
		size_t bad = 0;

		json_array_foreach(links, j, name)
			bad += is_faulty(wire_named(fabric, name));
		if (bad == 0 || (is_certain(finding) && bad < json_array_size(links)))
			fail_msg("unfair: %s", json_dumps(finding, 0));
	}
}

static void assert_named(const struct fabric *fabric, const json_t *result, uint32_t part,
			 const char *kind)
{
	const struct node *node = fabric_switch(fabric, part);
	const json_t *finding;
	size_t i;

	json_array_foreach(json_object_get(result, "findings"), i, finding) {
		const json_t *links = json_object_get(finding, "links");
		const char *name = json_string_value(json_object_get(finding, "switch"));

		if (!is_certain(finding) ||
		    strcmp(json_string_value(json_object_get(finding, "fault")), kind) != 0)
			continue;
		if (node ? name && strcmp(name, wb_id_text(node->id).s) == 0
			 : !name && wire_named(fabric, json_array_get(links, 0)) ==
					    &fabric->wires.at[part])
			return;
	}
	fail_msg("part %u is %s, but: %s", part, kind, json_dumps(result, 0));
}

static void a_sound_fabric_has_no_findings(void **state)
{
	for (const struct shape *shape = shapes; shape < shapes + WB_COUNT(shapes); shape++) {
		struct fabric *fabric = fabric_new(state, shape->keys, 0);
		json_t *result = examine(fabric);

		assert_int_equal(json_array_size(json_object_get(result, "findings")), 0);
		assert_int_equal(json_integer_value(json_object_get(result, "links_tested")),
				 shape->links);
		json_decref(result);
		fabric_free(fabric);
	}
}

static void diagnose_one(void **state, const struct shape *shape, uint32_t part,
			 const struct kind *kind)
{
	struct fabric *fabric = fabric_new(state, shape->keys, part);
	json_t *result;

	fabric_break(fabric, part, kind->fault);
	result = examine(fabric);
	assert_named(fabric, result, part, kind->name);
	assert_fair(fabric, result);
	json_decref(result);
	fabric_free(fabric);
}

static void each_single_fault_is_named_with_its_kind(void **state)
{
	for (const struct shape *shape = shapes; shape < shapes + WB_COUNT(shapes); shape++)
		for (uint32_t part = 0; part < shape->links + shape->switches; part++)
			for (size_t i = 0; i < (part < shape->links ? WB_COUNT(kinds) : 1); i++)
				diagnose_one(state, shape, part, &kinds[i]);
}

static void pairs_of_faults_blame_no_good_link(void **state)
{
	for (uint64_t seed = 0, n = 0; n < 2 * PAIRS; n++) {
		const struct shape *shape = &shapes[n % 2];
		struct fabric *fabric = fabric_new(state, shape->keys, n);
		json_t *result;

		for (int i = 0; i < 2; i++) {
			uint32_t part = rig_between(&seed, 0, fabric_parts(fabric) - 1);
			uint32_t kind = rig_between(&seed, 0, WB_COUNT(kinds) - 1);

			fabric_break(fabric, part, part < shape->links ? kinds[kind].fault : CUT);
		}
		result = examine(fabric);
		assert_int_not_equal(json_array_size(json_object_get(result, "findings")), 0);
		assert_fair(fabric, result);
		json_decref(result);
		fabric_free(fabric);
	}
}

/* About one probe of each loop suffers, so a link's own loop is often luckier than the next. */
static void faint_faults_blame_no_good_link(void **state)
{
	for (uint64_t seed = 0; seed < 2 * FAINT_FAULTS; seed++) {
		struct fabric *fabric = fabric_new(
			state, "clos: {spines: 2, leaves: 2, hosts_per_leaf: 1}\n", seed);
		json_t *result;

		fabric_break(fabric, 0,
			     seed % 2 ? (struct fault){.loss = 4}
				      : (struct fault){.corruption = 6});
		result = examine(fabric);
		assert_fair(fabric, result);
		json_decref(result);
		fabric_free(fabric);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sound_fabric_has_no_findings),
		cmocka_unit_test(each_single_fault_is_named_with_its_kind),
		cmocka_unit_test(pairs_of_faults_blame_no_good_link),
		cmocka_unit_test(faint_faults_blame_no_good_link),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
