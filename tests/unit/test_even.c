/* The moves that `rebalance` plans, on random placers. */
#include "control/balance/even.h"
#include "rig.h"

#define MAX_PATHS 24
#define MAX_FLOWS 60
#define MAX_DESTINATIONS 12
#define MAX_PORTS 4

struct random_placer {
	struct wb_path paths[MAX_PATHS];
	bool down[MAX_PORTS];
	struct wb_even_flow flows[MAX_DESTINATIONS][MAX_FLOWS];
	struct wb_even_destination destinations[MAX_DESTINATIONS];
	struct wb_even_placer placer;
	uint32_t path_count;
};

/* As a fabric's: EVs count planes fastest. The flows crowd on the first few. */
static void generate(uint64_t *seed, struct random_placer *d, uint32_t destinations, bool mixed)
{
	uint32_t ports = rig_between(seed, 1, MAX_PORTS), most = rig_between(seed, 1, MAX_FLOWS);

	*d = (struct random_placer){.path_count =
					    ports * rig_between(seed, 1, MAX_PATHS / MAX_PORTS)};
	d->placer = (struct wb_even_placer){{d->destinations, destinations}, d->down, ports};
	for (uint32_t ev = 0; ev < d->path_count; ev++)
		d->paths[ev].port = (uint16_t)(ev % ports);
	for (uint32_t i = 0; i < destinations; i++) {
		uint32_t crowded = rig_between(seed, 0, d->path_count - 1);

		d->destinations[i] = (struct wb_even_destination){
			d->paths, d->path_count, NULL, d->flows[i], rig_between(seed, 1, most)};
		for (size_t n = 0; n < d->destinations[i].flow_count; n++)
			d->flows[i][n] = (struct wb_even_flow){
				mixed ? rig_between(seed, 0, WB_TRAFFIC_KINDS - 1) : WB_BUSY_BULK,
				.ev = rig_between(seed, 0, crowded)};
	}
}

static uint32_t even_out(struct random_placer *d)
{
	struct wb_peaks before, after;
	uint32_t moves = 0;

	wb_even_out(&d->placer, &before, &after);
	WB_EACH(destination, d->placer.destinations)
		for (size_t n = 0; n < destination->flow_count; n++)
			moves += destination->flows[n].to != destination->flows[n].ev;
	return moves;
}

static void assert_within_one(const uint32_t *counts, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		for (uint32_t j = 0; j < count; j++)
			assert_true(counts[i] <= counts[j] + 1);
}

static void each_destination_and_the_ports_come_out_even_and_stay_so(void **state)
{
	for (uint64_t number = 0; number < 2000; number++) {
		uint32_t on_port[MAX_PORTS] = {0};
		uint64_t seed = number;
		struct random_placer d;

		generate(&seed, &d, rig_between(&seed, 1, MAX_DESTINATIONS), number % 2);
		even_out(&d);
		WB_EACH(destination, d.placer.destinations) {
			uint32_t on_path[WB_TRAFFIC_KINDS][MAX_PATHS] = {0};

			for (struct wb_even_flow *flow = destination->flows;
			     flow < destination->flows + destination->flow_count; flow++) {
				on_path[flow->traffic][flow->to]++;
				on_port[d.paths[flow->to].port] += flow->traffic == WB_BUSY_BULK;
				flow->ev = flow->to;
			}
			assert_within_one(on_path[WB_BUSY_BULK], d.path_count);
			assert_within_one(on_path[WB_ONLY_ACKS], d.path_count);
		}
		/* With more ports, the last step can take an exchange between two destinations. */
		if (d.placer.port_count == 2)
			assert_within_one(on_port, 2);
		assert_int_equal(even_out(&d), 0);
	}
}

/* On one port. Each path keeps its share, and the fullest keep the remainder. */
static void no_more_move_than_must(void **state)
{
	for (uint64_t number = 0; number < 2000; number++) {
		uint32_t on_path[MAX_PATHS] = {0}, kept = 0, share, remainder;
		uint64_t seed = number;
		struct random_placer d;

		generate(&seed, &d, 1, false);
		memset(d.paths, 0, sizeof(d.paths));
		share = (uint32_t)d.destinations->flow_count / d.path_count;
		remainder = (uint32_t)d.destinations->flow_count % d.path_count;
		for (size_t n = 0; n < d.destinations->flow_count; n++)
			on_path[d.flows[0][n].ev]++;
		for (uint32_t ev = 0; ev < d.path_count; ev++) {
			bool extra = on_path[ev] > share && remainder;

			kept += WB_MIN(on_path[ev], share) + extra;
			remainder -= extra;
		}
		assert_int_equal(even_out(&d), d.destinations->flow_count - kept);
	}
}

static void pins_stay_and_nothing_goes_to_a_bad_path(void **state)
{
	for (uint64_t number = 0; number < 2000; number++) {
		bool failing[MAX_PATHS] = {0};
		uint64_t seed = number;
		struct random_placer d;

		generate(&seed, &d, 3, true);
		d.destinations[1].failing = failing;
		for (uint32_t ev = 1; ev < d.path_count; ev++) {
			d.paths[ev].denied = rig_between(&seed, 0, 4) == 0;
			failing[ev] = rig_between(&seed, 0, 4) == 0;
		}
		d.down[1] = number % 3 == 0;
		for (size_t n = 0; n < MAX_FLOWS; n++)
			d.flows[0][n].pinned = true;
		even_out(&d);
		for (size_t n = 0; n < d.destinations[0].flow_count; n++)
			assert_int_equal(d.flows[0][n].to, d.flows[0][n].ev);
		for (size_t n = 0; n < d.destinations[1].flow_count; n++) {
			uint32_t to = d.flows[1][n].to;

			assert_false(d.paths[to].denied || failing[to] || d.down[d.paths[to].port]);
		}
	}
}

/* Eight queue pairs on one plane's four paths. */
static void the_peaks_are_those_before_and_after(void **state)
{
	struct wb_peaks before, after;
	struct random_placer d = {0};

	d.destinations[0] = (struct wb_even_destination){d.paths, 8, NULL, d.flows[0], 8};
	d.placer = (struct wb_even_placer){{d.destinations, 1}, d.down, 2};
	for (uint32_t i = 0; i < 8; i++) {
		d.paths[i].port = i % 2;
		d.flows[0][i].ev = i / 2 * 2;
	}
	wb_even_out(&d.placer, &before, &after);
	assert_memory_equal(&before, (&(struct wb_peaks){2, 2, 8}), sizeof(before));
	assert_memory_equal(&after, (&(struct wb_peaks){1, 1, 4}), sizeof(after));
	assert_int_equal(even_out(&d), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_destination_and_the_ports_come_out_even_and_stay_so),
		cmocka_unit_test(no_more_move_than_must),
		cmocka_unit_test(pins_stay_and_nothing_goes_to_a_bad_path),
		cmocka_unit_test(the_peaks_are_those_before_and_after),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
