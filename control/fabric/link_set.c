#include "link_set.h"

#include <waybill/memory.h>

struct place {
	enum wb_distance distance;
	size_t word;
	uint64_t mask;
};

static struct place place_of(const struct wb_clos *clos, struct wb_fabric_link link)
{
	struct wb_node_id lower = link.lower, upper = link.upper;
	enum wb_distance distance = (enum wb_distance)lower.tier;
	uint32_t group = lower.tier == WB_SPINE ? lower.index / clos->spines : lower.index;
	uint32_t bit = upper.plane;

	if (upper.tier == WB_SPINE)
		bit += clos->planes * wb_clos_uplink_to(clos, upper);
	else if (upper.tier == WB_SUPER)
		bit += clos->planes * (wb_clos_uplink_to(clos, lower) +
				       clos->spines * wb_clos_uplink_to(clos, upper));
	return (struct place){distance, group * wb_row_words(clos, distance) + bit / 64,
			      UINT64_C(1) << bit % 64};
}

void wb_link_set_free(struct wb_link_set *set)
{
	for (enum wb_distance distance = 0; distance < WB_DISTANCES; distance++)
		free(set->rows[distance]);
	*set = (struct wb_link_set){0};
}

void wb_link_set_add(struct wb_link_set *set, const struct wb_clos *clos,
		     struct wb_fabric_link link)
{
	const size_t groups[] = {wb_clos_count(clos, WB_HOST), wb_clos_count(clos, WB_LEAF),
				 clos->pods};
	struct place place = place_of(clos, link);
	uint64_t **rows = &set->rows[place.distance];

	if (!*rows)
		*rows = wb_alloc(groups[place.distance] * wb_row_words(clos, place.distance),
				 sizeof(**rows));
	set->count += !((*rows)[place.word] & place.mask);
	(*rows)[place.word] |= place.mask;
}

bool wb_link_set_has(const struct wb_link_set *set, const struct wb_clos *clos,
		     struct wb_fabric_link link)
{
	struct place place;

	if (!set->rows[link.lower.tier])
		return false;
	place = place_of(clos, link);
	return set->rows[place.distance][place.word] & place.mask;
}

bool wb_link_set_meets(const struct wb_link_set *set, const struct wb_clos *clos,
		       const struct wb_walk *walk)
{
	for (unsigned step = 0; set->count && step + 1 < walk->count; step++)
		if (wb_link_set_has(set, clos, wb_walk_link(walk, step)))
			return true;
	return false;
}

uint32_t wb_group_of(const struct wb_clos *clos, uint32_t host, enum wb_distance distance)
{
	if (distance == WB_SAME_LEAF)
		return host;
	return wb_clos_attachment(clos, host).leaf / (distance == WB_SAME_POD ? 1 : clos->leaves);
}

const uint64_t *wb_link_set_row(const struct wb_link_set *set, const struct wb_clos *clos,
				uint32_t host, enum wb_distance distance)
{
	if (!set->rows[distance])
		return NULL;
	return set->rows[distance] +
	       wb_group_of(clos, host, distance) * wb_row_words(clos, distance);
}
