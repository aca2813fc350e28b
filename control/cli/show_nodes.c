#include "show_nodes.h"

#include <waybill/path_state.h>

#include "control/instance/status.h"
#include "control/report/print.h"

static json_t *list_here(struct wb_call *call)
{
	wb_instances instances;
	json_t *rows = wb_instances_find(&instances, call->err) ? json_array() : NULL;

	WB_EACH(instance, instances) {
		struct wb_instance_status status = wb_instance_status_of(instance);

		json_array_append_new(rows, wb_to_json(&wb_instance_status_schema, &status));
		wb_schema_free(&wb_instance_status_schema, &status);
	}
	wb_instances_free(&instances);
	return rows;
}

static json_t *list_fleet(struct wb_call *call, struct wb_fleet *fleet)
{
	struct wb_fleet_status status = {0};
	json_t *rows = wb_fleet_status_read(fleet, &status, call->err) ? json_array() : NULL;

	WB_EACH(node, status.nodes)
		json_array_append_new(rows, wb_to_json(&wb_node_status_schema, node));
	wb_fleet_status_free(&status);
	return rows;
}

static bool is_in(const json_t *row, enum wb_sync_state state)
{
	return strcmp(wb_json_text(row, "state"), wb_sync_state_names[state]) == 0;
}

static void add_row(struct wb_grid *grid, const json_t *row, bool with_state)
{
	const json_t *paths = json_object_get(row, "paths");
	const char *digest = wb_json_text(row, "digest");
	char *start =
		wb_format("%s\t%s%s%s", wb_json_text(row, "node"), wb_json_text(row, "machine"),
			  with_state ? "\t" : "", wb_json_text(row, "state"));

	if (is_in(row, WB_NODE_ABSENT))
		wb_grid_row(grid, "%s", start);
	else
		wb_grid_row(grid, "%s\t%.12s\t%s\t%zu\t%lld\t%lld", start,
			    digest[0] ? digest : "none",
			    json_is_true(json_object_get(row, "forwarding")) ? "yes" : "no",
			    json_array_size(json_object_get(row, "drains")),
			    wb_json_number(paths, wb_state_name(WB_GOOD)),
			    wb_json_number(paths, wb_state_name(WB_SKIPPED)) +
				    wb_json_number(paths, wb_state_name(WB_ASSUMED_BAD)));
	free(start);
}

static void print_nodes(const json_t *rows, const struct wb_fleet *fleet, size_t astray)
{
	struct wb_grid grid = {.align = fleet ? "lllllrrr" : "llllrrr"};
	json_t *row;
	size_t i;

	wb_grid_row(&grid, "NODE\tMACHINE\t%sFILE\tFORWARDING\tDRAINS\tGOOD PATHS\tBAD",
		    fleet ? "STATE\t" : "");
	json_array_foreach(rows, i, row)
		add_row(&grid, row, fleet != NULL);
	wb_grid_finish(&grid, json_array_size(rows) > 0);
	if (!fleet)
		return;
	fputs(json_array_size(rows) ? "\n"
				    : "No node has joined yet; start `waybilld --etcd` on each.\n",
	      stdout);
	json_array_foreach(rows, i, row)
		if (is_in(row, WB_NODE_REFUSED))
			printf("%s refused: %s\n", wb_json_text(row, "node"),
			       wb_json_text(row, "refusal"));
	if (!wb_source_is_present(&fleet->desired.stable.source))
		puts("The fleet has no file yet; give it one with `waybill apply`.");
	else if (astray)
		printf("The fleet's file is %.12s; %s node%s not in step.\n",
		       fleet->desired.stable.digest.s, wb_count_text(astray).s,
		       astray == 1 ? " is" : "s are");
	else
		printf("The fleet's file is %.12s.\n", fleet->desired.stable.digest.s);
}

enum wb_status wb_show_nodes(struct wb_call *call, struct wb_fleet *fleet)
{
	json_t *all = fleet ? list_fleet(call, fleet) : list_here(call), *rows, *row;
	const char *only = wb_option(call, "node");
	size_t i, astray = 0;

	if (!all)
		return fleet ? WB_BAD : WB_NO;
	rows = json_array();
	json_array_foreach(all, i, row) {
		if (only && strcmp(only, wb_json_text(row, "node")) != 0)
			continue;
		json_array_append(rows, row);
		astray += fleet && !is_in(row, WB_NODE_IN_STEP) && !is_in(row, WB_NODE_CANARY);
	}
	if (only && !json_array_size(rows)) {
		json_decref(rows);
		json_decref(all);
		return WB_REFUSE(call, "there is no node '%.64s'; leave out --node to list them",
				 only);
	}
	if (wb_option(call, "watch") && !call->json)
		wb_print_new_screen();
	if (call->json)
		wb_print_json(json_pack("{ss* sO}", "digest",
					fleet ? fleet->desired.stable.digest.s : NULL, "nodes",
					rows));
	else
		print_nodes(rows, fleet, astray);
	json_decref(rows);
	json_decref(all);
	return astray ? WB_NO : WB_DONE;
}
