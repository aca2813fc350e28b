/*
 * Two placers with `placement: ordered`, and traffic both ways, through random faults. The NICs of
 * placers.c check each packet as it comes. `test_ordered_property FIRST COUNT` runs other seeds.
 */
#include "placers.h"

#define NUMBERS (1u << 24)
#define STEPS 120
#define UNTIL_REST (5 * WB_SECOND)
#define STREAMS 6
#define QUEUES "rate: 10G, buffer: 8MB, xoff: 100kB"

static uint64_t first_seed = 1, seeds = 100;

/* Chances are per thousand frames. */
struct weather {
	uint64_t seed;
	uint32_t loss, duplication, straggling;
	uint32_t longest_delay;
	struct {
		uint32_t loss, delay;
	} paths[2][MAX_PATHS];
	bool is_bounded; /* so every packet must arrive */
	uint32_t wraps;
};

struct run {
	struct net *net;
	struct weather weather;
	uint64_t seed;
	unsigned restarts;
	bool has_wrapped[2];
};

static bool happens(uint64_t *seed, uint32_t chance)
{
	return rig_between(seed, 1, 1000) <= chance;
}

/* From 1 to `most`, with each power of two as likely as any other. */
static uint32_t any_scale(uint64_t *seed, uint32_t most)
{
	return rig_between(seed, 1, RTE_MAX(most >> rig_between(seed, 0, rte_log2_u32(most)), 1u));
}

/*
 * Nothing repairs or orders a plain packet, so its path is a FIFO to it, as `qp` needs. While the
 * bounds are to hold, a packet's sends from the fourth on get through, as fast as the path can.
 */
static bool blow(struct net *net, struct flight *flight)
{
	struct weather *weather = net->context;
	uint64_t *seed = &weather->seed;
	uint32_t loss = weather->loss + weather->paths[flight->from][flight->ev].loss;

	flight->delay = weather->paths[flight->from][flight->ev].delay;
	weather->wraps += flight->kind == DATA && flight->number == NUMBERS - 1;
	if (weather->is_bounded && flight->packet &&
	    (flight->kind == PLAIN || flight->packet->sends > 3))
		return true;
	if (flight->kind == PLAIN)
		return !happens(seed, loss);
	if (happens(seed, weather->duplication)) {
		flight->straggle = any_scale(seed, 4 * weather->longest_delay);
		net_inject(net, flight);
	}
	flight->straggle =
		happens(seed, weather->straggling) ? any_scale(seed, weather->longest_delay) : 0;
	return !happens(seed, loss);
}

static void change_weather(struct run *run)
{
	struct weather *weather = &run->weather;
	uint64_t *seed = &run->seed;

	weather->loss = happens(seed, 700) ? any_scale(seed, weather->is_bounded ? 100 : 800) : 0;
	weather->duplication = happens(seed, 500) ? any_scale(seed, 300) : 0;
	weather->straggling = happens(seed, 500) ? any_scale(seed, 300) : 0;
	weather->longest_delay =
		any_scale(seed, weather->is_bounded ? WB_MILLISECOND : 400 * WB_MILLISECOND);
	for (unsigned from = 0; from < 2; from++) {
		bool is_cut_off = !weather->is_bounded && happens(seed, 150);

		for (unsigned ev = 0; ev < MAX_PATHS; ev++) {
			bool may_die = !weather->is_bounded || ev == 2;

			weather->paths[from][ev].loss =
				is_cut_off || (may_die && happens(seed, 200)) ? 1000 : 0;
			weather->paths[from][ev].delay =
				happens(seed, 300) ? any_scale(seed, weather->longest_delay) : 0;
		}
	}
}

/* EVs 0 and 1 are never drained. */
static struct settings draw_settings(struct run *run)
{
	uint64_t *seed = &run->seed;

	return (struct settings){rig_between(seed, 1, MAX_PATHS),
				 happens(seed, 300) ? (uint32_t)rig_random(seed) & ~3u : 0,
				 .nic_queues = happens(seed, 400) ? QUEUES : NULL,
				 .uplink_queues = happens(seed, 400) ? QUEUES : NULL,
				 .shares_buffers = happens(seed, 500)};
}

/* One of a placer's processes may start its first channel just before the numbers wrap. */
static void start(struct run *run, struct placer *placer)
{
	uint64_t *seed = &run->seed, secret = rig_random(seed);
	bool *has_wrapped = &run->has_wrapped[placer - run->net->placers];

	if (!*has_wrapped && happens(seed, 500)) {
		secret = (secret | (NUMBERS - 1)) - any_scale(seed, 500) + 1;
		*has_wrapped = true;
	}
	placer_start(placer,
		     (struct process){rig_between(seed, 1, MAX_WORKERS), secret,
				      !run->weather.is_bounded && happens(seed, 200)},
		     draw_settings(run));
}

static struct stream stream_of(unsigned index)
{
	return (struct stream){index % 2, !(index % 2), index < 4 ? 3 : 1,
			       index / 2 == 1 ? WB_IPV4 : WB_IPV6};
}

static void offer(struct run *run)
{
	uint64_t *seed = &run->seed;
	struct stream stream = stream_of(rig_between(seed, 0, STREAMS - 1));
	const struct placer *placer = &run->net->placers[stream.from];
	unsigned most = !run->weather.is_bounded && happens(seed, 5) ? 9000 : 100;

	if (placer->stages && placer->stalled_until <= run->net->now)
		net_offer(run->net, stream, any_scale(seed, most),
			  rig_between(seed, 64, UPLINK_MTU - 48));
}

static void step(struct run *run)
{
	uint64_t *seed = &run->seed;
	struct placer *placer = &run->net->placers[rig_between(seed, 0, 1)];
	bool is_bounded = run->weather.is_bounded;

	if (!placer->stages) {
		start(run, placer);
	} else if (!is_bounded && happens(seed, 30)) {
		placer_stop(placer);
		run->restarts++;
	} else if (happens(seed, 30)) {
		placer_apply(placer, draw_settings(run));
	} else if (happens(seed, 20)) {
		placer->stalled_until = run->net->now + any_scale(seed, 5 * WB_MILLISECOND);
	} else if (happens(seed, 40)) {
		change_weather(run);
	}
	offer(run);
	net_run(run->net, any_scale(seed, !is_bounded && happens(seed, 300) ? 300 * WB_MILLISECOND
									    : WB_MILLISECOND));
}

static void expect_received(const struct net *net, uint32_t first)
{
	for (uint32_t id = first; id < net->packets.count; id++)
		if (!net->packets.at[id].received)
			fail_msg("%s: packet %u, sent %u times, never came", net->name, id,
				 net->packets.at[id].sends);
}

/* Whatever has happened, once the paths are sound every stream is ordered and whole again. */
static void expect_recovery(struct run *run)
{
	struct net *net = run->net;
	uint32_t first = 0;

	net->on_path = NULL;
	for (unsigned i = 0; i < 2; i++)
		if (!net->placers[i].stages)
			start(run, &net->placers[i]);
	net_run(net, 4 * UNTIL_REST);
	for (unsigned round = 0; round < 2; round++) {
		first = (uint32_t)net->packets.count;
		for (unsigned i = 0; i < STREAMS; i++)
			net_offer(net, stream_of(i), 10, 1000);
		net_run(net, UNTIL_REST);
	}
	net_expect_rest(net);
	expect_received(net, run->weather.is_bounded ? 0 : first);
	for (uint32_t id = first; id < net->packets.count; id++)
		if (net->packets.at[id].is_plain)
			fail_msg("%s: packet %u is still not sequenced", net->name, id);
}

static void run_seeds(void **state, bool is_bounded)
{
	uint64_t wraps = 0, restarts = 0, repairs = 0;

	for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
		struct run run = {net_new(*state), {~seed, .is_bounded = is_bounded}, seed};

		snprintf(run.net->name, sizeof(run.net->name), "seed %" PRIu64, seed);
		run.net->on_path = blow;
		run.net->context = &run.weather;
		run.net->chains = happens(&run.seed, 200);
		change_weather(&run);
		start(&run, &run.net->placers[0]);
		start(&run, &run.net->placers[1]);
		for (unsigned i = 0; i < STEPS; i++)
			step(&run);
		if (is_bounded)
			net_run(run.net, UNTIL_REST);
		expect_recovery(&run);
		wraps += run.weather.wraps;
		restarts += run.restarts;
		WB_EACH(packet, run.net->packets)
			repairs += packet->sends > 1 && packet->received;
		net_free(run.net);
	}
	print_message("%" PRIu64 " wraps, %" PRIu64 " restarts, %" PRIu64 " packets repaired\n",
		      wraps, restarts, repairs);
	assert_true(seeds < 50 || (wraps && repairs && (restarts || is_bounded)));
}

static void within_the_bounds_every_packet_comes_once_and_in_order(void **state)
{
	run_seeds(state, true);
}

static void past_the_bounds_and_through_restarts_none_comes_twice_or_out_of_order(void **state)
{
	run_seeds(state, false);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(within_the_bounds_every_packet_comes_once_and_in_order),
		cmocka_unit_test(
			past_the_bounds_and_through_restarts_none_comes_twice_or_out_of_order),
	};

	if (argc == 3) {
		first_seed = strtoull(argv[1], NULL, 0);
		seeds = strtoull(argv[2], NULL, 0);
	}
	return cmocka_run_group_tests(tests, placers_start, placers_stop);
}
