#include "names.h"

#include <stdio.h>

const char *const wb_tier_names[WB_TIERS] = {"host", "leaf", "spine", "super-spine"};

struct wb_text wb_name_of_node(const struct wb_fabric *fabric, struct wb_node_id id)
{
	static const char *const stems[WB_TIERS] = {"h", "leaf", "spine", "super"};
	struct wb_text text;

	if (id.tier == WB_HOST)
		snprintf(text.s, sizeof(text.s), "%s%u", stems[id.tier], id.index);
	else
		snprintf(text.s, sizeof(text.s), "p%u-%s%u", id.plane, stems[id.tier], id.index);
	return text;
}

struct wb_text wb_name_of_host(const struct wb_fabric *fabric, uint32_t host)
{
	return wb_name_of_node(fabric, wb_host(host));
}

struct wb_text wb_name_of_plane(uint32_t plane)
{
	struct wb_text text;

	snprintf(text.s, sizeof(text.s), "p%u", plane);
	return text;
}

static struct wb_text join(const char *first, char separator, const char *second)
{
	struct wb_text text;

	snprintf(text.s, sizeof(text.s), "%.31s%c%.31s", first, separator, second);
	return text;
}

struct wb_text wb_join_direction_name(const char *from, const char *to)
{
	return join(from, '>', to);
}

struct wb_text wb_name_of_link(const struct wb_fabric *fabric, struct wb_fabric_link link)
{
	return join(wb_name_of_node(fabric, link.lower).s, ':',
		    wb_name_of_node(fabric, link.upper).s);
}

struct wb_text wb_name_of_direction(const struct wb_fabric *fabric, struct wb_fabric_link link,
				    struct wb_node_id from)
{
	return wb_join_direction_name(wb_name_of_node(fabric, from).s,
				      wb_name_of_node(fabric, wb_link_peer(link, from)).s);
}

struct wb_text wb_name_of_port(const struct wb_fabric *fabric, struct wb_node_id id,
			       struct wb_fabric_link link)
{
	struct wb_node_id peer = wb_link_peer(link, id);

	return id.tier == WB_HOST ? wb_name_of_plane(peer.plane) : wb_name_of_node(fabric, peer);
}

wb_node_names wb_names_of_hops(const struct wb_fabric *fabric, const struct wb_walk *walk)
{
	wb_node_names names = {0};

	for (unsigned hop = 0; hop < walk->count; hop++)
		*WB_APPEND(names) = wb_name_of_node(fabric, walk->hops[hop]);
	return names;
}

char *wb_hops_text(const struct wb_text *names, size_t count)
{
	char *text = wb_alloc(count + 1, sizeof(*names) + strlen(" > ")), *end = text;

	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? " > " : ""), names[i].s);
	return text;
}

/* Takes the numbers out of the name, and looks for the tier whose node is spelt just so. */
static bool look_up(const struct wb_fabric *fabric, const char *name, struct wb_node_id *id)
{
	const char *last = name + strlen(name);

	while (last > name && last[-1] >= '0' && last[-1] <= '9')
		last--;
	id->index = (uint32_t)strtoul(last, NULL, 10);
	id->plane = name[0] == 'p' ? (uint32_t)strtoul(name + 1, NULL, 10) : 0;
	for (id->tier = WB_HOST; id->tier < WB_TIERS; id->tier++)
		if (strcmp(wb_name_of_node(fabric, *id).s, name) == 0)
			return id->plane < fabric->clos.planes &&
			       id->index < wb_clos_count(&fabric->clos, id->tier);
	return false;
}

static struct wb_text last_of_tier(const struct wb_fabric *fabric, enum wb_tier tier)
{
	uint32_t plane = tier == WB_HOST ? 0 : fabric->clos.planes - 1;

	return wb_name_of_node(
		fabric, (struct wb_node_id){tier, plane, wb_clos_count(&fabric->clos, tier) - 1});
}

bool wb_find_node(const struct wb_fabric *fabric, const char *name, struct wb_node_id *id,
		  struct wb_error *err)
{
	return look_up(fabric, name, id) ||
	       wb_fail(err,
		       "unknown node '%.64s'; the fabric has hosts %s to %s, and switches %s to %s",
		       name, wb_name_of_host(fabric, 0).s, last_of_tier(fabric, WB_HOST).s,
		       wb_name_of_node(fabric, (struct wb_node_id){WB_LEAF}).s,
		       last_of_tier(fabric, fabric->clos.super_spines ? WB_SUPER : WB_SPINE).s);
}

bool wb_find_host(const struct wb_fabric *fabric, const char *name, uint32_t *host,
		  struct wb_error *err)
{
	struct wb_node_id id;

	if (!look_up(fabric, name, &id) || id.tier != WB_HOST)
		return wb_fail(err, "unknown host '%.64s'; the fabric has hosts %s to %s", name,
			       wb_name_of_host(fabric, 0).s, last_of_tier(fabric, WB_HOST).s);
	*host = id.index;
	return true;
}

bool wb_fabric_find_host(const struct wb_fabric *fabric, const char *text, uint32_t *host,
			 struct wb_error *err)
{
	struct wb_prefix address;

	if (!wb_prefix_parse(text, &address))
		return wb_find_host(fabric, text, host, err);
	return wb_fabric_owner(fabric, &address, host) ||
	       wb_fail(err, "no host has the address %s; list it under 'hosts', or name a host",
		       text);
}

bool wb_find_host_range(const struct wb_fabric *fabric, const char *range, uint32_t *first,
			uint32_t *last, struct wb_error *err)
{
	const char *dash = range[0] == 'h' ? strchr(range, '-') : NULL;
	struct wb_text name;

	snprintf(name.s, sizeof(name.s), "%.*s", dash ? (int)(dash - range) : -1, range);
	if (!wb_find_host(fabric, name.s, first, err) ||
	    !wb_find_host(fabric, dash ? dash + 1 : range, last, err))
		return false;
	return *first <= *last ||
	       wb_fail(err, "the range %s runs backwards; write %s-%s", range,
		       wb_name_of_host(fabric, *last).s, wb_name_of_host(fabric, *first).s);
}

bool wb_find_link_between(const struct wb_fabric *fabric, const char *one, const char *other,
			  struct wb_fabric_link *link, struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	struct wb_node_id a, b;

	if (!wb_find_node(fabric, one, &a, err) || !wb_find_node(fabric, other, &b, err))
		return false;
	*link = a.tier < b.tier ? (struct wb_fabric_link){a, b} : (struct wb_fabric_link){b, a};
	if (link->lower.tier + 1 == link->upper.tier &&
	    wb_link_equal(*link,
			  wb_clos_uplink(clos, link->lower, wb_clos_uplink_to(clos, link->upper))))
		return true;
	return wb_fail(err, "no link joins %s and %s; `waybill paths` shows what is next to what",
		       one, other);
}

bool wb_find_link(const struct wb_fabric *fabric, const char *name, struct wb_fabric_link *link,
		  struct wb_error *err)
{
	const char *colon = strchr(name, ':');
	struct wb_text first;

	if (!colon)
		return wb_fail(err,
			       "'%.64s' is not a link; name both ends, like p0-leaf0:p0-spine0",
			       name);
	snprintf(first.s, sizeof(first.s), "%.*s", (int)(colon - name), name);
	return wb_find_link_between(fabric, first.s, colon + 1, link, err);
}

bool wb_find_port_link(const struct wb_fabric *fabric, const char *node, const struct wb_port *port,
		       struct wb_fabric_link *link)
{
	struct wb_error ignored;

	return wb_find_link_between(fabric, node, port->peer_node, link, &ignored);
}

/* The digits of a plane's name, or NULL if the text is no such name. */
static const char *plane_digits(const char *text)
{
	const char *digits = text + (strncmp(text, "plane", 5) == 0 ? 5 : text[0] == 'p');

	return digits > text && digits[0] && !digits[strspn(digits, "0123456789")] ? digits : NULL;
}

bool wb_is_plane_name(const char *text)
{
	return plane_digits(text) != NULL;
}

bool wb_find_plane(const struct wb_fabric *fabric, const char *name, uint32_t *plane,
		   struct wb_error *err)
{
	const char *digits = plane_digits(name);
	unsigned long number = digits ? strtoul(digits, NULL, 10) : fabric->clos.planes;

	*plane = (uint32_t)number;
	return number < fabric->clos.planes ||
	       wb_fail(err, "unknown plane '%.32s'; the fabric has %s to %s", name,
		       wb_name_of_plane(0).s, wb_name_of_plane(fabric->clos.planes - 1).s);
}

bool wb_is_port_name(const struct wb_fabric *fabric, const char *name)
{
	struct wb_error ignored;
	struct wb_node_id peer;
	uint32_t plane;

	return strcmp(name, WB_NIC_PORT) == 0 || look_up(fabric, name, &peer) ||
	       (wb_find_plane(fabric, name, &plane, &ignored) &&
		strcmp(name, wb_name_of_plane(plane).s) == 0);
}
