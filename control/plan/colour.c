/*
 * Divide and conquer by Euler splits. On each side, flows are paired off within a host, those left
 * over within a leaf, and those left over within a pod. A flow then has at most one mate a side, so
 * mates form paths and even cycles, and taking every other flow halves all those sets at once.
 *
 * An odd number of colours needs a part that is not a half. Each flow starts with that fraction as
 * its share, and the shares are rounded to 0 or 1 a bit at a time, from the lowest: the flows that
 * have the bit are halved, and one half rounds up. A set's total never passes a whole number.
 */
#include "colour.h"

/* Truncating a fraction to this many bits unbalances some set with a probability below 2^-15, and
 * the local search then corrects that. */
#define SHARE_BITS 40

struct edge {
	uint64_t share;
	uint32_t mate[WB_SIDES];
};

struct colouring {
	struct wb_traffic *traffic;
	unsigned tier;
	struct wb_rng *rng;
	struct edge *edges; /* for each flow */
	uint32_t *spare;
};

/* The same flows twice, sorted by source and by destination. */
struct part {
	uint32_t *flows[WB_SIDES];
	uint32_t count;
};

struct pairing {
	const struct colouring *colouring;
	enum wb_side side;
	uint32_t single[WB_LINK_TIERS][WB_LINK_TIERS]; /* in each tier's open group, by top */
};

/* Matches the flow with the unmatched one in `single`, or else leaves it there for the next. */
static void match(struct pairing *pairing, uint32_t *single, uint32_t flow)
{
	struct edge *edges = pairing->colouring->edges;

	edges[flow].mate[pairing->side] = *single;
	if (*single != WB_NO_FLOW)
		edges[*single].mate[pairing->side] = flow;
	*single = *single == WB_NO_FLOW ? flow : WB_NO_FLOW;
}

/* Mates that turn at different tiers balance this group but not those above, so they come last. */
static void close_group(struct pairing *pairing, unsigned tier)
{
	uint32_t odd = WB_NO_FLOW;
	unsigned odd_top = tier;

	for (unsigned top = tier; top < WB_LINK_TIERS; top++) {
		if (pairing->single[tier][top] == WB_NO_FLOW)
			continue;
		match(pairing, &odd, pairing->single[tier][top]);
		pairing->single[tier][top] = WB_NO_FLOW;
		odd_top = top;
	}
	if (odd != WB_NO_FLOW && odd_top > tier)
		match(pairing, &pairing->single[tier + 1][odd_top], odd);
}

static void pair_off(const struct colouring *colouring, struct part part, enum wb_side side,
		     uint64_t bit)
{
	struct pairing pairing = {colouring, side};
	const struct wb_demand *last = NULL;

	memset(pairing.single, 0xff, sizeof(pairing.single));
	for (uint32_t i = 0; i < part.count; i++) {
		uint32_t index = part.flows[side][i];
		const struct wb_demand *flow = &colouring->traffic->flows[index];

		if (!(colouring->edges[index].share & bit))
			continue;
		for (unsigned tier = colouring->tier; last && tier < WB_LINK_TIERS; tier++)
			if (flow->group[side][tier] != last->group[side][tier])
				close_group(&pairing, tier);
		match(&pairing, &pairing.single[colouring->tier][flow->top], index);
		last = flow;
	}
	for (unsigned tier = colouring->tier; tier < WB_LINK_TIERS; tier++)
		close_group(&pairing, tier);
}

/* Rounds shares up and down in turn, from mate to mate. */
static void alternate(struct edge *edges, uint32_t flow, enum wb_side side, bool up, uint64_t bit)
{
	while (flow != WB_NO_FLOW && (edges[flow].share & bit)) {
		edges[flow].share += up ? bit : -bit;
		flow = edges[flow].mate[side];
		side = !side;
		up = !up;
	}
}

static void round_bit(const struct colouring *colouring, struct part part, uint64_t bit)
{
	struct edge *edges = colouring->edges;

	pair_off(colouring, part, WB_UP, bit);
	pair_off(colouring, part, WB_DOWN, bit);
	for (uint32_t i = 0; i < part.count; i++) {
		uint32_t flow = part.flows[WB_UP][i];

		if (edges[flow].share & bit) {
			bool up = wb_rng_below(colouring->rng, 2);

			alternate(edges, flow, WB_UP, up, bit);
			alternate(edges, edges[flow].mate[WB_DOWN], WB_UP, !up, bit);
		}
	}
}

/* Moves the flows whose share became 1 to the front, keeping their order, and counts them. */
static uint32_t partition(const struct colouring *colouring, uint32_t *flows, uint32_t count)
{
	uint32_t chosen = 0, others = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (colouring->edges[flows[i]].share)
			flows[chosen++] = flows[i];
		else
			colouring->spare[others++] = flows[i];
	}
	memcpy(flows + chosen, colouring->spare, others * sizeof(*flows));
	return chosen;
}

static void divide(const struct colouring *colouring, struct part part, const uint32_t *colours,
		   uint32_t count)
{
	uint32_t half = count / 2, chosen = 0;
	uint64_t share;

	if (count <= 1 || part.count <= 1) {
		for (uint32_t i = 0; i < part.count; i++)
			colouring->traffic->flows[part.flows[WB_UP][i]].ev =
				colours[wb_rng_below(colouring->rng, count)];
		return;
	}
	share = ((uint64_t)half << SHARE_BITS) / count;
	for (uint32_t i = 0; i < part.count; i++)
		colouring->edges[part.flows[WB_UP][i]].share = share;
	for (uint64_t bit = share & -share; bit < 1ull << SHARE_BITS; bit <<= 1)
		round_bit(colouring, part, bit);
	for (enum wb_side side = WB_UP; side < WB_SIDES; side++)
		chosen = partition(colouring, part.flows[side], part.count);
	divide(colouring, (struct part){{part.flows[WB_UP], part.flows[WB_DOWN]}, chosen}, colours,
	       half);
	divide(colouring,
	       (struct part){{part.flows[WB_UP] + chosen, part.flows[WB_DOWN] + chosen},
			     part.count - chosen},
	       colours + half, count - half);
}

/* A colour is the flows' common prefix with one more digit. */
static void colour_part(const struct colouring *colouring, struct part part, uint32_t prefix)
{
	const struct wb_traffic *traffic = colouring->traffic;
	uint32_t width = traffic->width[colouring->tier];
	uint32_t stride = wb_traffic_stride(traffic, colouring->tier);
	uint32_t *colours = wb_alloc(width / stride, sizeof(*colours)), count = 0;

	for (uint32_t ev = prefix; ev < width; ev += stride)
		if (wb_traffic_allows_any(traffic, part.flows[WB_UP], part.count, colouring->tier,
					  ev))
			colours[count++] = ev;
	divide(colouring, part, colours, count);
	free(colours);
}

void wb_colour(struct wb_traffic *traffic, unsigned tier, struct wb_rng *rng)
{
	struct colouring colouring = {traffic, tier, rng,
				      wb_alloc(traffic->count, sizeof(struct edge)),
				      wb_alloc(traffic->count, sizeof(uint32_t))};
	uint32_t prefixes = wb_traffic_stride(traffic, tier);
	struct wb_order orders[WB_SIDES];

	for (uint32_t i = 0; i < traffic->count; i++)
		colouring.spare[i] = traffic->flows[i].ev % prefixes;
	for (enum wb_side side = WB_UP; side < WB_SIDES; side++)
		orders[side] = wb_traffic_sort(traffic, &traffic->members[side][tier], tier,
					       colouring.spare, prefixes);
	for (uint32_t prefix = 0; prefix < prefixes; prefix++) {
		uint32_t first = orders[WB_UP].start[prefix];
		struct part part = {{orders[WB_UP].at + first, orders[WB_DOWN].at + first},
				    orders[WB_UP].start[prefix + 1] - first};

		colour_part(&colouring, part, prefix);
	}
	for (enum wb_side side = WB_UP; side < WB_SIDES; side++)
		wb_order_free(&orders[side]);
	free(colouring.edges);
	free(colouring.spare);
}
