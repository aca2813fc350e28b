/* What a loaded table says of an address. */
#include <waybill/memory.h>

#include "lookup.h"

struct wb_match wb_table_match(const struct wb_table *table, union wb_ip ip, enum wb_family family)
{
	struct wb_match route = {0}, own = {0};

	route.target = wb_lpm_find(&table->routes[family], ip, &route.length);
	if (route.target) {
		route.kind = route.target->next & WB_NEXT_POLICY  ? WB_MATCH_POLICY
			     : route.target->next & WB_NEXT_GROUP ? WB_MATCH_GROUP
								  : WB_MATCH_PORT;
		route.index = route.target->next & WB_NEXT_INDEX;
		if (!(route.target->next & WB_NEXT_SHADOWED))
			return route;
	}
	own.target = wb_lpm_find(&table->own[family], ip, &own.length);
	if (!own.target)
		return route;
	own.kind = own.target->next >> WB_OWN_KIND_SHIFT & WB_OWN_KIND_MASK;
	own.index = own.target->next & WB_NEXT_INDEX;
	/* A route for the whole block is the one thing that wins a tie. */
	if (route.target && route.length + (own.kind == WB_MATCH_UNKNOWN_USID) > own.length)
		return route;
	return own;
}

bool wb_table_in_block(const struct wb_table *table, union wb_ip ip, enum wb_family family)
{
	WB_EACH(block, table->image.blocks)
		if (wb_prefix_contains(block, ip, family))
			return true;
	return false;
}

const struct wb_target *wb_table_find_foreign(const struct wb_table *table,
					      const union wb_ip_header *ip, enum wb_family family,
					      uint32_t flags)
{
	union wb_ip dst = wb_ip_destination(ip, family);
	unsigned length;
	const struct wb_target *target = wb_lpm_find(&table->routes[family], dst, &length);

	if (!target || (target->next & flags) != flags)
		return NULL;
	if (target->next & WB_NEXT_SHADOWED &&
	    (!wb_ip_is_routable(dst, family) || wb_lpm_find(&table->own[family], dst, &length)))
		return NULL;
	return target;
}

bool wb_port_admits(const struct wb_table *table, const struct wb_port *port, union wb_ip src,
		    enum wb_family family)
{
	for (uint32_t i = 0; i < port->sources.count; i++)
		if (wb_prefix_contains(&table->image.prefixes.at[port->sources.first + i], src,
				       family))
			return true;
	return port->sources.count == 0;
}
