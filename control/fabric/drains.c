#include "drains.h"

#include <stdio.h>

#include "cables.h"
#include "reach.h"

#undef wb_link_is_drained
#undef wb_link_is_in_service

bool wb_drain_parse(const struct wb_clos *clos, const char *text, struct wb_drain *drain,
		    struct wb_error *err)
{
	const char *number = text + (strncmp(text, "plane", 5) == 0 ? 5 : text[0] == 'p');

	*drain = (struct wb_drain){WB_DRAIN_LINK};
	if (strchr(text, ':'))
		return wb_clos_find_link(clos, text, drain->ends, err);
	if (number > text && number[0] && !number[strspn(number, "0123456789")]) {
		unsigned long plane = strtoul(number, NULL, 10);

		*drain = (struct wb_drain){WB_DRAIN_PLANE, {{WB_LEAF, (uint32_t)plane}}};
		return plane < clos->planes ||
		       wb_fail(err, "unknown plane '%.32s'; the fabric has p0 to p%u", text,
			       clos->planes - 1);
	}
	drain->kind = WB_DRAIN_SWITCH;
	return wb_clos_find(clos, text, drain->ends, err) &&
	       (drain->ends[0].tier != WB_HOST ||
		wb_fail(err, "%s is a host; name a link, a switch or a plane, such as %s:p0-leaf%u",
			text, text, wb_clos_seat(clos, drain->ends[0].index).leaf));
}

struct wb_text wb_drain_text(const struct wb_drain *drain)
{
	struct wb_text text = wb_id_text(drain->ends[0]);

	if (drain->kind == WB_DRAIN_PLANE)
		snprintf(text.s, sizeof(text.s), "p%u", drain->ends[0].plane);
	else if (drain->kind == WB_DRAIN_LINK)
		text = wb_link_text(drain->ends[0], drain->ends[1]);
	return text;
}

static void drain_switch(struct wb_fabric *fabric, struct wb_id id)
{
	const struct wb_clos *clos = &fabric->clos;

	for (uint32_t link = 0; link < wb_clos_downlinks(clos, id.tier); link++)
		wb_link_set_add(&fabric->drained_links, clos, id, wb_clos_below(clos, id, link));
	for (uint32_t link = 0; link < wb_clos_uplinks(clos, id.tier); link++)
		wb_link_set_add(&fabric->drained_links, clos, id, wb_clos_above(clos, id, link));
}

/* Every link has a leaf or a super-spine at one end. */
static void drain_plane(struct wb_fabric *fabric, uint32_t plane)
{
	for (enum wb_tier tier = WB_LEAF; tier <= WB_SUPER; tier += 2)
		for (uint32_t index = 0; index < wb_clos_count(&fabric->clos, tier); index++)
			drain_switch(fabric, (struct wb_id){tier, plane, index});
}

bool wb_fabric_drain(struct wb_fabric *fabric, const char *text, struct wb_error *err)
{
	struct wb_drain drain;

	if (!wb_drain_parse(&fabric->clos, text, &drain, err))
		return false;
	WB_EACH(other, fabric->drains)
		if (memcmp(other, &drain, sizeof(drain)) == 0)
			return true;
	if (fabric->drains.count == WB_MAX_DRAINS)
		return wb_fail(err, "the limit is %d drains; drain whole switches instead",
			       WB_MAX_DRAINS);
	*WB_APPEND(fabric->drains) = drain;
	if (drain.kind == WB_DRAIN_LINK)
		wb_link_set_add(&fabric->drained_links, &fabric->clos, drain.ends[0],
				drain.ends[1]);
	else if (drain.kind == WB_DRAIN_SWITCH)
		drain_switch(fabric, drain.ends[0]);
	else
		drain_plane(fabric, drain.ends[0].plane);
	return true;
}

bool wb_walk_is_drained(const struct wb_fabric *fabric, const struct wb_walk *walk)
{
	return wb_link_set_meets(&fabric->drained_links, &fabric->clos, walk);
}

bool wb_link_is_drained(const struct wb_fabric *fabric, struct wb_fabric_link link)
{
	return wb_link_set_has(&fabric->drained_links, &fabric->clos, link);
}

bool wb_link_is_in_service(const struct wb_fabric *fabric, struct wb_fabric_link link)
{
	return !wb_link_is_drained(fabric, link) && !wb_link_is_unplugged(fabric, link);
}

bool wb_walk_is_in_service(const struct wb_fabric *fabric, const struct wb_walk *walk)
{
	return !wb_walk_is_drained(fabric, walk) && !wb_walk_is_unplugged(fabric, walk);
}

static bool leaves_a_path(const struct wb_fabric *fabric, enum wb_parting parting,
			  struct wb_error *err)
{
	uint32_t pair[2];

	return !wb_find_parted(fabric, parting, pair) ||
	       wb_fail(err, "that would take the last path between h%u and h%u; %s", pair[0],
		       pair[1],
		       parting == WB_PARTED_BY_DRAINS
			       ? "undrain something first"
			       : "the others are drained, or unplugged under 'devices'");
}

bool wb_drains_leave_paths(const struct wb_fabric *fabric, struct wb_error *err)
{
	return leaves_a_path(fabric, WB_PARTED_BY_DRAINS, err);
}

bool wb_fabric_is_connected(const struct wb_fabric *fabric, struct wb_error *err)
{
	return wb_drains_leave_paths(fabric, err) &&
	       (!fabric->unplugged_links.count ||
		leaves_a_path(fabric, WB_PARTED_THOUGH_CABLED, err));
}
