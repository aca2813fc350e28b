/* What `doctor` makes of an on-demand test of a fabric with known faults, in virtual time. */
#include "control/fabric/names.h"
#include "control/health/localize.h"
#include "dataplane/probe/status.h"
#include "virtual.h"

#define ROUNDS 160
#define GRACE (10 * WB_MILLISECOND) /* for the last probes to come back */
#define PAIRS 40
#define FAINT_FAULTS 150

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

static struct wb_link_counts link_counts(const void *fabric, struct wb_fabric_link link)
{
	const struct wire *wire = fabric_wire(fabric, link.lower, link.upper);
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

static struct wb_session_status loops_of(struct fabric *fabric, uint32_t host)
{
	const struct wb_table *table = fabric->nodes.at[host].node->table;
	struct wb_health *health = &fabric->prober->health;
	uint64_t key = wb_session_paths_of(table, &(struct wb_session_id){table->name_hash}).key;
	struct wb_session_status status;

	assert_true(wb_session_status_of(health, wb_session_find(health, key), table, 1, &status));
	assert_true(status.done);
	WB_EACH(loop, status.paths)
		assert_int_equal(loop->sent, ROUNDS);
	return status;
}

static struct wb_link_faults test_loops(struct fabric *fabric)
{
	struct wb_link_evidence evidence = {&fabric->config.fabric, .counts = link_counts,
					    .context = fabric};
	uint32_t hosts = wb_clos_count(fabric->clos, WB_HOST);
	struct wb_link_faults result;
	wb_sessions sessions = {0};

	for (uint32_t host = 0; host < hosts; host++) {
		struct wb_probe_request request = {
			.id = {fabric->nodes.at[host].node->table->name_hash}, 1, ROUNDS};

		assert_true(wb_health_request(&fabric->prober->health, &request));
		fabric_run(fabric, 0);
	}
	fabric_run(fabric, ROUNDS * INTERVAL + GRACE);
	for (uint32_t host = 0; host < hosts; host++)
		*WB_APPEND(sessions) = loops_of(fabric, host);
	WB_EACH(session, sessions)
		*WB_APPEND(evidence.loops) = session;
	result = wb_localize_faults(&evidence);
	assert_int_equal(result.placers, hosts);
	wb_sessions_free(&sessions);
	free(evidence.loops.at);
	return result;
}

static const struct wire *wire_named(const struct fabric *fabric, const char *name)
{
	struct wb_fabric_link link;
	struct wb_error err;

	assert_true(wb_find_link(&fabric->config.fabric, name, &link, &err));
	return fabric_wire(fabric, link.lower, link.upper);
}

static char *finding_text(const struct wb_finding *finding)
{
	return json_dumps(wb_to_json(&wb_finding_schema, finding), 0);
}

/* A certain finding names only bad links, and any other names at least one. */
static void assert_fair(const struct fabric *fabric, const wb_findings *findings)
{
	WB_EACH(finding, *findings) {
		size_t bad = 0;

		WB_EACH(name, finding->links)
			bad += is_faulty(wire_named(fabric, *name));
		if (bad == 0 || (finding->certain && bad < finding->links.count))
			fail_msg("unfair: %s", finding_text(finding));
	}
}

static void assert_named(const struct fabric *fabric, const wb_findings *findings, uint32_t part,
			 const char *kind)
{
	const struct node *node = fabric_switch(fabric, part);

	WB_EACH(finding, *findings) {
		const char *name = finding->switch_name.s;

		if (!finding->certain || strcmp(wb_fault_name(finding->fault), kind) != 0)
			continue;
		if (node ? strcmp(name, wb_name_of_node(&fabric->config.fabric, node->id).s) == 0
			 : !name[0] && wire_named(fabric, finding->links.at[0]) ==
					       &fabric->wires.at[part])
			return;
	}
	WB_EACH(finding, *findings)
		print_error("%s\n", finding_text(finding));
	fail_msg("part %u is %s, but no finding says so", part, kind);
}

static void a_sound_fabric_has_no_findings(void **state)
{
	for (const struct shape *shape = shapes; shape < shapes + WB_COUNT(shapes); shape++) {
		struct fabric *fabric = fabric_new(state, shape->keys, 0);
		struct wb_link_faults result = test_loops(fabric);

		assert_int_equal(result.findings.count, 0);
		assert_int_equal(result.links_tested, shape->links);
		wb_findings_free(&result.findings);
		fabric_free(fabric);
	}
}

static void diagnose_one(void **state, const struct shape *shape, uint32_t part,
			 const struct kind *kind)
{
	struct fabric *fabric = fabric_new(state, shape->keys, part);
	struct wb_link_faults result;

	fabric_break(fabric, part, kind->fault);
	result = test_loops(fabric);
	assert_named(fabric, &result.findings, part, kind->name);
	assert_fair(fabric, &result.findings);
	wb_findings_free(&result.findings);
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
		struct wb_link_faults result;

		for (int i = 0; i < 2; i++) {
			uint32_t part = rig_between(&seed, 0, fabric_parts(fabric) - 1);
			uint32_t kind = rig_between(&seed, 0, WB_COUNT(kinds) - 1);

			fabric_break(fabric, part, part < shape->links ? kinds[kind].fault : CUT);
		}
		result = test_loops(fabric);
		assert_int_not_equal(result.findings.count, 0);
		assert_fair(fabric, &result.findings);
		wb_findings_free(&result.findings);
		fabric_free(fabric);
	}
}

/* About one probe of each loop suffers, so a link's own loop is often luckier than the next. */
static void faint_faults_blame_no_good_link(void **state)
{
	for (uint64_t seed = 0; seed < 2 * FAINT_FAULTS; seed++) {
		struct fabric *fabric = fabric_new(
			state, "clos: {spines: 2, leaves: 2, hosts_per_leaf: 1}\n", seed);
		struct wb_link_faults result;

		fabric_break(fabric, 0,
			     seed % 2 ? (struct fault){.loss = 4}
				      : (struct fault){.corruption = 6});
		result = test_loops(fabric);
		assert_fair(fabric, &result.findings);
		wb_findings_free(&result.findings);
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
