/* What placers do about bad paths, in virtual time. */
#include <zlib.h>

#include "dataplane/slow/probe.h"
#include "virtual.h"

#define FLOWS 24 /* of one pair of hosts: a multiple of each number of paths below */
#define MAX_PATHS 80
#define MAX_HOSTS 8
#define STEP (INTERVAL / 4)
#define PAIRS 20 /* of failures, for each shape and placement */
#define PROOF 16 /* rounds */

/* Four paths, and from h0 to h1 hops 1 and 2 of each are its own. */
#define SMALL "clos: {spines: 4, leaves: 2, hosts_per_leaf: 1}\n" AMPLE_RATE
#define WIDE "clos: {planes: 2, spines: 40, leaves: 2, hosts_per_leaf: 1}\n"

static const char *const placements[] = {"qp", "entropy", "hash", "spray", "flowlet"};
static const struct flow across = {0, 1};

/* The flows of one pair of hosts. */
struct bundle {
	struct flow flow;
	uint32_t paths, sound_paths;
	bool sound[MAX_PATHS];
	uint32_t before[FLOWS], after[FLOWS];
};

static struct fabric *placing(void **state, const char *shape, const char *placement, uint64_t seed)
{
	char *keys = wb_format("%splacement: %s\nflowlet_gap: 500ms\n", shape, placement);
	struct fabric *fabric = fabric_new(state, keys, seed);

	free(keys);
	return fabric;
}

static void place_all(struct fabric *fabric, struct flow flow, uint32_t *evs)
{
	for (flow.number = 0; flow.number < FLOWS; flow.number++) {
		evs[flow.number] = fabric_place(fabric, flow);
		assert_in_range(evs[flow.number], 0, fabric_paths(fabric, flow) - 1);
	}
}

static struct bundle start_bundle(struct fabric *fabric, struct flow flow)
{
	struct bundle bundle = {flow, fabric_paths(fabric, flow)};

	place_all(fabric, flow, bundle.before);
	return bundle;
}

static void survey(const struct fabric *fabric, struct bundle *bundle)
{
	bundle->sound_paths = 0;
	for (uint32_t ev = 0; ev < bundle->paths; ev++) {
		bundle->sound[ev] = fabric_path_is_sound(fabric, bundle->flow, ev);
		bundle->sound_paths += bundle->sound[ev];
	}
}

static bool has_moved(struct fabric *fabric, struct bundle *bundle)
{
	place_all(fabric, bundle->flow, bundle->after);
	for (unsigned i = 0; bundle->sound_paths && i < FLOWS; i++)
		if (!bundle->sound[bundle->after[i]])
			return false;
	return true;
}

/* Verdicts fall on multiples of the interval, so looking at those times loses nothing. */
static uint64_t time_to_move(struct fabric *fabric, struct bundle *bundles, uint32_t count)
{
	uint64_t start = fabric->now;

	for (uint32_t i = 0; i < count; i++)
		survey(fabric, &bundles[i]);
	while (fabric->now - start < 200 * INTERVAL) {
		bool moved = true;

		fabric_run(fabric, INTERVAL - fabric->now % INTERVAL);
		for (uint32_t i = 0; i < count; i++)
			moved &= has_moved(fabric, &bundles[i]);
		if (moved)
			break;
	}
	return fabric->now - start;
}

static void assert_others_stayed(const struct bundle *bundle)
{
	for (unsigned i = 0; i < FLOWS; i++)
		if (bundle->sound[bundle->before[i]] || !bundle->sound_paths)
			assert_int_equal(bundle->after[i], bundle->before[i]);
}

static void assert_taken_in_turn(const struct bundle *bundle, bool sprayed)
{
	uint32_t counts[MAX_PATHS] = {0}, moved = 0;

	for (unsigned i = 0; i < FLOWS; i++) {
		counts[bundle->after[i]] += sprayed || !bundle->sound[bundle->before[i]];
		moved += sprayed || !bundle->sound[bundle->before[i]];
	}
	for (uint32_t ev = 0; bundle->sound_paths && ev < bundle->paths; ev++)
		if (bundle->sound[ev])
			assert_in_range(counts[ev], moved / bundle->sound_paths,
					(moved + bundle->sound_paths - 1) / bundle->sound_paths);
}

static void assert_delivered(struct fabric *fabric, const struct bundle *bundle)
{
	uint64_t delivered = fabric->delivered;
	struct flow flow = bundle->flow;

	for (flow.number = 0; flow.number < FLOWS; flow.number++)
		fabric_send(fabric, flow);
	fabric_run(fabric, WB_MAX_HOPS * WB_MICROSECOND);
	assert_int_equal(fabric->delivered - delivered, bundle->sound_paths ? FLOWS : 0);
}

/* Each host sends to one far away, and to one that is as likely to be near. */
static uint64_t fail_over(struct fabric *fabric, const char *placement, uint32_t a, uint32_t b)
{
	uint32_t hosts = wb_clos_count(fabric->clos, WB_HOST), count = 0;
	bool sprayed = strcmp(placement, "spray") == 0;
	bool rotates = strcmp(placement, "hash") != 0 && strcmp(placement, "entropy") != 0;
	struct bundle bundles[2 * MAX_HOSTS];
	uint64_t time;

	for (uint32_t src = 0; src < hosts; src++) {
		bundles[count++] = start_bundle(fabric, (struct flow){src, (src + 1) % hosts});
		bundles[count++] =
			start_bundle(fabric, (struct flow){src, (src + hosts / 2) % hosts});
	}
	/* Half of the cuts fall while probes are on their way. */
	fabric_run(fabric,
		   INTERVAL + rig_between(&fabric->seed, 0,
					  fabric->seed & 1 ? INTERVAL : 13 * WB_MICROSECOND));
	fabric_break(fabric, a, CUT);
	fabric_break(fabric, b, CUT);
	time = time_to_move(fabric, bundles, count);
	if (time > 4 * INTERVAL)
		fail_msg("%s: parts %u and %u took %" PRIu64 " ns", placement, a, b, time);
	for (uint32_t i = 0; i < count; i++) {
		/* The last path of a pair may fail a round after the one before it. */
		if (!sprayed && (a == b || bundles[i].sound_paths))
			assert_others_stayed(&bundles[i]);
		if (rotates && a == b)
			assert_taken_in_turn(&bundles[i], sprayed);
		assert_delivered(fabric, &bundles[i]);
	}
	fabric_free(fabric);
	return time;
}

static void fail_everything(void **state, const char *shape, uint32_t parts)
{
	uint64_t seed = parts, worst = 0;

	for (size_t i = 0; i < WB_COUNT(placements); i++) {
		for (uint32_t n = 0; n < parts + PAIRS; n++) {
			struct fabric *fabric =
				placing(state, shape, placements[i], rig_random(&seed));
			uint32_t a = n < parts ? n : rig_between(&seed, 0, parts - 1);
			uint32_t b = n < parts ? n : (a + rig_between(&seed, 1, parts - 1)) % parts;
			uint64_t time;

			assert_int_equal(fabric_parts(fabric), parts);
			time = fail_over(fabric, placements[i], a, b);
			worst = WB_MAX(worst, time);
		}
	}
	print_message("the slowest took %" PRIu64 " ns\n", worst);
}

static void two_tiers_fail_over_within_four_intervals(void **state)
{
	fail_everything(state, TWO_TIERS AMPLE_RATE, 30 + 12);
}

static void three_tiers_fail_over_within_four_intervals(void **state)
{
	fail_everything(state, THREE_TIERS AMPLE_RATE, 48 + 24);
}

static void hashed_flows_that_move_spread_evenly(void **state)
{
	for (int entropy = 0; entropy < 2; entropy++) {
		struct fabric *fabric = placing(state, SMALL, entropy ? "entropy" : "hash", 1);
		uint32_t before[12000], counts[4] = {0}, moved = 0;

		for (uint32_t i = 0; i < WB_COUNT(before); i++)
			before[i] = fabric_place(fabric, (struct flow){0, 1, i});
		fabric_break(fabric, fabric_hop(fabric, across, 0, 2), CUT);
		fabric_run(fabric, 4 * INTERVAL);
		for (uint32_t i = 0; i < WB_COUNT(before); i++) {
			counts[fabric_place(fabric, (struct flow){0, 1, i})] += before[i] == 0;
			moved += before[i] == 0;
		}
		/* A quarter move, a third of them each way: within five standard deviations. */
		assert_in_range(moved, 3000 - 240, 3000 + 240);
		for (uint32_t ev = 1; ev < 4; ev++)
			assert_in_range(counts[ev], moved / 3 - 130, moved / 3 + 130);
		fabric_free(fabric);
	}
}

static void lost_carrier_moves_the_next_packet(void **state)
{
	for (size_t i = 0; i < WB_COUNT(placements); i++) {
		struct fabric *fabric = placing(state, TWO_TIERS AMPLE_RATE, placements[i], i);
		struct bundle bundle = start_bundle(fabric, (struct flow){0, 5});

		fabric_run(fabric, INTERVAL + STEP);
		place_all(fabric, bundle.flow, bundle.before);
		fabric_break(fabric, fabric_hop(fabric, bundle.flow, 0, 0),
			     (struct fault){.no_carrier = true});
		survey(fabric, &bundle);
		assert_true(has_moved(fabric, &bundle));
		if (strcmp(placements[i], "spray") != 0)
			assert_others_stayed(&bundle);
		assert_delivered(fabric, &bundle);
		fabric_free(fabric);
	}
}

/* With `entropy`, flow 0 is on path 0 whenever that is good: 49152 is a multiple of 4. */
static struct fabric *watching_path_0(void **state, uint64_t seed)
{
	struct fabric *fabric = placing(state, SMALL, "entropy", seed);

	assert_int_equal(fabric_place(fabric, across), 0);
	fabric_run(fabric, 40 * INTERVAL + STEP);
	return fabric;
}

static void break_path_0(struct fabric *fabric, struct fault fault)
{
	fabric_break(fabric, fabric_hop(fabric, across, 0, 2), fault);
}

/* Returns `most` + 1 if it does not happen. */
static uint32_t rounds_until(struct fabric *fabric, bool on_path_0, uint32_t most)
{
	uint32_t rounds = 0;

	for (; rounds <= most && (fabric_place(fabric, across) == 0) != on_path_0; rounds++)
		fabric_run(fabric, INTERVAL);
	return rounds;
}

static void bad_paths_are_demoted_until_they_mend(void **state)
{
	static const struct fault faults[] = {{.loss = 100},
					      {.loss = 300},
					      {.corruption = 100},
					      {.delay = 280 * WB_MICROSECOND},
					      {.delay = 2 * WB_MILLISECOND},
					      {.delay = 20 * WB_MILLISECOND}};

	for (uint64_t seed = 0; seed < 10 * WB_COUNT(faults); seed++) {
		struct fabric *fabric = watching_path_0(state, seed);
		uint32_t used = 0;

		break_path_0(fabric, faults[seed % WB_COUNT(faults)]);
		assert_in_range(rounds_until(fabric, false, 100), 1, 100);
		for (int round = 0; round < 1000; round++) {
			fabric_run(fabric, INTERVAL);
			used += fabric_place(fabric, across) == 0;
		}
		/* A lossy path may pass its proof by luck, but not often. */
		assert_in_range(used, 0, faults[seed % WB_COUNT(faults)].delay ? 0 : 100);
		break_path_0(fabric, (struct fault){0});
		assert_in_range(rounds_until(fabric, true, 2000), 0, 2000);
		fabric_free(fabric);
	}
}

static void a_slightly_slower_path_is_kept(void **state)
{
	struct fabric *fabric = watching_path_0(state, 0);

	break_path_0(fabric, (struct fault){.delay = 200 * WB_MICROSECOND});
	assert_int_equal(rounds_until(fabric, false, 200), 201);
	fabric_free(fabric);
}

static void each_flap_doubles_the_proof(void **state)
{
	for (int carrier = 0; carrier < 2; carrier++) {
		struct fabric *fabric = placing(state, TWO_TIERS AMPLE_RATE, "entropy", 0);
		uint32_t part = fabric_hop(fabric, across, 0, !carrier);

		assert_int_equal(fabric_place(fabric, across), 0);
		for (uint32_t proof = PROOF; proof <= 16 * PROOF; proof *= 2) {
			fabric_run(fabric, 2 * INTERVAL + STEP);
			fabric_break(fabric, part, (struct fault){1000, .no_carrier = carrier});
			fabric_run(fabric, 10 * INTERVAL - STEP);
			fabric_break(fabric, part, (struct fault){0});
			assert_in_range(rounds_until(fabric, true, 1000), proof, proof + 4);
		}
		fabric_free(fabric);
	}
}

static void a_moved_queue_pair_stays(void **state)
{
	struct fabric *fabric = placing(state, SMALL, "qp", 0);
	struct bundle bundle = start_bundle(fabric, across);
	uint32_t later[FLOWS], seen = 0;

	break_path_0(fabric, CUT);
	assert_in_range(time_to_move(fabric, &bundle, 1), 1, 4 * INTERVAL);
	break_path_0(fabric, (struct fault){0});
	fabric_run(fabric, 2 * INTERVAL * PROOF);
	place_all(fabric, across, later);
	assert_memory_equal(later, bundle.after, sizeof(later));
	for (uint32_t i = 0; i < 4; i++)
		seen |= 1u << fabric_place(fabric, (struct flow){0, 1, FLOWS + i});
	assert_int_equal(seen, 0xf);
	fabric_free(fabric);
}

static void it_keeps_sending_when_paths_die_one_by_one(void **state)
{
	for (size_t i = 0; i < WB_COUNT(placements); i++) {
		struct fabric *fabric = placing(state, SMALL, placements[i], i);
		struct bundle bundle = start_bundle(fabric, across);

		for (uint32_t ev = 0; ev < 4; ev++) {
			fabric_break(fabric, fabric_hop(fabric, across, ev, 1), CUT);
			fabric_run(fabric, 20 * INTERVAL);
			place_all(fabric, across, bundle.after);
		}
		/* The first to come back is then the only one that works, proof or no proof. */
		fabric_break(fabric, fabric_hop(fabric, across, 1, 1), (struct fault){0});
		assert_in_range(time_to_move(fabric, &bundle, 1), 1, (PROOF + 4) * INTERVAL);
		assert_delivered(fabric, &bundle);
		fabric_free(fabric);
	}
}

static void stalls_demote_nothing(void **state)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct fabric *fabric = watching_path_0(state, seed);

		for (int stall = 0; stall < 40; stall++) {
			uint64_t length = rig_between(&fabric->seed, 1, 100) * INTERVAL;
			uint32_t who = rig_between(&fabric->seed, 0, 2);

			fabric_run(fabric, INTERVAL - fabric->now % INTERVAL +
						   rig_between(&fabric->seed, 0, 9000));
			if (who == 2)
				fabric->now += length;
			else
				fabric->nodes.at[who].stalled_until = fabric->now + length;
			fabric_run(fabric, length + rig_between(&fabric->seed, 0, 20) * INTERVAL);
			assert_int_equal(fabric->prober->change_count, 0);
		}
		fabric_free(fabric);
	}
}

static struct wb_probe *probe_in(const struct rte_mbuf *m)
{
	return rte_pktmbuf_mtod_offset(m, struct wb_probe *, WB_ETHER_BYTES + WB_OUTER_BYTES);
}

struct tape {
	struct flight answers[2 * WB_HISTORY];
	unsigned count;
};

static bool record_path_0(struct fabric *fabric, const struct flight *flight)
{
	struct tape *tape = fabric->context;
	const struct wb_probe *probe = probe_in(flight->packet);

	if (flight->from->peer == fabric->nodes.at[0].node && probe->state.ev == 0 &&
	    !probe->state.size && tape->count < WB_COUNT(tape->answers)) {
		tape->answers[tape->count] = *flight;
		tape->answers[tape->count++].packet =
			rte_pktmbuf_copy(flight->packet, flight->packet->pool, 0, UINT32_MAX);
	}
	return false;
}

/* A good answer of path 1, made out to be path 0's, with a CRC to match. */
static bool forge_path_0(struct fabric *fabric, const struct flight *flight)
{
	struct rte_mbuf *copy;
	struct wb_probe *probe = probe_in(flight->packet);

	if (flight->from->peer != fabric->nodes.at[0].node || probe->state.ev != 1)
		return false;
	copy = rte_pktmbuf_copy(flight->packet, flight->packet->pool, 0, UINT32_MAX);
	probe = probe_in(copy);
	probe->state.ev = probe->ev = 0;
	probe->crc = rte_cpu_to_le_32(
		(uint32_t)crc32(0, (const Bytef *)probe, offsetof(struct wb_probe, crc)));
	fabric_inject(fabric, flight->from, copy);
	++*(unsigned *)fabric->context;
	return false;
}

static void old_repeated_and_forged_answers_revive_nothing(void **state)
{
	struct fabric *fabric = watching_path_0(state, 0);
	struct tape tape = {0};
	unsigned forged = 0;

	fabric->intercept = record_path_0;
	fabric->context = &tape;
	fabric_run(fabric, WB_COUNT(tape.answers) * INTERVAL);
	assert_int_equal(tape.count, WB_COUNT(tape.answers));
	fabric->intercept = forge_path_0;
	fabric->context = &forged;
	break_path_0(fabric, CUT);
	fabric_run(fabric, 4 * INTERVAL);
	for (int round = 0; round < 3 * WB_HISTORY; round++) {
		for (const struct flight *old = tape.answers; old < tape.answers + tape.count;
		     old++)
			fabric_inject(fabric, old->from,
				      rte_pktmbuf_copy(old->packet, *state, 0, UINT32_MAX));
		fabric_run(fabric, INTERVAL);
		assert_int_not_equal(fabric_place(fabric, across), 0);
	}
	assert_true(forged >= 3 * WB_HISTORY);
	for (unsigned i = 0; i < tape.count; i++)
		rte_pktmbuf_free(tape.answers[i].packet);
	fabric_free(fabric);
}

static void probes_keep_to_their_rate_and_still_find_a_cut(void **state)
{
	/* 15 destinations with 80 paths each, at 20 probes an interval: 60 intervals a round. */
	struct fabric *fabric = placing(state,
					"clos: {planes: 2, spines: 40, leaves: 16, hosts_per_leaf: "
					"1}\nprobe_rate: 100000\n",
					"hash", 0);
	struct bundle bundles[15];

	for (uint32_t dst = 1; dst <= 15; dst++) {
		bundles[dst - 1] = start_bundle(fabric, (struct flow){0, dst});
		fabric_run(fabric, 0);
	}
	fabric_run(fabric, 100 * INTERVAL);
	fabric_break(fabric, fabric_hop(fabric, across, bundles[0].before[0], 1), CUT);
	fabric_run(fabric, 500 * INTERVAL);
	assert_in_range(fabric->nodes.at[0].probes, 590 * 20, 601 * 20);
	for (uint32_t i = 0; i < 15; i++) {
		survey(fabric, &bundles[i]);
		assert_true(has_moved(fabric, &bundles[i]));
		assert_others_stayed(&bundles[i]);
	}
	fabric_free(fabric);
}

static void queue_pairs_fail_over_among_many_paths(void **state)
{
	for (uint32_t victim = 0; victim < FLOWS; victim++) {
		struct fabric *fabric = placing(state, WIDE AMPLE_RATE, "qp", victim);
		struct bundle bundle = start_bundle(fabric, across);
		uint64_t probes;

		fabric_run(fabric, STEP);
		place_all(fabric, across, bundle.before);
		fabric_run(fabric, 2 * INTERVAL);
		probes = fabric->nodes.at[0].probes;
		fabric_run(fabric, INTERVAL);
		/* One path in 64 has a padded probe as well. */
		assert_in_range(fabric->nodes.at[0].probes - probes, 1,
				FLOWS + WB_REFERENCE_PATHS + 2);
		fabric_break(fabric, fabric_hop(fabric, across, bundle.before[victim], 2), CUT);
		assert_in_range(time_to_move(fabric, &bundle, 1), 1, 4 * INTERVAL);
		assert_others_stayed(&bundle);
		fabric_free(fabric);
	}
}

/* Half of the paths go, most of which nobody was probing. */
static void queue_pairs_do_not_move_to_dead_paths_that_were_idle(void **state)
{
	struct fabric *fabric = placing(state, WIDE AMPLE_RATE, "qp", 0);
	struct bundle bundle = start_bundle(fabric, across);

	fabric_run(fabric, STEP);
	place_all(fabric, across, bundle.before);
	fabric_run(fabric, 2 * INTERVAL);
	fabric_break(fabric, fabric_hop(fabric, across, 0, 3), CUT);
	assert_in_range(time_to_move(fabric, &bundle, 1), 1, 4 * INTERVAL);
	assert_others_stayed(&bundle);
	fabric_free(fabric);
}

static void a_drained_path_is_probed_but_not_used(void **state)
{
	for (size_t i = 0; i < WB_COUNT(placements); i++) {
		struct fabric *fabric =
			placing(state, SMALL "drained: [p0-spine0]\n", placements[i], i);
		struct tape tape = {0};

		fabric->intercept = record_path_0;
		fabric->context = &tape;
		for (uint32_t round = 0; round < 50; round++) {
			assert_in_range(fabric_place(fabric, (struct flow){0, 1, round}), 1, 3);
			fabric_run(fabric, INTERVAL);
		}
		/* One answer a round, and one loop with the same number. */
		assert_int_equal(tape.count, 50 + 1);
		for (unsigned n = 0; n < tape.count; n++)
			rte_pktmbuf_free(tape.answers[n].packet);
		fabric_free(fabric);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_tiers_fail_over_within_four_intervals),
		cmocka_unit_test(three_tiers_fail_over_within_four_intervals),
		cmocka_unit_test(hashed_flows_that_move_spread_evenly),
		cmocka_unit_test(lost_carrier_moves_the_next_packet),
		cmocka_unit_test(bad_paths_are_demoted_until_they_mend),
		cmocka_unit_test(a_slightly_slower_path_is_kept),
		cmocka_unit_test(each_flap_doubles_the_proof),
		cmocka_unit_test(a_moved_queue_pair_stays),
		cmocka_unit_test(it_keeps_sending_when_paths_die_one_by_one),
		cmocka_unit_test(stalls_demote_nothing),
		cmocka_unit_test(old_repeated_and_forged_answers_revive_nothing),
		cmocka_unit_test(probes_keep_to_their_rate_and_still_find_a_cut),
		cmocka_unit_test(queue_pairs_fail_over_among_many_paths),
		cmocka_unit_test(queue_pairs_do_not_move_to_dead_paths_that_were_idle),
		cmocka_unit_test(a_drained_path_is_probed_but_not_used),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
