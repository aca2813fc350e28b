#include "names.h"

#include <stdio.h>

struct wb_text wb_name_of_node(const struct wb_fabric *fabric, struct wb_id id)
{
	(void)fabric;
	return wb_id_text(id);
}

struct wb_text wb_name_of_host(const struct wb_fabric *fabric, uint32_t host)
{
	return wb_name_of_node(fabric, wb_host(host));
}

static struct wb_text join(const struct wb_fabric *fabric, struct wb_id first, char separator,
			   struct wb_id second)
{
	struct wb_text text;

	snprintf(text.s, sizeof(text.s), "%.31s%c%.31s", wb_name_of_node(fabric, first).s,
		 separator, wb_name_of_node(fabric, second).s);
	return text;
}

struct wb_text wb_name_of_link(const struct wb_fabric *fabric, struct wb_fabric_link link)
{
	return join(fabric, link.lower, ':', link.upper);
}

struct wb_text wb_name_of_direction(const struct wb_fabric *fabric, struct wb_fabric_link link,
				    struct wb_id from)
{
	return join(fabric, from, '>', wb_link_peer(link, from));
}

wb_node_names wb_names_of_hops(const struct wb_fabric *fabric, const struct wb_walk *walk)
{
	wb_node_names names = {0};

	for (unsigned hop = 0; hop < walk->count; hop++)
		*WB_APPEND(names) = wb_name_of_node(fabric, walk->hops[hop]);
	return names;
}

bool wb_find_node(const struct wb_fabric *fabric, const char *name, struct wb_id *id,
		  struct wb_error *err)
{
	return wb_clos_find(&fabric->clos, name, id, err);
}

bool wb_find_host(const struct wb_fabric *fabric, const char *name, uint32_t *host,
		  struct wb_error *err)
{
	return wb_clos_find_host(&fabric->clos, name, host, err);
}

bool wb_find_host_range(const struct wb_fabric *fabric, const char *range, uint32_t *first,
			uint32_t *last, struct wb_error *err)
{
	return wb_clos_find_hosts(&fabric->clos, range, first, last, err);
}

static bool find_link_between(const struct wb_fabric *fabric, const char *one, const char *other,
			      struct wb_fabric_link *link, struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	struct wb_id a, b;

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
	return find_link_between(fabric, first.s, colon + 1, link, err);
}

bool wb_find_port_link(const struct wb_fabric *fabric, const char *node, const struct wb_port *port,
		       struct wb_fabric_link *link)
{
	struct wb_error ignored;

	return find_link_between(fabric, node, port->peer_node, link, &ignored);
}
