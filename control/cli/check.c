#include <stdio.h>

#include <waybill/channel.h>

#include "control/args/verb.h"
#include "control/fabric/cables.h"
#include "control/fabric/reach.h"
#include "control/report/print.h"

#define SPRAY_WARNING \
	"warning: ordinary RoCE cannot take spraying, since it treats reordering as loss"

static double oversubscription(const struct wb_clos *clos, enum wb_tier tier)
{
	return (double)wb_clos_downlinks(clos, tier) / wb_clos_uplinks(clos, tier);
}

static enum wb_distance farthest(const struct wb_clos *clos)
{
	if (clos->pods > 1)
		return WB_OTHER_POD;
	return clos->leaves > 1 ? WB_SAME_POD : WB_SAME_LEAF;
}

static uint64_t links_present(const struct wb_fabric *fabric)
{
	return wb_clos_links(&fabric->clos) - fabric->unplugged_links.count;
}

static json_t *fabric_json(const struct wb_fabric *fabric, size_t table_bytes)
{
	const struct wb_clos *clos = &fabric->clos;
	double ratio = oversubscription(clos, WB_LEAF);

	if (clos->pods > 1)
		ratio *= WB_MAX(oversubscription(clos, WB_SPINE), 1);
	return json_pack("{ss sI sI sI sI si si ss si sf si si sI}", "fabric", fabric->name,
			 "hosts", (json_int_t)wb_hosts_present(fabric), "switches",
			 (json_int_t)wb_clos_switches(clos), "links",
			 (json_int_t)links_present(fabric), "unplugged_links",
			 (json_int_t)fabric->unplugged_links.count, "planes", clos->planes, "tiers",
			 clos->super_spines ? 3 : 2, "style", wb_style_names[fabric->style],
			 "paths", wb_clos_paths(clos, farthest(clos)), "oversubscription", ratio,
			 "roce_mtu", wb_fabric_roce_mtu(fabric), "tenants",
			 (int)fabric->tenants.count, "table_bytes", (json_int_t)table_bytes);
}

static void add_sizes(struct wb_grid *grid, const struct wb_fabric *fabric)
{
	uint32_t hosts = wb_hosts_present(fabric),
		 absent = wb_clos_count(&fabric->clos, WB_HOST) - hosts;

	wb_grid_row(grid, "hosts\t%s", wb_count_text(hosts).s);
	if (absent)
		wb_grid_row(grid, "\tand %s unplugged", wb_count_text(absent).s);
	wb_grid_row(grid, "switches\t%s", wb_count_text(wb_clos_switches(&fabric->clos)).s);
	wb_grid_row(grid, "links\t%s of %gG", wb_count_text(links_present(fabric)).s,
		    (double)fabric->speed / 1e9);
	if (fabric->unplugged_links.count)
		wb_grid_row(grid, "\tand %s unplugged, which the figures below count as laid",
			    wb_count_text(fabric->unplugged_links.count).s);
}

static void print_fabric(const struct wb_fabric *fabric, size_t table_bytes)
{
	static const char *const distances[] = {"on the same leaf", "to another leaf",
						"to another pod"};
	const struct wb_clos *clos = &fabric->clos;
	enum wb_distance nearest =
		clos->hosts_per_leaf > 1 || clos->leaves == 1 ? WB_SAME_LEAF : WB_SAME_POD;
	struct wb_grid grid = {.align = "ll"};

	printf("%s: a valid fabric of %d tiers and %u plane%s, in style %s\n\n", fabric->name,
	       clos->super_spines ? 3 : 2, clos->planes, wb_plural(clos->planes),
	       wb_style_names[fabric->style]);
	add_sizes(&grid, fabric);
	wb_grid_row(&grid, "oversubscription\t%.3g:1 at the leaves",
		    oversubscription(clos, WB_LEAF));
	if (clos->super_spines)
		wb_grid_row(&grid, "\t%.3g:1 at the spines", oversubscription(clos, WB_SPINE));
	for (enum wb_distance distance = nearest; distance <= farthest(clos); distance++)
		wb_grid_row(&grid, "%s\t%s %s", distance == nearest ? "paths" : "",
			    wb_count_text(wb_clos_paths(clos, distance)).s, distances[distance]);
	wb_grid_row(&grid, "placement\t%s", wb_placement_names[fabric->placement]);
	if (fabric->placement == WB_PLACE_SPRAY)
		wb_grid_row(&grid, "\t%s", SPRAY_WARNING);
	if (fabric->pins.count)
		wb_grid_row(&grid, "pinned pairs\t%s%s", wb_count_text(fabric->pins.count).s,
			    fabric->placement == WB_PLACE_QP ? ""
							     : ", which only qp placement heeds");
	if (fabric->probing.interval)
		wb_grid_row(
			&grid,
			"probes\tevery %g ms on each path in use, up to %s a second from a host",
			fabric->probing.interval / 1e3, wb_count_text(fabric->probing.rate).s);
	wb_grid_row(&grid, "largest RoCE MTU\t%u (the NICs' own MTU may be %u at most)",
		    wb_fabric_roce_mtu(fabric), fabric->mtu - WB_OUTER_BYTES);
	if (fabric->tenants.count)
		wb_grid_row(&grid, "tenants\t%zu", fabric->tenants.count);
	wb_grid_row(&grid, "table of h0\t%s", wb_bytes_text(table_bytes).s);
	wb_grid_print(&grid);
}

/* A node counts as a fabric of one: a host if it has a NIC, and otherwise a switch. */
static json_t *node_json(const struct wb_description *node, size_t table_bytes)
{
	int hosts = 0;

	WB_EACH(port, node->ports)
		hosts |= port->role == WB_ROLE_NIC;
	return json_pack("{ss si si si si si si si sI}", "node", node->name, "hosts", hosts,
			 "switches", !hosts, "links", (int)node->ports.count, "ports",
			 (int)node->ports.count, "sids", (int)node->sids.count, "routes",
			 (int)node->routes.count, "policies", (int)node->policies.count,
			 "table_bytes", (json_int_t)table_bytes);
}

static bool sprays(const struct wb_description *node)
{
	WB_EACH(set, node->sets)
		if (set->placement == WB_PLACE_SPRAY)
			return true;
	return false;
}

static void print_node(const struct wb_description *node, size_t table_bytes)
{
	struct wb_grid grid = {.align = "ll"};

	printf("%s: a valid node\n\n", node->name);
	wb_grid_row(&grid, "ports\t%s", wb_count_text(node->ports.count).s);
	wb_grid_row(&grid, "SIDs\t%s", wb_count_text(node->sids.count).s);
	wb_grid_row(&grid, "routes\t%s", wb_count_text(node->routes.count).s);
	wb_grid_row(&grid, "policies\t%s", wb_count_text(node->policies.count).s);
	if (sprays(node))
		wb_grid_row(&grid, "\t%s", SPRAY_WARNING);
	wb_grid_row(&grid, "table\t%s", wb_bytes_text(table_bytes).s);
	wb_grid_print(&grid);
}

static enum wb_status check(struct wb_call *call, struct wb_config *config)
{
	struct wb_image *image =
		wb_config_compile(config, config->is_fabric ? "h0" : NULL, call->err);
	uint32_t parted[2];

	if (!image)
		return WB_BAD;
	if (call->json)
		wb_print_json(config->is_fabric ? fabric_json(&config->fabric, image->length)
						: node_json(&config->node, image->length));
	else if (config->is_fabric)
		print_fabric(&config->fabric, image->length);
	else
		print_node(&config->node, image->length);
	if (call->json && (config->fabric.placement == WB_PLACE_SPRAY || sprays(&config->node)))
		fputs("waybill: " SPRAY_WARNING "\n", stderr);
	free(image);
	if (!config->is_fabric ||
	    !wb_find_parted(&config->fabric, WB_PARTED_THOUGH_PRESENT, parted))
		return WB_DONE;
	wb_fail_in(call->err, call->operands.at[0],
		   "every path between h%u and h%u is unplugged or drained; give a port on one a "
		   "device, or leave the host out with 'device: none'",
		   parted[0], parted[1]);
	return WB_NO;
}

const struct wb_verb wb_check_verb = {
	.name = "check",
	.usage = "FILE",
	.summary = "Validate a fabric or node file, and say what it amounts to",
	.example = "waybill check conf/two-plane.yaml",
	.least = 1,
	.most = 1,
	.with_config = check,
};
