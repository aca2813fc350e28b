/*
 * A job on a Clos, as the planner sees it. An EV is a mixed-radix number, with a digit for each
 * tier that its path goes up from: plane, spine, super-spine. The link that a flow takes in a tier,
 * going up or coming down, depends only on the group that its end is in and on the digits so far:
 *
 *     tier       group   link
 *     WB_HOST    host    plane
 *     WB_LEAF    leaf    plane, spine
 *     WB_SPINE   pod     plane, spine, super-spine
 */
#pragma once

#include "job.h"
#include "loads.h"

#define WB_LINK_TIERS WB_SUPER
#define WB_MAX_PLANNED_LINKS (1u << 24)

enum wb_side {
	WB_UP,   /* from the source */
	WB_DOWN, /* to the destination */
	WB_SIDES,
};

struct wb_demand {
	uint32_t group[WB_SIDES][WB_LINK_TIERS]; /* hosts are numbered by leaf, then port */
	uint32_t top;                            /* the highest tier whose links it takes */
	uint32_t ev;
};

/* Indices of flows, sorted by a key. Those with key k are from at[start[k]] to at[start[k + 1]]. */
struct wb_order {
	uint32_t *at, *start;
	uint32_t count;
};

struct wb_traffic {
	unsigned tiers;
	uint32_t groups[WB_LINK_TIERS];
	uint32_t width[WB_LINK_TIERS]; /* links of one group */
	bool *drained[WB_LINK_TIERS];  /* for each link */
	bool has_drains;
	struct wb_demand *flows;
	uint32_t count;

	/* Filled in by wb_traffic_index(). */
	struct wb_order members[WB_SIDES][WB_LINK_TIERS]; /* the flows that take a group's links */
	bool *useful[WB_SIDES][WB_LINK_TIERS];            /* some flow has a path over the link */
};

void wb_traffic_init(struct wb_traffic *traffic, const struct wb_fabric *fabric,
		     const struct wb_training_job *job);
void wb_traffic_index(struct wb_traffic *traffic);
void wb_traffic_free(struct wb_traffic *traffic);

static inline uint32_t wb_traffic_links(const struct wb_traffic *traffic, unsigned tier)
{
	return traffic->groups[tier] * traffic->width[tier];
}

static inline uint32_t wb_traffic_link(const struct wb_traffic *traffic,
				       const struct wb_demand *flow, enum wb_side side,
				       unsigned tier, uint32_t ev)
{
	return flow->group[side][tier] * traffic->width[tier] + ev % traffic->width[tier];
}

/* What one step of a tier's digit adds to an EV. */
static inline uint32_t wb_traffic_stride(const struct wb_traffic *traffic, unsigned tier)
{
	return tier == WB_HOST ? 1 : traffic->width[tier - 1];
}

/* Whether the flow has an undrained path whose digits, up to that of `tier`, are `prefix`. */
bool wb_traffic_allows(const struct wb_traffic *traffic, const struct wb_demand *flow,
		       unsigned tier, uint32_t prefix);
/* Whether any of these flows has. */
bool wb_traffic_allows_any(const struct wb_traffic *traffic, const uint32_t *flows, uint32_t count,
			   unsigned tier, uint32_t prefix);
struct wb_loads wb_traffic_busiest(const struct wb_traffic *traffic);

/*
 * A stable sort of the flows of `within` (NULL for all) that take links of `tier`. `key` has a
 * value below `keys` for each flow.
 */
struct wb_order wb_traffic_sort(const struct wb_traffic *traffic, const struct wb_order *within,
				unsigned tier, const uint32_t *key, uint32_t keys);
/* The same, by their group in tier `by`. */
struct wb_order wb_traffic_group(const struct wb_traffic *traffic, const struct wb_order *within,
				 unsigned tier, enum wb_side side, unsigned by);
void wb_order_free(struct wb_order *order);
