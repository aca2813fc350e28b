/* Timers and delay lines, against a linear search. */
#include "dataplane/hold/delay_line.h"
#include "rig.h"

#define TIMERS 64
#define STEPS 20000

static void timers_fire_by_time_and_then_in_the_order_of_their_arming(void **state)
{
	struct wb_timer timers[TIMERS] = {0};
	uint64_t seed = 1, ranks[TIMERS]; /* time, and then step; WB_NEVER if disarmed */
	struct wb_timers set = {0};

	memset(ranks, 0xff, sizeof(ranks));
	for (unsigned step = 0; step < STEPS; step++) {
		unsigned one = rig_between(&seed, 0, TIMERS - 1), first = 0;
		uint64_t time = rig_between(&seed, 0, 30);

		if (time < 20) {
			wb_timer_arm(&set, &timers[one], wb_deadline_at(&set, time));
			ranks[one] = time * STEPS + step;
		} else {
			one = time < 25 && set.first ? set.first - timers : one;
			wb_timer_cancel(&timers[one]);
			ranks[one] = WB_NEVER;
		}
		for (unsigned i = 0; i < TIMERS; i++)
			first = ranks[i] < ranks[first] ? i : first;
		assert_ptr_equal(set.first, ranks[first] == WB_NEVER ? NULL : &timers[first]);
	}
}

static void a_delay_line_releases_by_deadline_and_keeps_the_order_of_equals(void **state)
{
	static struct rte_mbuf packets[500];
	uint64_t seed = 2, times[RTE_DIM(packets)];
	struct wb_delay_line line = {0};

	for (size_t i = 0; i < RTE_DIM(packets); i++) {
		times[i] = i / 10 + rig_between(&seed, 0, 5);
		wb_delay_line_add(&line, &packets[i], (struct wb_deadline){times[i], i});
	}
	for (uint64_t now = 0; now < 60; now++) {
		for (size_t i = 0; i < RTE_DIM(packets); i++)
			if (times[i] == now)
				assert_ptr_equal(wb_delay_line_take(&line, now), &packets[i]);
		assert_null(wb_delay_line_take(&line, now));
	}
	assert_int_equal(line.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_by_time_and_then_in_the_order_of_their_arming),
		cmocka_unit_test(a_delay_line_releases_by_deadline_and_keeps_the_order_of_equals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
