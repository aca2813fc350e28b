#include "topology.h"

#include "control/fabric/cables.h"
#include "control/fabric/drains.h"
#include "control/fabric/ports.h"

const char *const wb_cable_state_names[] = {"active", "drained", "unplugged"};

static uint64_t nodes_of(const struct wb_clos *clos, enum wb_tier tier)
{
	return (uint64_t)wb_clos_count(clos, tier) * (tier == WB_HOST ? 1 : clos->planes);
}

static struct wb_node_id node_of(const struct wb_clos *clos, enum wb_tier tier, uint64_t number)
{
	uint32_t count = wb_clos_count(clos, tier);

	return (struct wb_node_id){tier, (uint32_t)(number / count), (uint32_t)(number % count)};
}

uint64_t wb_node_count(const struct wb_clos *clos)
{
	return wb_clos_count(clos, WB_HOST) + wb_clos_switches(clos);
}

struct wb_node_id wb_node_at(const struct wb_clos *clos, uint64_t position)
{
	enum wb_tier tier = WB_HOST;

	for (; position >= nodes_of(clos, tier); tier++)
		position -= nodes_of(clos, tier);
	return node_of(clos, tier, position);
}

uint64_t wb_node_position(const struct wb_clos *clos, struct wb_node_id id)
{
	uint64_t position = (uint64_t)id.plane * wb_clos_count(clos, id.tier) + id.index;

	for (enum wb_tier tier = WB_HOST; tier < id.tier; tier++)
		position += nodes_of(clos, tier);
	return position;
}

static struct wb_cable_end end_of(const struct wb_fabric *fabric, struct wb_node_id id,
				  struct wb_fabric_link link)
{
	return (struct wb_cable_end){id, wb_port_index(&fabric->clos, id, link),
				     wb_configured_port(fabric, id, link)};
}

struct wb_cable wb_cable_at(const struct wb_fabric *fabric, uint64_t position)
{
	const struct wb_clos *clos = &fabric->clos;
	enum wb_tier tier = WB_HOST;
	struct wb_fabric_link link;
	struct wb_cable cable;

	for (; position >= nodes_of(clos, tier) * wb_clos_uplinks(clos, tier); tier++)
		position -= nodes_of(clos, tier) * wb_clos_uplinks(clos, tier);
	link = wb_clos_uplink(clos, node_of(clos, tier, position / wb_clos_uplinks(clos, tier)),
			      (uint32_t)(position % wb_clos_uplinks(clos, tier)));
	cable = (struct wb_cable){
		link, {end_of(fabric, link.lower, link), end_of(fabric, link.upper, link)}};
	if (wb_link_is_unplugged(fabric, link))
		cable.state = WB_CABLE_UNPLUGGED;
	else if (wb_link_is_drained(fabric, link))
		cable.state = WB_CABLE_DRAINED;
	return cable;
}

const char *wb_tenant_name(const struct wb_fabric *fabric, struct wb_node_id id)
{
	if (id.tier != WB_HOST || !fabric->tenant_of || !fabric->tenant_of[id.index])
		return "";
	return fabric->tenants.at[fabric->tenant_of[id.index] - 1].name;
}
