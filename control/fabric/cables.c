#include "cables.h"

#include <fnmatch.h>

#include "names.h"
#include "ports.h"

static void check_link(struct wb_fabric *fabric, struct wb_node_id id, struct wb_fabric_link link)
{
	struct wb_port port = wb_configured_port(fabric, id, link);

	if (wb_port_is_unplugged(&port))
		wb_link_set_add(&fabric->unplugged_links, &fabric->clos, link);
}

static void check_nic(struct wb_fabric *fabric, struct wb_node_id id)
{
	struct wb_port port = wb_nic_port(fabric, id.index);

	if (!wb_port_is_unplugged(&port))
		return;
	if (!fabric->unplugged_nics)
		fabric->unplugged_nics =
			wb_alloc(wb_clos_count(&fabric->clos, WB_HOST), sizeof(bool));
	fabric->unplugged_nics[id.index] = true;
}

/* Ports are slow to work out, so this skips a node that no rule with `device: none` matches. */
static void check_node(struct wb_fabric *fabric, const struct wb_pattern_index *unplugging,
		       struct wb_node_id id)
{
	const struct wb_clos *clos = &fabric->clos;
	const struct wb_text name = wb_name_of_node(fabric, id);
	wb_numbers rules = wb_pattern_candidates(unplugging, name.s, "");
	bool named = false;

	WB_EACH(rule, rules)
		named = named || fnmatch(fabric->device_rules.at[*rule].node, name.s, 0) == 0;
	free(rules.at);
	if (!named)
		return;
	if (id.tier == WB_HOST)
		check_nic(fabric, id);
	for (uint32_t i = 0; i < wb_clos_degree(clos, id.tier); i++)
		check_link(fabric, id, wb_clos_link_of(clos, id, i));
}

void wb_fabric_find_unplugged(struct wb_fabric *fabric)
{
	const struct wb_clos *clos = &fabric->clos;
	struct wb_pattern_index unplugging = {0};

	WB_EACH(rule, fabric->device_rules)
		if (wb_port_is_unplugged(&rule->values))
			wb_pattern_index_add(&unplugging, rule->node, "*",
					     (uint32_t)(rule - fabric->device_rules.at));
	for (enum wb_tier tier = WB_HOST; unplugging.shapes.count && tier < WB_TIERS; tier++)
		for (uint32_t plane = 0; plane < (tier == WB_HOST ? 1 : clos->planes); plane++)
			for (uint32_t index = 0; index < wb_clos_count(clos, tier); index++)
				check_node(fabric, &unplugging,
					   (struct wb_node_id){tier, plane, index});
	wb_pattern_index_free(&unplugging);
}

bool wb_host_is_present(const struct wb_fabric *fabric, uint32_t host)
{
	const uint64_t *row =
		wb_link_set_row(&fabric->unplugged_links, &fabric->clos, host, WB_SAME_LEAF);

	for (uint32_t plane = 0; plane < fabric->clos.planes; plane++)
		if (!wb_row_has(row, plane))
			return !wb_nic_is_unplugged(fabric, host);
	return false;
}

uint32_t wb_hosts_present(const struct wb_fabric *fabric)
{
	uint32_t present = 0;

	for (uint32_t host = 0; host < wb_clos_count(&fabric->clos, WB_HOST); host++)
		present += wb_host_is_present(fabric, host);
	return present;
}
