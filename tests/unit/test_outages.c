/* Shrunk MTUs and destinations that cannot be reached, in virtual time. */
#include <zlib.h>

#include "control/health/localize.h"
#include "dataplane/probe/status.h"
#include "dataplane/slow/probe.h"
#include "virtual.h"

#define SMALL "clos: {planes: 2, spines: 2, leaves: 2, hosts_per_leaf: 1}\n" AMPLE_RATE
#define PATHS 4
#define FLOWS 12
#define FULL_MTU 9000
/* A path is checked every 64 rounds, and four losses condemn it. */
#define TO_NOTICE ((64 + 4 + PATHS + 2) * INTERVAL)
#define TO_MEASURE (64 * INTERVAL)

static const struct flow across = {0, 1};

/* The status of h0's loops, or of its paths to h1. With no such session it has no paths. */
static struct wb_session_status status_of(struct fabric *fabric, bool loops)
{
	const struct wb_table *table = fabric->nodes.at[0].node->table;
	struct wb_health *health = &fabric->prober->health;
	struct wb_session_status status = {0};

	for (uint32_t i = 0; i < fabric->prober->count; i++) {
		const struct wb_session *session = &health->sessions[fabric->prober->active[i]];

		if (session->id.node == table->name_hash && wb_is_loop(&session->id) == loops) {
			assert_true(wb_session_status_of(health, session, table, 0, &status));
			break;
		}
	}
	return status;
}

static void assert_reachability(struct fabric *fabric, const char *expected)
{
	struct wb_session_status status = status_of(fabric, false);

	assert_non_null(status.paths.at);
	assert_string_equal(wb_unreachable_names[status.reachability], expected);
	free(status.paths.at);
}

static uint32_t mtu_of(struct fabric *fabric, uint32_t ev)
{
	struct wb_session_status status = status_of(fabric, false);
	uint32_t mtu = ev < status.paths.count ? status.paths.at[ev].mtu.value : 0;

	free(status.paths.at);
	return mtu ? mtu : FULL_MTU;
}

/* The paths that flows are on, as a mask. */
static uint32_t paths_in_use(struct fabric *fabric)
{
	uint32_t mask = 0;

	for (uint32_t number = 0; number < FLOWS; number++)
		mask |= 1u << fabric_place(fabric, (struct flow){0, 1, number});
	return mask;
}

/* With `entropy`, flows are on every path that is good, and on no other. */
static struct fabric *in_use(void **state, const char *keys, uint64_t seed)
{
	char *all = wb_format("%splacement: entropy\n", keys);
	struct fabric *fabric = fabric_new(state, all, seed);

	free(all);
	paths_in_use(fabric);
	fabric_run(fabric, rig_between(&fabric->seed, 10, 200) * INTERVAL);
	assert_int_equal(paths_in_use(fabric), 0xf);
	return fabric;
}

static void shrink(struct fabric *fabric, uint32_t ev, unsigned hop, uint32_t mtu)
{
	fabric_break(fabric, fabric_hop(fabric, across, ev, hop), (struct fault){.mtu = mtu});
}

static uint64_t failures(const struct fabric *fabric)
{
	return wb_node_counters(fabric->nodes.at[0].node, 0)->path_failures;
}

static void a_shrunk_path_is_left_measured_and_used_again(void **state)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct fabric *fabric = in_use(state, SMALL, seed);
		uint32_t ev = seed % PATHS, hop = 1 + seed / PATHS % 2;

		/* It then shrinks further or grows, by chance. */
		for (int change = 0; change < 3; change++) {
			uint32_t mtu =
				seed ? rig_between(&fabric->seed, 576, FULL_MTU - 1) : FULL_MTU - 1;

			shrink(fabric, ev, hop, mtu);
			fabric_run(fabric, TO_NOTICE);
			assert_int_equal(paths_in_use(fabric), 0xf & ~(1u << ev));
			fabric_run(fabric, TO_MEASURE);
			assert_int_equal(mtu_of(fabric, ev), mtu);
		}
		shrink(fabric, ev, hop, 0);
		fabric_run(fabric, TO_NOTICE + TO_MEASURE);
		assert_int_equal(paths_in_use(fabric), 0xf);
		assert_int_equal(mtu_of(fabric, ev), FULL_MTU);
		assert_int_equal(failures(fabric), 1);
		fabric_free(fabric);
	}
}

static void where_all_paths_shrink_alike_nothing_moves_and_failover_goes_on(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct fabric *fabric = in_use(state, SMALL, seed);

		shrink(fabric, 0, 3, 1500);
		shrink(fabric, 1, 3, 1500);
		fabric_run(fabric, TO_NOTICE + TO_MEASURE);
		assert_int_equal(failures(fabric), 0);
		for (uint32_t ev = 0; ev < PATHS; ev++)
			assert_int_equal(mtu_of(fabric, ev), 1500);
		fabric_break(fabric, fabric_hop(fabric, across, 2, 1), CUT);
		fabric_run(fabric, 4 * INTERVAL);
		assert_int_equal(paths_in_use(fabric), 0xb);
		fabric_free(fabric);
	}
}

static void a_shrunk_path_serves_when_the_others_are_dead(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	shrink(fabric, 0, 1, 1500);
	fabric_run(fabric, TO_NOTICE);
	for (uint32_t ev = 1; ev < PATHS; ev++)
		fabric_break(fabric, fabric_hop(fabric, across, ev, 1), CUT);
	fabric_run(fabric, 24 * INTERVAL);
	assert_int_equal(paths_in_use(fabric), 1);
	fabric_free(fabric);
}

static void loss_is_not_taken_for_a_small_mtu(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	fabric_break(fabric, fabric_hop(fabric, across, 0, 1), (struct fault){.loss = 100});
	for (int check = 0; check < 200; check++) {
		fabric_run(fabric, TO_MEASURE);
		assert_int_equal(mtu_of(fabric, 0), FULL_MTU);
	}
	fabric_free(fabric);
}

/* The first release has a pattern where this one has the destination's family and its verdict. */
static bool write_the_first_releases_pattern(struct fabric *fabric, const struct flight *flight)
{
	struct wb_probe *probe = rte_pktmbuf_mtod_offset(flight->packet, struct wb_probe *,
							 WB_ETHER_BYTES + WB_OUTER_BYTES);

	memset(&probe->far_end, 0xa5, 12);
	probe->crc = rte_cpu_to_le_32(
		(uint32_t)crc32(0, (const Bytef *)probe, offsetof(struct wb_probe, crc)));
	return false;
}

static void probes_of_the_first_release_condemn_nothing(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	fabric->intercept = write_the_first_releases_pattern;
	fabric_run(fabric, 4 * TO_NOTICE);
	assert_int_equal(fabric->prober->change_count, 0);
	fabric_free(fabric);
}

static void cut_off_h1(struct fabric *fabric, struct fault fault)
{
	for (uint32_t plane = 0; plane < 2; plane++)
		fabric_break(fabric, fabric_hop(fabric, across, plane, 3), fault);
}

static void a_host_that_is_cut_off_stays_unreachable_after_its_senders_give_up(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	cut_off_h1(fabric, CUT);
	fabric_run(fabric, 990 * WB_MILLISECOND);
	assert_reachability(fabric, "");
	fabric_run(fabric, 20 * WB_MILLISECOND);
	assert_reachability(fabric, "no answer");
	assert_int_equal(failures(fabric), PATHS);
	fabric_run(fabric, 600 * WB_SECOND);
	assert_reachability(fabric, "no answer");
	assert_int_equal(paths_in_use(fabric), 0xf);

	cut_off_h1(fabric, (struct fault){0});
	fabric_run(fabric, WB_LOOP_INTERVAL + 2 * INTERVAL);
	assert_reachability(fabric, "");
	assert_int_equal(paths_in_use(fabric), 0xf);
	fabric_run(fabric, 2 * WB_SESSION_IDLE);
	assert_null(status_of(fabric, false).paths.at);
	fabric_free(fabric);
}

static void an_answer_on_a_drained_path_does_not_make_a_host_reachable(void **state)
{
	struct fabric *fabric = fabric_new(state, SMALL "drained: [p1]\n", 0);

	paths_in_use(fabric);
	fabric_break(fabric, fabric_hop(fabric, across, 0, 3), CUT);
	fabric_run(fabric, 1100 * WB_MILLISECOND);
	assert_reachability(fabric, "no answer");
	fabric_free(fabric);
}

static void a_placer_that_is_descheduled_finds_nothing_unreachable(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	/* Each stall begins with a round's probes on their way. */
	for (int stall = 0; stall < 10; stall++) {
		fabric_run(fabric, 2 * INTERVAL - fabric->now % INTERVAL);
		fabric->now += 4 * WB_SECOND;
		paths_in_use(fabric);
		fabric_run(fabric, 0);
	}
	assert_int_equal(fabric->prober->change_count, 0);
	fabric_free(fabric);
}

static void the_far_placer_tells_of_its_nic(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	for (int down = 1; down >= 0; down--) {
		fabric->nodes.at[1].node->table->ingress[0].down = down;
		fabric_run(fabric, 2 * INTERVAL);
		assert_reachability(fabric, down ? "NIC down" : "");
	}
	fabric_free(fabric);
}

static void each_cut_counts_even_while_the_path_is_proving_itself(void **state)
{
	struct fabric *fabric = in_use(state, SMALL, 0);

	/* From the third on, the path needs more proof than it has time for. */
	for (uint64_t cuts = 1; cuts <= 6; cuts++) {
		fabric_break(fabric, fabric_hop(fabric, across, 0, 1), CUT);
		fabric_run(fabric, 40 * INTERVAL);
		fabric_break(fabric, fabric_hop(fabric, across, 0, 1), (struct fault){0});
		fabric_run(fabric, 40 * INTERVAL);
		assert_int_equal(failures(fabric), cuts);
	}
	fabric_free(fabric);
}

static void a_path_returns_though_round_trips_are_many_intervals(void **state)
{
	struct fabric *fabric = fabric_new(state, SMALL "placement: entropy\n", 0);
	uint32_t link = fabric_hop(fabric, across, 0, 1);

	cut_off_h1(fabric, (struct fault){.delay = 5 * INTERVAL});
	paths_in_use(fabric);
	fabric_break(fabric, link, CUT);
	fabric_run(fabric, 30 * INTERVAL);
	assert_int_equal(paths_in_use(fabric), 0xe);
	fabric_break(fabric, link, (struct fault){0});
	fabric_run(fabric, (10 + 16 + 4) * INTERVAL);
	assert_int_equal(paths_in_use(fabric), 0xf);
	fabric_free(fabric);
}

/* The one fault that h0's loops show with no on-demand test, or "". */
static void assert_loops_show(struct fabric *fabric, const char *fault)
{
	const struct wb_session_status status = status_of(fabric, true), *loops = &status;
	struct wb_link_faults faults =
		wb_localize_faults(&(struct wb_link_evidence){&fabric->config.fabric, {&loops, 1}});

	assert_int_equal(faults.placers, 1);
	assert_int_equal(faults.findings.count, fault[0] != '\0');
	WB_EACH(finding, faults.findings)
		assert_string_equal(wb_fault_name(finding->fault), fault);
	wb_findings_free(&faults.findings);
	free(status.paths.at);
}

static void idle_loops_show_each_fault_and_its_end(void **state)
{
	static const struct {
		const char *name;
		struct fault fault;
	} kinds[] = {{"dead", {.loss = 1000}},
		     {"dead", {.no_carrier = true}},
		     {"lossy", {.loss = 100}},
		     {"slow", {.delay = WB_MILLISECOND}},
		     {"small_mtu", {.mtu = 4000}}};

	for (size_t i = 0; i < 2 * WB_COUNT(kinds); i++) {
		struct fabric *fabric = fabric_new(state, SMALL, i);
		uint32_t part = fabric_hop(fabric, across, 0, i % 2);

		fabric_run(fabric, 2 * WB_SECOND);
		assert_loops_show(fabric, "");
		fabric_break(fabric, part, kinds[i / 2].fault);
		fabric_run(fabric, 7 * WB_SECOND);
		assert_loops_show(fabric, kinds[i / 2].name);
		fabric_break(fabric, part, (struct fault){0});
		fabric_run(fabric, kinds[i / 2].fault.loss == 100 ? 7 * WB_SECOND : 4 * WB_SECOND);
		assert_loops_show(fabric, "");
		fabric_free(fabric);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_shrunk_path_is_left_measured_and_used_again),
		cmocka_unit_test(where_all_paths_shrink_alike_nothing_moves_and_failover_goes_on),
		cmocka_unit_test(a_shrunk_path_serves_when_the_others_are_dead),
		cmocka_unit_test(loss_is_not_taken_for_a_small_mtu),
		cmocka_unit_test(probes_of_the_first_release_condemn_nothing),
		cmocka_unit_test(
			a_host_that_is_cut_off_stays_unreachable_after_its_senders_give_up),
		cmocka_unit_test(an_answer_on_a_drained_path_does_not_make_a_host_reachable),
		cmocka_unit_test(a_placer_that_is_descheduled_finds_nothing_unreachable),
		cmocka_unit_test(the_far_placer_tells_of_its_nic),
		cmocka_unit_test(each_cut_counts_even_while_the_path_is_proving_itself),
		cmocka_unit_test(a_path_returns_though_round_trips_are_many_intervals),
		cmocka_unit_test(idle_loops_show_each_fault_and_its_end),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
