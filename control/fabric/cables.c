#include "cables.h"

#include <fnmatch.h>

#include "describe.h"
#include "wiring.h"

static void check_link(struct wb_fabric *fabric, struct wb_id id, struct wb_id peer)
{
	struct wb_port port = wb_fabric_port(fabric, id, peer);

	if (wb_port_is_unplugged(&port))
		wb_link_set_add(&fabric->unplugged_links, &fabric->clos, id, peer);
}

static void check_nic(struct wb_fabric *fabric, struct wb_id id)
{
	struct wb_port port = {.name = "nic"};

	wb_wire_port(fabric, wb_id_text(id).s, 0, &port);
	if (!wb_port_is_unplugged(&port))
		return;
	if (!fabric->unplugged_nics)
		fabric->unplugged_nics =
			wb_alloc(wb_clos_count(&fabric->clos, WB_HOST), sizeof(bool));
	fabric->unplugged_nics[id.index] = true;
}

/* Only the nodes that some rule with `none` names need their ports worked out. */
static void check_node(struct wb_fabric *fabric, const struct wb_pattern_index *unplugging,
		       struct wb_id id)
{
	const struct wb_clos *clos = &fabric->clos;
	const struct wb_text name = wb_id_text(id);
	wb_numbers rules = wb_pattern_candidates(unplugging, name.s, "");
	bool named = false;

	WB_EACH(rule, rules)
		named = named || fnmatch(fabric->wirings.at[*rule].node, name.s, 0) == 0;
	free(rules.at);
	if (!named)
		return;
	if (id.tier == WB_HOST)
		check_nic(fabric, id);
	for (uint32_t link = 0; link < wb_clos_downlinks(clos, id.tier); link++)
		check_link(fabric, id, wb_clos_below(clos, id, link));
	for (uint32_t link = 0; link < wb_clos_uplinks(clos, id.tier); link++)
		check_link(fabric, id, wb_clos_above(clos, id, link));
}

void wb_fabric_find_unplugged(struct wb_fabric *fabric)
{
	const struct wb_clos *clos = &fabric->clos;
	struct wb_pattern_index unplugging = {0};

	WB_EACH(rule, fabric->wirings)
		if (wb_port_is_unplugged(&rule->values))
			wb_pattern_index_add(&unplugging, rule->node, "*",
					     (uint32_t)(rule - fabric->wirings.at));
	for (enum wb_tier tier = WB_HOST; unplugging.shapes.count && tier < WB_TIERS; tier++)
		for (uint32_t plane = 0; plane < (tier == WB_HOST ? 1 : clos->planes); plane++)
			for (uint32_t index = 0; index < wb_clos_count(clos, tier); index++)
				check_node(fabric, &unplugging, (struct wb_id){tier, plane, index});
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
