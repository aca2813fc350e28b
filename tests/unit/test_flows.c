/* The flow table: rotation, load, expiry, and what happens when it is full. */
#include <pthread.h>

#include "dataplane/path/flows.h"
#include "dataplane/path/load_rules.h"
#include "rig.h"

#define PATHS 12

static int make_table(void **state)
{
	*state = wb_alloc(1, sizeof(struct wb_flows));
	return 0;
}

static int free_table(void **state)
{
	free(*state);
	return 0;
}

/* Even EVs leave by one port, and odd ones by another. */
static const struct wb_path paths[PATHS] = {
	[1].port = 1, [3].port = 1, [5].port = 1, [7].port = 1, [9].port = 1, [11].port = 1};

static struct wb_flow_request request_for(uint64_t key, uint64_t destination, uint16_t tick,
					  enum wb_flow_class class)
{
	return (struct wb_flow_request){.key = key,
					.destination = wb_hash_pair(destination, 1),
					.node = wb_hash_pair(7, 7),
					.class = class,
					.path = paths,
					.paths = PATHS,
					.first_ev = 5,
					.tick = tick};
}

/* The EV, or -1 less the EV if the flow got no slot. */
static int place_as(struct wb_flows *flows, uint64_t key, uint64_t destination, uint16_t tick,
		    enum wb_flow_class class)
{
	const struct wb_flow_request request = request_for(key, destination, tick, class);
	struct wb_flow_result placed = wb_flow_place(flows, &request);

	return placed.unplaced ? -1 - (int)placed.ev : (int)placed.ev;
}

static int place(struct wb_flows *flows, uint64_t key, uint64_t destination, uint16_t tick)
{
	return place_as(flows, key, destination, tick, WB_FLOW_SMALL);
}

static int place_bulk(struct wb_flows *flows, uint64_t number, uint64_t destination, uint16_t tick)
{
	return place_as(flows, wb_hash_pair(number, 5), destination, tick, WB_FLOW_BULK);
}

static void each_destination_gets_every_path_once_before_any_twice(void **state)
{
	unsigned used[5] = {0};
	uint64_t seed = 1;

	for (int pair = 0; pair < 5000; pair++) {
		uint32_t destination = rig_between(&seed, 0, 4);
		unsigned path = 1u << place(*state, rig_random(&seed), destination, 0);

		assert_false(used[destination] & path);
		used[destination] = (used[destination] | path) % ((1u << PATHS) - 1);
	}
}

static void first_pairs_to_many_destinations_spread_too(void **state)
{
	uint64_t seed = 2;

	for (int destination = 0; destination < 100; destination++)
		assert_int_equal(place(*state, rig_random(&seed), destination, 0),
				 (5 + destination) % PATHS);
}

/* Keys that all start at one slot. */
static uint64_t crowded(uint64_t n)
{
	return wb_hash_pair(n, 3) << 32 | 99;
}

static void a_flow_without_a_slot_keeps_its_path_when_it_gets_one(void **state)
{
	int hashed[PATHS];

	for (int n = 0; n < WB_FLOW_MAX_DISPLACEMENT; n++)
		assert_true(place(*state, crowded(n), 0, 0) >= 0);
	for (int n = 0; n < PATHS; n++) {
		hashed[n] = place(*state, crowded(100 + n), 0, WB_FLOW_IDLE_TICKS);
		assert_true(hashed[n] < 0);
	}
	for (int n = 0; n < PATHS; n++)
		assert_int_equal(place(*state, crowded(100 + n), 0, WB_FLOW_IDLE_TICKS + 1),
				 -1 - hashed[n]);
}

static void a_busy_flow_outlives_its_idle_neighbours(void **state)
{
	int ev = place(*state, crowded(0), 0, 0);

	for (uint32_t tick = 0, n = 1; tick < 200000; tick += 50, n++) {
		assert_true(place(*state, crowded(n), 0, (uint16_t)tick) >= 0);
		assert_int_equal(place(*state, crowded(0), 0, (uint16_t)tick), ev);
	}
}

/* InfiniBand's opcodes, and UDP lengths with the headers that each has. */
static void packets_are_classed_by_opcode_and_length(void **state)
{
	static const struct {
		uint8_t opcode;
		uint16_t length;
		enum wb_flow_class class;
	} cases[] = {
		{0x11, 28, WB_FLOW_ACKS},         /* Acknowledge */
		{0x12, 36, WB_FLOW_ACKS},         /* Atomic Acknowledge */
		{0x0c, 40, WB_FLOW_SMALL},        /* READ Request */
		{0x04, 24 + 64, WB_FLOW_SMALL},   /* SEND Only */
		{0x0b, 44 + 512, WB_FLOW_MEDIUM}, /* WRITE Only with Immediate */
		{0x02, 24 + 8, WB_FLOW_SMALL},    /* SEND Last, the end of a message */
		{0x04, 24 + 1024, WB_FLOW_BULK},  /* SEND Only */
		{0x06, 40 + 256, WB_FLOW_BULK},   /* WRITE First, at the least MTU */
		{0x0e, 24 + 256, WB_FLOW_BULK},   /* READ Response Middle */
		{0x21, 24 + 512, WB_FLOW_BULK},   /* unreliable SEND Middle */
	};

	for (size_t i = 0; i < WB_COUNT(cases); i++)
		assert_int_equal(wb_packet_class(cases[i].opcode, cases[i].length), cases[i].class);
}

/* Light flows come in between, and some of them turn to bulk. None moves at any other time. */
static void bulk_gets_a_path_each_whatever_comes_between(void **state)
{
	struct {
		int ev;
		bool started, is_bulk;
	} flows[600] = {0};
	unsigned used[3] = {0};
	uint64_t seed = 3;

	for (int packet = 0; packet < 20000; packet++) {
		uint32_t n = rig_between(&seed, 0, WB_COUNT(flows) - 1), to = n % WB_COUNT(used);
		enum wb_flow_class class =
			n % 4 && rig_between(&seed, 0, 3) == 0
				? WB_FLOW_BULK
				: rig_between(&seed, WB_FLOW_SMALL, WB_FLOW_ACKS);
		int ev = place_as(*state, wb_hash_pair(n, 5), to, 0, class);

		if (class == WB_FLOW_BULK && !flows[n].is_bulk) {
			assert_false(used[to] & 1u << ev);
			used[to] = (used[to] | 1u << ev) % ((1u << PATHS) - 1);
			flows[n].is_bulk = true;
		} else if (flows[n].started) {
			assert_int_equal(ev, flows[n].ev);
		}
		flows[n].ev = ev;
		flows[n].started = true;
	}
}

/* Taken in turn by the node as a whole, the two would have a port each. */
static void alternating_destinations_each_use_both_ports_and_share_no_ev(void **state)
{
	unsigned on_port[2][2] = {0}, used = 0;

	for (int n = 0; n < PATHS; n++) {
		int ev = place_bulk(*state, n, n % 2, 0);

		on_port[n % 2][paths[ev].port]++;
		used |= 1u << ev;
	}
	assert_int_equal(used, (1u << PATHS) - 1);
	assert_memory_equal(on_port, ((unsigned[2][2]){{3, 3}, {3, 3}}), sizeof(on_port));
}

/* Whether all go to one destination or each to its own, and however long ago the flow ended. */
static void a_finished_flows_path_is_taken_before_a_busy_one(void **state)
{
	static const uint16_t waits[] = {2, 3, 7, 20, 119, 121, 500};
	uint64_t seed = 4;

	for (size_t round = 0; round < 4 * WB_COUNT(waits); round++) {
		bool apart = round % 2;
		int count = round / 2 % 2 ? 2 * PATHS : PATHS, evs[2 * PATHS];
		int ended = (int)rig_between(&seed, 0, count - 1);
		uint16_t start = (uint16_t)rig_random(&seed), wait = waits[round / 4];

		memset(*state, 0, sizeof(struct wb_flows));
		for (int n = 0; n < count; n++)
			evs[n] = place_bulk(*state, n, apart ? n : 0, start);
		for (uint16_t tick = 1; tick <= wait; tick++)
			for (int n = 0; n < count; n++)
				assert_int_equal(place_as(*state, wb_hash_pair(n, 5), apart ? n : 0,
							  start + tick,
							  n == ended ? WB_FLOW_ACKS : WB_FLOW_BULK),
						 evs[n]);
		assert_int_equal(place_bulk(*state, 99, apart ? 99 : 0, start + wait), evs[ended]);
	}
}

static void flows_that_only_pause_keep_their_paths_to_themselves(void **state)
{
	unsigned used = 0;

	for (int n = 0; n < PATHS; n++)
		used |= 1u << place_bulk(*state, n, 0, (uint16_t)(9 * n));
	assert_int_equal(used, (1u << PATHS) - 1);
}

static int place_pinned(struct wb_flows *flows, uint64_t number, uint16_t tick,
			enum wb_flow_class class)
{
	struct wb_flow_request request = request_for(wb_hash_pair(number, 5), 0, tick, class);

	request.pins = (const uint32_t[]){3, 3, 8};
	request.pin_count = 3;
	request.pins_id = 1;
	return (int)wb_flow_place(flows, &request).ev;
}

static void pins_go_to_bulk_and_a_freed_one_comes_first(void **state)
{
	static const int pins[] = {3, 3, 8};

	for (int n = 0; n < 3; n++) {
		place_pinned(*state, 10 + n, 0, WB_FLOW_ACKS);
		place_pinned(*state, 2 - n, 0, WB_FLOW_SMALL);
	}
	for (int n = 0; n < 3; n++)
		assert_int_equal(place_pinned(*state, n, 0, WB_FLOW_BULK), pins[n]);
	for (uint16_t tick = 1; tick < 4; tick++)
		for (int n = 0; n < 2; n++)
			assert_int_equal(place_pinned(*state, n, tick, WB_FLOW_BULK), 3);
	assert_int_equal(place_pinned(*state, 3, 3, WB_FLOW_BULK), 8);
}

/* A counter says how many were last seen in this tick or the one before, as a list of them does. */
static void load_counters_agree_with_a_list_of_flows(void **state)
{
	uint64_t seed = 5, counter = 0;
	uint16_t tick = UINT16_MAX - 500, seen[40];
	bool started[WB_COUNT(seen)] = {0};

	for (int packet = 0; packet < 50000; packet++) {
		uint32_t n = rig_between(&seed, 0, WB_COUNT(seen) - 1), busy = 0;

		tick += rig_between(&seed, 0, 30) ? 0 : rig_between(&seed, 1, 3);
		if (started[n])
			counter = wb_load_add(counter, 0, seen[n], -1);
		counter = wb_load_add(counter, 0, seen[n] = tick, 1);
		started[n] = true;
		for (uint16_t later = 0; later < 3; later++, busy = 0) {
			for (size_t i = 0; i < WB_COUNT(seen); i++)
				busy += started[i] && (uint16_t)(tick + later - seen[i]) < 2;
			assert_int_equal(wb_load_busy(counter, tick + later), busy);
		}
	}
}

struct racer {
	struct wb_flows *flows;
	uint64_t seed;
	unsigned counts[PATHS + 1];
};

static void *race(void *argument)
{
	struct racer *racer = argument;

	for (int pair = 0; pair < 2000 * PATHS; pair++) {
		int ev = place(racer->flows, rig_random(&racer->seed), 0, 0);

		racer->counts[ev < 0 ? PATHS : ev]++;
	}
	return NULL;
}

static void two_workers_share_one_rotation(void **state)
{
	struct racer racers[2] = {{*state, 10}, {*state, 20}};
	pthread_t other;

	assert_int_equal(pthread_create(&other, NULL, race, &racers[1]), 0);
	race(&racers[0]);
	pthread_join(other, NULL);
	/* A turn is lost only when both want one slot at one instant. */
	for (int ev = 0; ev < PATHS; ev++)
		assert_in_range(racers[0].counts[ev] + racers[1].counts[ev], 3998, 4002);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_table, free_table)
	const struct CMUnitTest tests[] = {
		TEST(each_destination_gets_every_path_once_before_any_twice),
		TEST(first_pairs_to_many_destinations_spread_too),
		TEST(a_flow_without_a_slot_keeps_its_path_when_it_gets_one),
		TEST(a_busy_flow_outlives_its_idle_neighbours),
		TEST(packets_are_classed_by_opcode_and_length),
		TEST(bulk_gets_a_path_each_whatever_comes_between),
		TEST(alternating_destinations_each_use_both_ports_and_share_no_ev),
		TEST(a_finished_flows_path_is_taken_before_a_busy_one),
		TEST(flows_that_only_pause_keep_their_paths_to_themselves),
		TEST(pins_go_to_bulk_and_a_freed_one_comes_first),
		TEST(load_counters_agree_with_a_list_of_flows),
		TEST(two_workers_share_one_rotation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
