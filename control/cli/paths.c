#include <stdio.h>

#include <waybill/channel.h>

#include "control/fabric/cables.h"
#include "control/fabric/drains.h"
#include "control/report/print.h"
#include "operands.h"

static void print_paths(const json_t *paths, size_t unplugged)
{
	struct wb_grid grid = {.align = "rlll"};
	json_t *path;
	size_t i;

	wb_grid_row(&grid, "EV\tADDRESS\tHOPS");
	json_array_foreach(paths, i, path) {
		char *hops = wb_join_hops(json_object_get(path, "hops"));

		wb_grid_row(&grid, "%d\t%s\t%s\t%s", (int)wb_json_number(path, "ev"),
			    wb_json_text(path, "address"), hops,
			    json_is_true(json_object_get(path, "drained")) ? "drained" : "");
		free(hops);
	}
	wb_grid_print(&grid);
	if (unplugged)
		printf("\nLeft out: %s EV%s that would cross an unplugged cable.\n",
		       wb_count_text(unplugged).s, wb_plural(unplugged));
}

static void gather_paths(const struct wb_fabric *fabric, uint32_t src, uint32_t dst, json_t *paths,
			 json_t *unplugged)
{
	uint32_t count = wb_clos_paths(&fabric->clos, wb_clos_distance(&fabric->clos, src, dst));
	bool has_nics = !wb_nic_is_unplugged(fabric, src) && !wb_nic_is_unplugged(fabric, dst);

	for (uint32_t ev = 0; ev < count; ev++) {
		struct wb_walk walk = wb_clos_walk(&fabric->clos, src, dst, ev);
		union wb_ip address = wb_fabric_path_address(fabric, src, dst, ev);

		if (!has_nics || wb_walk_is_unplugged(fabric, &walk))
			json_array_append_new(unplugged, json_integer(ev));
		else
			json_array_append_new(paths,
					      json_pack("{si sb ss so}", "ev", ev, "drained",
							wb_walk_is_drained(fabric, &walk),
							"address", wb_ip_text(address, WB_IPV6).s,
							"hops", wb_walk_json(&walk)));
	}
}

static enum wb_status list_paths(struct wb_call *call, struct wb_config *config)
{
	json_t *paths, *unplugged;
	uint32_t src, dst;
	bool allowed, found;

	if (!wb_find_pair(call, config, &src, &dst))
		return WB_BAD;
	paths = json_array();
	unplugged = json_array();
	allowed = wb_fabric_same_tenant(&config->fabric, src, dst);
	if (allowed)
		gather_paths(&config->fabric, src, dst, paths, unplugged);
	found = json_array_size(paths) ||
		wb_fail(call->err, "h%u has no path to h%u%s", src, dst,
			allowed ? ": each would cross a cable that is unplugged under 'devices'"
				: ", which is in another tenant");
	if (call->json)
		wb_print_json(json_pack("{sO sO*}", "paths", paths, "unplugged_evs",
					json_array_size(unplugged) ? unplugged : NULL));
	else if (found)
		print_paths(paths, json_array_size(unplugged));
	json_decref(unplugged);
	json_decref(paths);
	return found ? WB_DONE : WB_NO;
}

const struct wb_verb wb_paths_verb = {
	.name = "paths",
	.usage = "FABRIC SRC DST",
	.summary = "List the paths from one host to another",
	.example = "waybill paths conf/two-plane.yaml h0 h7",
	.least = 3,
	.most = 3,
	.with_config = list_paths,
};
