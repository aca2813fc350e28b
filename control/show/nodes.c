#include "nodes.h"

#include "control/report/print.h"
#include "control/report/report.h"

struct wb_node_row {
	/* The JSON is one of these two. */
	WB_OPTIONAL(struct wb_node_status) in_fleet;
	WB_OPTIONAL(struct wb_instance_status) on_machine;

	/* The table summarizes it. An absent node has only the first three. */
	const char *node, *machine, *state;
	char file[13];
	WB_OPTIONAL(bool) forwarding;
	WB_OPTIONAL(uint64_t) drains, good_paths, bad_paths;
};

#define T struct wb_node_row
static WB_SCHEMA(row_schema, T,
		 WB_OPTIONAL_PROPERTY(T, in_fleet, .schema = &wb_node_status_schema,
				      .flatten = true),
		 WB_OPTIONAL_PROPERTY(T, on_machine, .schema = &wb_instance_status_schema,
				      .flatten = true),
		 WB_PROPERTY(T, node, .table_only = true, .heading = "NODE"),
		 WB_PROPERTY(T, machine, .table_only = true, .heading = "MACHINE"),
		 WB_PROPERTY(T, state, .table_only = true, .heading = "STATE"),
		 WB_PROPERTY(T, file, .table_only = true, .heading = "FILE"),
		 WB_OPTIONAL_PROPERTY(T, forwarding, .table_only = true, .heading = "FORWARDING"),
		 WB_OPTIONAL_PROPERTY(T, drains, .table_only = true, .heading = "DRAINS"),
		 WB_OPTIONAL_PROPERTY(T, good_paths, .table_only = true, .heading = "GOOD PATHS"),
		 WB_OPTIONAL_PROPERTY(T, bad_paths, .table_only = true, .heading = "BAD"));
#undef T

WB_SCHEMA(wb_show_nodes_schema, struct wb_show_nodes, WB_PROPERTY(struct wb_show_nodes, digest),
	  WB_LIST_PROPERTY(struct wb_show_nodes, rows, .key = "nodes", .schema = &row_schema));

/* NULL if another node is being shown. `status` is NULL for a node that is absent. */
static struct wb_node_row *add_row(struct wb_show_nodes *show, const char *node,
				   const char *machine, const struct wb_instance_status *status)
{
	struct wb_node_row *row;

	if (show->node && strcmp(show->node, node) != 0)
		return NULL;
	row = WB_APPEND(show->rows);
	row->node = node;
	row->machine = machine;
	if (status) {
		snprintf(row->file, sizeof(row->file), "%.12s",
			 status->digest.s[0] ? status->digest.s : "none");
		WB_SET(row->forwarding, status->forwarding);
		WB_SET(row->drains, status->drains.count);
		WB_SET(row->good_paths, status->paths.good);
		WB_SET(row->bad_paths, status->paths.skipped + status->paths.assumed_bad);
	}
	return row;
}

static bool add_machine(struct wb_show_nodes *show, struct wb_error *err)
{
	wb_instances instances;
	bool is_running = wb_instances_find(&instances, err);

	WB_EACH(instance, instances)
		*WB_APPEND(show->of_machine) = wb_instance_status_of(instance);
	WB_EACH(status, show->of_machine) {
		struct wb_node_row *row = add_row(show, status->node.s, status->machine.s, status);

		if (row)
			WB_SET(row->on_machine, *status);
	}
	wb_instances_free(&instances);
	return is_running;
}

static bool add_fleet(struct wb_show_nodes *show, struct wb_error *err)
{
	if (!wb_fleet_status_read(show->fleet, &show->of_fleet, err))
		return false;
	show->digest = show->of_fleet.digest.s;
	WB_EACH(status, show->of_fleet.nodes) {
		struct wb_node_row *row =
			add_row(show, status->node, status->machine,
				status->instance.present ? &status->instance.value : NULL);

		if (!row)
			continue;
		WB_SET(row->in_fleet, *status);
		row->state = wb_sync_state_names[status->state];
		show->out_of_step +=
			status->state != WB_NODE_IN_STEP && status->state != WB_NODE_CANARY;
	}
	return true;
}

enum wb_status wb_show_nodes_collect(struct wb_show_nodes *show, struct wb_error *err)
{
	if (show->fleet && !add_fleet(show, err))
		return WB_BAD;
	if (!show->fleet && !add_machine(show, err))
		return WB_NO;
	if (show->rows.count || !show->node)
		return WB_DONE;
	wb_fail(err, "there is no node '%.64s'; leave out --node to list them", show->node);
	return WB_BAD;
}

static void print_fleet_summary(const struct wb_show_nodes *show)
{
	puts(show->rows.count ? "" : "No node has joined yet; start `waybilld --etcd` on each.");
	WB_EACH(row, show->rows)
		if (row->in_fleet.value.state == WB_NODE_REFUSED)
			printf("%s refused: %s\n", row->node, row->in_fleet.value.refusal);
	if (!wb_source_is_present(&show->fleet->desired.stable.source))
		puts("The fleet has no file yet; give it one with `waybill apply`.");
	else if (show->out_of_step)
		printf("The fleet's file is %.12s; %s node%s not in step.\n", show->digest,
		       wb_count_text(show->out_of_step).s,
		       show->out_of_step == 1 ? " is" : "s are");
	else
		printf("The fleet's file is %.12s.\n", show->digest);
}

void wb_show_nodes_print(const struct wb_show_nodes *show)
{
	if (show->rows.count)
		wb_report_table(&row_schema, show->rows.at, show->rows.count);
	if (show->fleet)
		print_fleet_summary(show);
}

void wb_show_nodes_free(struct wb_show_nodes *show)
{
	WB_EACH(status, show->of_machine)
		wb_schema_free(&wb_instance_status_schema, status);
	free(show->of_machine.at);
	free(show->rows.at);
	wb_fleet_status_free(&show->of_fleet);
}
