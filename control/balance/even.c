#include "even.h"

#define MAX_PASSES 16 /* of one stage; a few are usual */

/* Counts of queue pairs. A path's cost is these four, compared lexicographically. */
enum load {
	PATH,      /* one destination's, on the path */
	PATH_PORT, /* one destination's, on the path's port */
	EV,        /* the whole placer's, on the EV */
	PORT,      /* the whole placer's, on the port */
	LOADS,
};

struct search {
	const struct wb_even_placer *placer;
	enum wb_traffic traffic; /* the class that is being moved */
	const struct wb_even_destination *destination;
	uint32_t *loads[LOADS]; /* the first two are that destination's */
};

bool wb_even_path_is_good(const struct wb_even_placer *placer,
			  const struct wb_even_destination *destination, uint32_t ev)
{
	const struct wb_path *path = &destination->paths[ev];

	return !path->denied && !placer->port_is_down[path->port] &&
	       !(destination->failing && destination->failing[ev]);
}

static uint32_t *load_of(const struct search *search, enum load load, uint32_t ev)
{
	return &search->loads[load][load == PATH || load == EV
					    ? ev
					    : search->destination->paths[ev].port];
}

static bool is_load(const struct search *search, const struct wb_even_flow *flow)
{
	return flow->traffic == search->traffic ||
	       (flow->traffic == WB_BUSY_BULK && search->traffic == WB_IDLE_BULK);
}

/* Adds `change` to the loads `first` and `first + 1` for each flow. Returns the count of flows. */
static uint32_t count_flows(const struct search *search, enum load first, int change)
{
	const struct wb_even_destination *destination = search->destination;
	uint32_t counted = 0;

	for (size_t i = 0; i < destination->flow_count; i++) {
		if (!is_load(search, &destination->flows[i]))
			continue;
		*load_of(search, first, destination->flows[i].to) += change;
		*load_of(search, first + 1, destination->flows[i].to) += change;
		counted++;
	}
	return counted;
}

static void count_flow(const struct search *search, uint32_t ev, int change)
{
	for (enum load load = PATH; load < LOADS; load++)
		*load_of(search, load, ev) += change;
}

/* Compares the loads up to `last`. Light traffic ignores the EV's, which is not worth a move. */
static bool is_cheaper(const struct search *search, uint32_t a, uint32_t b, enum load last)
{
	for (enum load load = PATH; load <= last; load++)
		if (*load_of(search, load, a) != *load_of(search, load, b) &&
		    (load != EV || search->traffic <= WB_IDLE_BULK))
			return *load_of(search, load, a) < *load_of(search, load, b);
	return false;
}

static bool is_good(const struct search *search, uint32_t ev)
{
	return wb_even_path_is_good(search->placer, search->destination, ev);
}

static bool improve_flow(const struct search *search, struct wb_even_flow *flow, enum load last)
{
	uint32_t from = flow->to, best = from;

	count_flow(search, from, -1);
	for (uint32_t ev = 0; ev < search->destination->path_count; ev++)
		if (is_good(search, ev) &&
		    (!is_good(search, best) || is_cheaper(search, ev, best, PORT)))
			best = ev;
	if (!is_good(search, from) || is_cheaper(search, best, from, last))
		flow->to = best;
	count_flow(search, flow->to, 1);
	return flow->to != from;
}

/* With `overfull`, only flows beyond their path's share move, since those have to in any case. */
static bool improve_destination(const struct search *search, enum load last, bool overfull)
{
	const struct wb_even_destination *destination = search->destination;
	uint32_t flows = count_flows(search, PATH, 1), good = 0, share = 0;
	bool improved = false;

	for (uint32_t ev = 0; overfull && flows && ev < destination->path_count; ev++)
		good += is_good(search, ev);
	if (good)
		share = (flows + good - 1) / good;
	for (size_t i = destination->flow_count; i-- > 0;) {
		struct wb_even_flow *flow = &destination->flows[i];

		if (flow->traffic == search->traffic && !flow->pinned &&
		    (*load_of(search, PATH, flow->to) > share || !is_good(search, flow->to)))
			improved |= improve_flow(search, flow, last);
	}
	count_flows(search, PATH, -1);
	return improved;
}

static bool improve_all(struct search *search, enum load last, bool overfull)
{
	bool improved = false;

	WB_EACH(destination, search->placer->destinations) {
		search->destination = destination;
		improved |= improve_destination(search, last, overfull);
	}
	return improved;
}

static void count_all(struct search *search, int change)
{
	WB_EACH(destination, search->placer->destinations) {
		search->destination = destination;
		count_flows(search, EV, change);
	}
}

/*
 * Each stage takes one more load into account. So no flow moves for a gain in a minor load that a
 * later move, for a major one, would undo.
 */
static void spread_traffic(struct search *search)
{
	count_all(search, 1);
	improve_all(search, PATH, true);
	for (enum load last = PATH; last < LOADS; last++)
		for (int pass = 0; pass < MAX_PASSES && improve_all(search, last, false); pass++)
			;
	count_all(search, -1);
}

static struct wb_peaks find_peaks(struct search *search)
{
	struct wb_peaks peaks = {0};

	search->traffic = WB_BUSY_BULK;
	count_all(search, 1);
	WB_EACH(destination, search->placer->destinations) {
		search->destination = destination;
		count_flows(search, PATH, 1);
		for (size_t i = 0; i < destination->flow_count; i++) {
			uint32_t ev = destination->flows[i].to;

			peaks.path = WB_MAX(peaks.path, *load_of(search, PATH, ev));
			peaks.ev = WB_MAX(peaks.ev, *load_of(search, EV, ev));
			peaks.port = WB_MAX(peaks.port, *load_of(search, PORT, ev));
		}
		count_flows(search, PATH, -1);
	}
	count_all(search, -1);
	return peaks;
}

void wb_even_out(const struct wb_even_placer *placer, struct wb_peaks *before,
		 struct wb_peaks *after)
{
	struct search search = {placer};
	uint32_t size = placer->port_count;

	WB_EACH(destination, placer->destinations) {
		size = WB_MAX(size, destination->path_count);
		for (size_t i = 0; i < destination->flow_count; i++)
			destination->flows[i].to = destination->flows[i].ev;
	}
	for (enum load load = PATH; load < LOADS; load++)
		search.loads[load] = wb_alloc(size, sizeof(uint32_t));
	*before = find_peaks(&search);
	for (search.traffic = 0; search.traffic < WB_TRAFFIC_KINDS; search.traffic++)
		spread_traffic(&search);
	*after = find_peaks(&search);
	for (enum load load = PATH; load < LOADS; load++)
		free(search.loads[load]);
}
