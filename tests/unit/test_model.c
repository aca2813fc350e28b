/*
 * Every variant of the core against the others and against the model, on random nodes and frames.
 * `test_model FIRST_SEED NODES` runs other seeds, or repeats the one that a failure names.
 */
#include "draw.h"
#include "trial.h"

#define NODES 512
#define BURSTS_A_NODE 32
#define MILLISECOND 1000000u
#define MAX_GROWTH 128 /* of a frame, by a tunnel and a tag */
#define OFTEN 20       /* for a fate to count as reached */

struct run {
	uint64_t first_seed, nodes;
	uint64_t node_seed, packets;
	struct trial *trial;
	struct model_node node;
	char *file;
	struct model_bytes frames[WB_BURST];
	uint64_t drops[WB_DROP_END], events[MODEL_EVENT_COUNT], errors[5][5];
};

static void print_bytes(const char *label, const uint8_t *at, unsigned captured, unsigned length)
{
	fprintf(stderr, "%s, %u of %u bytes:", label, captured, length);
	for (unsigned i = 0; i < captured; i++)
		fprintf(stderr, "%s%02x", i % 32 ? i % 2 ? "" : " " : "\n  ", at[i]);
	fputc('\n', stderr);
}

static const char *name_of(enum wb_drop reason)
{
	return reason ? wb_drop_name(reason) : "no drop";
}

static bool agree(const struct model_fate *fate, const struct trial_outcome *outcome)
{
	const struct rte_mbuf *m = outcome->sent;

	if (fate->reason != outcome->reason || fate->sends != (m != NULL))
		return false;
	return !m || (fate->port == outcome->port && fate->frame.length == m->pkt_len &&
		      fate->frame.captured == m->data_len &&
		      memcmp(fate->frame.at, rte_pktmbuf_mtod(m, void *), m->data_len) == 0);
}

static void check_frame(struct run *run, unsigned in_port, const struct model_bytes *frame,
			const struct trial_outcome *outcome)
{
	const struct rte_mbuf *m = outcome->sent;
	struct model_fate fate;
	unsigned choice = 0;

	do
		model_forward(&run->node, in_port, frame, choice++, &fate);
	while (!agree(&fate, outcome) && choice < fate.choices);

	if (!agree(&fate, outcome)) {
		fputs(run->file, stderr);
		print_bytes("in", frame->at, frame->captured, frame->length);
		if (fate.sends)
			print_bytes("model", fate.frame.at, fate.frame.captured, fate.frame.length);
		if (m)
			print_bytes("core", rte_pktmbuf_mtod(m, void *), m->data_len, m->pkt_len);
		fail_msg("seed %" PRIu64
			 ", from p%u: the model has %s and p%u, the core %s and p%u",
			 run->node_seed, in_port, name_of(fate.reason), fate.port,
			 name_of(outcome->reason), outcome->port);
	}
	run->drops[fate.reason]++;
	run->errors[fate.icmp_type][fate.icmp_code] += fate.sends;
	for (unsigned event = 0; fate.sends && event < MODEL_EVENT_COUNT; event++)
		run->events[event] += fate.events >> event & 1;
}

static void check_burst(struct run *run, uint64_t *seed, uint64_t number)
{
	unsigned count = 1 + number % WB_BURST, in_port = draw_below(seed, MODEL_PORTS);
	/* Repeats make the long runs of one kind that the fast path is built for. */
	unsigned variety = DRAW_FROM(seed, 1, 1, 1, 1, 1, 1, 1, 16);
	struct trial_frame frames[WB_BURST];
	const struct model_bytes *drawn[WB_BURST];
	const char *fault;

	for (unsigned i = 0; i < count; i++) {
		bool cramped = draw_one_in(seed, 16);

		drawn[i] = i == 0 || draw_one_in(seed, variety) ? &run->frames[i] : drawn[i - 1];
		if (drawn[i] == &run->frames[i])
			draw_frame(seed, &run->node, in_port, &run->frames[i]);
		frames[i] = (struct trial_frame){drawn[i]->at, drawn[i]->captured, drawn[i]->length,
						 cramped ? 2 * draw_below(seed, 32) : MAX_GROWTH,
						 cramped ? MAX_GROWTH : 0};
	}
	/* The nodes allow 1000 errors a millisecond, so none is withheld. */
	fault = trial_burst(run->trial, in_port, number * MILLISECOND, frames, count);
	if (fault) {
		fputs(run->file, stderr);
		fail_msg("seed %" PRIu64 ": %s", run->node_seed, fault);
	}
	for (unsigned i = 0; i < count; i++)
		check_frame(run, in_port, drawn[i], &trial_outcomes(run->trial)[i]);
	run->packets += count;
}

static void every_variant_does_what_the_model_does(void **state)
{
	struct run *run = *state;

	for (uint64_t i = 0; i < run->nodes; i++) {
		uint64_t seed = run->node_seed = run->first_seed + i;
		struct wb_table *table;

		run->file = draw_node(&seed, &run->node);
		table = rig_table(run->file, NULL);
		trial_start(run->trial, table);
		for (unsigned burst = 0; burst < BURSTS_A_NODE; burst++)
			check_burst(run, &seed, run->node_seed * BURSTS_A_NODE + burst);
		wb_table_free(table);
		free(run->file);
	}
	print_message("%" PRIu64 " packets on %" PRIu64 " nodes\n", run->packets, run->nodes);
}

static void the_frames_met_every_fate(void **state)
{
	static const char *const events[] = {
#define X(name) #name,
		MODEL_EVENTS(X)
#undef X
	};
	static const uint8_t errors[][2] = {{1, 0}, {1, 3}, {1, 4}, {2, 0}, {3, 0},
					    {4, 0}, {4, 1}, {4, 2}, {4, 4}};
	const struct run *run = *state;

	if (run->nodes < NODES)
		skip();
	/* The other reasons belong to ports and buffers. */
	for (enum wb_drop reason = WB_DROP_NONE; reason <= WB_DROP_NO_LISTENER; reason++)
		if (reason != WB_DROP_OVERSIZE && run->drops[reason] < OFTEN)
			fail_msg("too few packets end in %s", name_of(reason));
	for (unsigned event = 0; event < MODEL_EVENT_COUNT; event++)
		if (run->events[event] < OFTEN)
			fail_msg("too few packets are sent after %s", events[event]);
	for (size_t i = 0; i < WB_COUNT(errors); i++)
		if (run->errors[errors[i][0]][errors[i][1]] < OFTEN)
			fail_msg("too few errors have type %u, code %u", errors[i][0],
				 errors[i][1]);
}

int main(int argc, char **argv)
{
	struct run *run = wb_alloc(1, sizeof(*run));
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(every_variant_does_what_the_model_does, run),
		cmocka_unit_test_prestate(the_frames_met_every_fate, run),
	};
	int failed;

	run->first_seed = argc > 1 ? strtoull(argv[1], NULL, 0) : 0;
	run->nodes = argc > 2 ? strtoull(argv[2], NULL, 0) : NODES;
	run->trial = trial_new();
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	trial_free(run->trial);
	free(run);
	return failed;
}
