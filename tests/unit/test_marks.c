/* What placers do about congestion marks, in virtual time. */
#include "dataplane/hold/signals.h"
#include "virtual.h"

#define PATHS 4
#define ALL 0xfu
#define SKIP (100 * WB_MICROSECOND)
#define GAP (10 * WB_MICROSECOND)
#define ONE_WAY (4 * WB_MICROSECOND) /* four wires */

/* From h0 to h1, hops 1 and 2 of each path are its own, and hop 3 is the last. */
#define SHAPE "clos: {spines: 4, leaves: 2, hosts_per_leaf: 1}\nflowlet_gap: 10us\n" AMPLE_RATE
#define SKIPPING "mark_skip: 100us\n"

static const struct flow across = {0, 1};

/* The sender's session on its destination has begun by the time that this returns. */
static struct fabric *placing(void **state, const char *placement, const char *more)
{
	char *keys = wb_format(SHAPE "placement: %s\n%s", placement, more);
	struct fabric *fabric = fabric_new(state, keys, 1);

	free(keys);
	fabric_send(fabric, across);
	fabric_run(fabric, 2 * INTERVAL + INTERVAL / 4);
	return fabric;
}

/*
 * Sends the flow's next packet, and marks it as a queue would on its way into wire number `hop`.
 * Returns its EV, once it has arrived.
 */
static uint32_t send_marked(struct fabric *fabric, struct flow flow, unsigned hop)
{
	uint32_t ev = fabric_send(fabric, flow);
	const struct wb_port *port;

	fabric_run(fabric, hop * WB_MICROSECOND);
	assert_int_equal(fabric->flights.count, 1);
	port = wb_tx_port_config(fabric->flights.at[0].from);
	assert_true(wb_frame_mark(fabric->flights.at[0].packet, port->queues.last_hop));
	fabric_run(fabric, ONE_WAY - hop * WB_MICROSECOND);
	return ev;
}

/* The same, once any report has come back. */
static uint32_t congest(struct fabric *fabric, unsigned hop)
{
	uint32_t ev = send_marked(fabric, across, hop);

	fabric_run(fabric, ONE_WAY);
	return ev;
}

/* The paths that a flow's next four packets take, as a mask, with a pause before each. */
static unsigned paths_taken(struct fabric *fabric, uint64_t pause)
{
	unsigned taken = 0;

	for (unsigned i = 0; i < PATHS; i++) {
		fabric_run(fabric, pause);
		taken |= 1u << fabric_place(fabric, across);
	}
	return taken;
}

static void spray_skips_a_marked_path_for_mark_skip_exactly(void **state)
{
	for (unsigned hop = 0; hop < 3; hop++) {
		struct fabric *fabric = placing(state, "spray", SKIPPING "queues: true\n");
		uint32_t ev = congest(fabric, hop);

		assert_int_equal(fabric->prober->health.marks, 1);
		assert_int_equal(paths_taken(fabric, 0), ALL ^ 1u << ev);
		fabric_run(fabric, SKIP - 1);
		assert_int_equal(paths_taken(fabric, 0), ALL ^ 1u << ev);
		fabric_run(fabric, 1);
		assert_int_equal(paths_taken(fabric, 0), ALL);
		fabric_free(fabric);
	}
}

static void a_flowlet_ends_where_it_is_and_the_next_ones_skip_the_path(void **state)
{
	struct fabric *fabric = placing(state, "flowlet", SKIPPING);
	uint32_t ev = congest(fabric, 1);

	assert_int_equal(paths_taken(fabric, 0), 1u << ev);
	assert_int_equal(paths_taken(fabric, 2 * GAP), ALL ^ 1u << ev);
	fabric_run(fabric, SKIP - PATHS * 2 * GAP);
	assert_int_equal(paths_taken(fabric, 2 * GAP), ALL);
	fabric_free(fabric);
}

static void a_new_flows_first_flowlet_skips_the_path_too(void **state)
{
	struct fabric *fabric = placing(state, "flowlet", SKIPPING);
	uint32_t ev = congest(fabric, 1);

	for (uint32_t number = 1; number <= PATHS; number++)
		assert_int_not_equal(fabric_place(fabric, (struct flow){0, 1, number}), ev);
	fabric_free(fabric);
}

static void queue_pairs_stay_on_a_marked_path(void **state)
{
	struct fabric *fabric = placing(state, "qp", SKIPPING);
	uint32_t ev = congest(fabric, 1);

	assert_int_equal(fabric->prober->health.marks, 1);
	assert_int_equal(paths_taken(fabric, 2 * GAP), 1u << ev);
	fabric_free(fabric);
}

static void assert_nothing_is_steered(struct fabric *fabric, unsigned hop)
{
	uint64_t delivered = fabric->delivered;

	congest(fabric, hop);
	assert_int_equal(fabric->delivered, delivered + 1);
	assert_int_equal(fabric->prober->health.marks, 0);
	assert_int_equal(paths_taken(fabric, 0), ALL);
	fabric_free(fabric);
}

static void marks_from_the_last_hop_steer_nothing(void **state)
{
	assert_nothing_is_steered(placing(state, "spray", SKIPPING "queues: true\n"), 3);
}

static void with_mark_skip_off_nothing_is_reported(void **state)
{
	assert_nothing_is_steered(placing(state, "spray", "mark_skip: off\n"), 1);
}

static void when_all_paths_are_marked_all_are_used(void **state)
{
	struct fabric *fabric = placing(state, "spray", SKIPPING);
	unsigned marked = 0;

	for (unsigned i = 0; i < PATHS; i++)
		marked |= 1u << congest(fabric, 1);
	assert_int_equal(marked, ALL);
	assert_int_equal(paths_taken(fabric, 0), ALL);
	fabric_free(fabric);
}

static void a_marked_path_is_better_than_a_dead_one(void **state)
{
	struct fabric *fabric = placing(state, "spray", SKIPPING);

	for (uint32_t ev = 1; ev < PATHS; ev++)
		fabric_break(fabric, fabric_hop(fabric, across, ev, 1), CUT);
	fabric_run(fabric, 5 * INTERVAL);
	assert_int_equal(congest(fabric, 1), 0);
	assert_int_equal(fabric->prober->health.marks, 1);
	assert_int_equal(paths_taken(fabric, 0), 1);
	fabric_free(fabric);
}

/* Marks arrive every 8 us for 96, so those at 0 and 56 us are reported. */
static void a_path_is_reported_once_in_half_of_mark_skip(void **state)
{
	struct fabric *fabric = placing(state, "qp", SKIPPING);

	for (unsigned i = 0; i < 13; i++)
		congest(fabric, 1);
	assert_int_equal(fabric->prober->health.marks, 2);
	fabric_free(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spray_skips_a_marked_path_for_mark_skip_exactly),
		cmocka_unit_test(a_flowlet_ends_where_it_is_and_the_next_ones_skip_the_path),
		cmocka_unit_test(a_new_flows_first_flowlet_skips_the_path_too),
		cmocka_unit_test(queue_pairs_stay_on_a_marked_path),
		cmocka_unit_test(marks_from_the_last_hop_steer_nothing),
		cmocka_unit_test(with_mark_skip_off_nothing_is_reported),
		cmocka_unit_test(when_all_paths_are_marked_all_are_used),
		cmocka_unit_test(a_marked_path_is_better_than_a_dead_one),
		cmocka_unit_test(a_path_is_reported_once_in_half_of_mark_skip),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
