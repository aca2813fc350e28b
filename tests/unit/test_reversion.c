/* Queue pairs that move although their path works, and hashed flows among many paths. */
#include "dataplane/net/craft.h"
#include "dataplane/path/placer.h"
#include "virtual.h"

#define TICK (UINT64_C(1) << 30)
#define GAP (512 * WB_MICROSECOND) /* the default flowlet gap, as a power of two */

/* From h0 to h1, hop 2 of each path is its own. */
#define PINNED "pins: {h0: {h1: [3]}}\n" AMPLE_RATE
#define NARROW "clos: {spines: 4, leaves: 2, hosts_per_leaf: 1}\n"
#define WIDE "clos: {spines: 72, leaves: 2, hosts_per_leaf: 1}\n"

static const struct flow across = {0, 1};

static void break_path(struct fabric *fabric, uint32_t ev, struct fault fault)
{
	fabric_break(fabric, fabric_hop(fabric, across, ev, 2), fault);
}

/* Sends a packet every `gap`. Returns the time until one takes the EV, or else `most`. */
static uint64_t time_to_reach(struct fabric *fabric, uint32_t ev, uint64_t gap, uint64_t most)
{
	uint64_t time = 0;

	for (; time < most && fabric_place(fabric, across) != ev; time += gap)
		fabric_run(fabric, gap);
	return WB_MIN(time, most);
}

/* The flow has left its pin, which has been cut. A tick begins in 20 ms. */
static struct fabric *off_its_pin(void **state, const char *keys)
{
	struct fabric *fabric = fabric_new(state, keys, 1);

	fabric->now += TICK - (fabric->now + 40 * WB_MILLISECOND) % TICK;
	assert_int_equal(fabric_place(fabric, across), 3);
	fabric_run(fabric, INTERVAL);
	fabric_place(fabric, across);
	break_path(fabric, 3, CUT);
	fabric_run(fabric, 20 * WB_MILLISECOND - INTERVAL);
	assert_int_not_equal(fabric_place(fabric, across), 3);
	assert_int_equal(wb_node_counters(fabric->nodes.at[0].node, 0)->flows_moved, 1);
	return fabric;
}

static void a_queue_pair_returns_to_its_pin_in_its_first_pause(void **state)
{
	for (int wide = 0; wide < 2; wide++) {
		struct fabric *fabric = off_its_pin(state, wide ? WIDE PINNED : NARROW PINNED);

		break_path(fabric, 3, (struct fault){0});
		assert_int_equal(time_to_reach(fabric, 3, GAP / 2, TICK / 8), TICK / 8);
		fabric_run(fabric, GAP);
		assert_int_equal(fabric_place(fabric, across), 3);
		fabric_free(fabric);
	}
}

static void one_that_never_pauses_returns_a_tick_later(void **state)
{
	struct fabric *fabric = off_its_pin(state, NARROW PINNED);

	break_path(fabric, 3, (struct fault){0});
	assert_in_range(time_to_reach(fabric, 3, GAP / 2, 3 * TICK), TICK,
			TICK + 21 * WB_MILLISECOND);
	fabric_free(fabric);
}

static void the_pause_has_to_outlast_the_round_trip(void **state)
{
	struct fabric *fabric = off_its_pin(state, NARROW PINNED);

	break_path(fabric, 3, (struct fault){0});
	fabric_run(fabric, 6 * WB_MILLISECOND);
	for (uint32_t ev = 0; ev < 4; ev++)
		break_path(fabric, ev, (struct fault){.delay = 400 * WB_MICROSECOND});
	assert_int_equal(time_to_reach(fabric, 3, 700 * WB_MICROSECOND, TICK / 8), TICK / 8);
	fabric_run(fabric, 2 * GAP);
	assert_int_equal(fabric_place(fabric, across), 3);
	fabric_free(fabric);
}

/* The session ends while the flow is silent, and a new one takes every path for good. */
static void a_pin_that_has_not_answered_is_not_gone_back_to(void **state)
{
	struct fabric *fabric = off_its_pin(state, NARROW PINNED);

	fabric->now += 2 * WB_SESSION_IDLE;
	fabric_run(fabric, INTERVAL);
	assert_int_equal(time_to_reach(fabric, 3, 2 * GAP, TICK + TICK / 8), TICK + TICK / 8);
	fabric_free(fabric);
}

static struct wb_flow_slot only_flow(const struct fabric *fabric)
{
	struct wb_flows *flows = fabric->worker->burst->node.flows;
	size_t slot = 0;

	while (!flows->pairs[slot])
		slot++;
	return (struct wb_flow_slot){&flows->pairs[slot], &flows->states[slot]};
}

static void a_rebalanced_queue_pair_waits_for_a_pause_but_not_for_ever(void **state)
{
	for (int pauses = 0; pauses < 2; pauses++) {
		struct fabric *fabric = fabric_new(state, NARROW AMPLE_RATE, 1);

		assert_int_equal(fabric_place(fabric, across), 0);
		wb_flow_schedule_move(only_flow(fabric), (struct wb_flow_move){2, 500, WB_SECOND},
				      fabric->now);
		assert_int_equal(time_to_reach(fabric, 2, GAP / 2, WB_SECOND), WB_SECOND);
		if (pauses)
			fabric_run(fabric, GAP);
		assert_in_range(time_to_reach(fabric, 2, GAP / 2, 2 * TICK), !pauses,
				pauses ? 0 : 2 * TICK - WB_SECOND);
		assert_int_equal(only_flow(fabric).flow->cut_in, !pauses);
		fabric_free(fabric);
	}
}

static void a_move_to_a_path_that_fails_meanwhile_is_called_off(void **state)
{
	struct fabric *fabric = fabric_new(state, NARROW AMPLE_RATE, 1);

	assert_int_equal(fabric_place(fabric, across), 0);
	wb_flow_schedule_move(only_flow(fabric), (struct wb_flow_move){2, 500, WB_SECOND},
			      fabric->now);
	break_path(fabric, 2, CUT);
	fabric_run(fabric, 10 * INTERVAL);
	assert_int_equal(fabric_place(fabric, across), 0);
	break_path(fabric, 2, (struct fault){0});
	assert_int_equal(time_to_reach(fabric, 2, 2 * GAP, TICK + TICK / 8), TICK + TICK / 8);
	fabric_free(fabric);
}

/* From h0 to h1. It is UDP but not RoCE, so it has no state. */
static uint32_t place_datagram(struct fabric *fabric, uint16_t port)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(fabric->worker->pool);
	const union wb_ip h0 = {.bytes = {0xfd, 0x77, 0, 1, [15] = 1}},
			  h1 = {.bytes = {0xfd, 0x77, 0, 1, [15] = 2}};

	wb_craft_roce(m, &(struct wb_roce_packet){WB_IPV6, h0, h1, port, 2, 128});
	((struct wb_roce *)(&wb_frame_ip(m)->v6 + 1))->udp.dst_port = RTE_BE16(9);
	fabric->worker->burst->now = fabric->now;
	fabric->placing_only = true;
	wb_worker_receive(fabric->worker, (struct wb_arrival){fabric->nodes.at[0].node}, &m, 1);
	fabric->placing_only = false;
	return fabric->last_ev;
}

/* Returns how many took a path that is cut. */
static unsigned send_datagrams(struct fabric *fabric, uint64_t then_wait)
{
	unsigned lost = 0;

	for (uint16_t port = 1; port <= 400; port++)
		lost += !fabric_path_is_sound(fabric, across, place_datagram(fabric, port));
	fabric_run(fabric, then_wait);
	return lost;
}

static void hashed_flows_leave_dead_paths_among_many(void **state)
{
	struct fabric *fabric = fabric_new(state, WIDE "probe_rate: 20000\n", 1);

	for (int second = 0; second < 7; second++)
		send_datagrams(fabric, WB_SECOND);
	break_path(fabric, 20, CUT);
	break_path(fabric, 50, CUT);
	assert_int_not_equal(send_datagrams(fabric, 50 * WB_MILLISECOND), 0);
	assert_int_equal(send_datagrams(fabric, 0), 0);
	fabric_free(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_queue_pair_returns_to_its_pin_in_its_first_pause),
		cmocka_unit_test(one_that_never_pauses_returns_a_tick_later),
		cmocka_unit_test(the_pause_has_to_outlast_the_round_trip),
		cmocka_unit_test(a_pin_that_has_not_answered_is_not_gone_back_to),
		cmocka_unit_test(a_rebalanced_queue_pair_waits_for_a_pause_but_not_for_ever),
		cmocka_unit_test(a_move_to_a_path_that_fails_meanwhile_is_called_off),
		cmocka_unit_test(hashed_flows_leave_dead_paths_among_many),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
