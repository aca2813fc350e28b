#include "control/fleet/rebalance.h"

#include "control/report/print.h"
#include "fleet.h"

#define MOST_ROWS 50 /* for people; --json has them all */

static void add_rows(struct wb_grid *grid, const json_t *rows, const char *otherwise)
{
	for (size_t i = 0; i < WB_MIN(json_array_size(rows), MOST_ROWS); i++) {
		const json_t *row = json_array_get(rows, i),
			     *in_pause = json_object_get(row, "in_pause");

		wb_grid_row(grid, "%s\t%s\t%s\t%#llx\t%lld\t%lld\t%s", wb_json_text(row, "node"),
			    wb_json_text(row, "src"), wb_json_text(row, "dst"),
			    wb_json_number(row, "qp"), wb_json_number(row, "from"),
			    wb_json_number(row, "to"),
			    !in_pause                ? otherwise
			    : json_is_true(in_pause) ? "in a pause"
						     : "in full stream");
	}
}

static void print_moves(const json_t *result, bool dry_run)
{
	const json_t *moved = json_object_get(result, "moved"),
		     *stayed = json_object_get(result, "stayed");
	json_int_t all = wb_json_number(result, "queue_pairs");
	struct wb_grid grid = {.align = "lllrrrl"};
	size_t in_stream = 0;

	if (!json_array_size(moved) && !json_array_size(stayed)) {
		if (all)
			printf("Nothing to move: %s queue pair%s as even as the good paths "
			       "allow.\n",
			       wb_count_text(all).s, all == 1 ? " lies" : "s lie");
		else
			puts("Nothing to move: no queue pair has been placed lately.");
		return;
	}
	wb_grid_row(&grid, "NODE\tSOURCE\tDESTINATION\tQP\tFROM EV\tTO EV\t%s",
		    dry_run ? "" : "MOVED");
	add_rows(&grid, moved, "");
	add_rows(&grid, stayed, "no");
	wb_grid_print(&grid);
	for (size_t i = 0; i < json_array_size(moved); i++)
		in_stream += json_is_false(json_object_get(json_array_get(moved, i), "in_pause"));
	printf("\n%s %s of %s queue pairs%s.\n", dry_run ? "It would move" : "Moved",
	       wb_count_text(json_array_size(moved)).s, wb_count_text(all).s,
	       json_array_size(moved) > MOST_ROWS ? "; --json lists them all" : "");
	if (in_stream)
		printf("%s never paused, and may have had packets reordered once.\n",
		       wb_count_text(in_stream).s);
	if (json_array_size(stayed))
		printf("%s stayed, since paths or queue pairs changed meanwhile; run it again.\n",
		       wb_count_text(json_array_size(stayed)).s);
}

static bool read_options(struct wb_call *call, struct wb_rebalance *how)
{
	*how = (struct wb_rebalance){wb_option(call, "node"), WB_REBALANCE_USUAL,
				     wb_option(call, "dry-run") != NULL};
	return wb_option_duration(call, "within", WB_REBALANCE_MOST_SECONDS, &how->within);
}

static enum wb_status report(const struct wb_call *call, json_t *result)
{
	const json_t *unheard = json_object_get(result, "unheard");
	bool all_moved =
		!json_array_size(json_object_get(result, "stayed")) && !json_array_size(unheard);

	if (call->json)
		wb_print_json(json_incref(result));
	else
		print_moves(result, wb_option(call, "dry-run") != NULL);
	wb_warn_of_nodes(unheard, "took no part; `waybill show nodes` has their state and version");
	json_decref(result);
	return all_moved ? WB_DONE : WB_NO;
}

static enum wb_status rebalance(struct wb_call *call)
{
	wb_instances instances = {0};
	struct wb_rebalance how;
	json_t *result = read_options(call, &how) && wb_instances_find(&instances, call->err)
				 ? wb_rebalance(&instances, &how, call->err)
				 : NULL;

	wb_instances_free(&instances);
	return result ? report(call, result) : WB_BAD;
}

static enum wb_status rebalance_fleet(struct wb_call *call, struct wb_operator *op)
{
	struct wb_rebalance how;
	json_t *result = read_options(call, &how) ? wb_fleet_rebalance(op, &how, call->err) : NULL;

	return result ? report(call, result) : WB_BAD;
}

const struct wb_verb wb_rebalance_verb = {
	.name = "rebalance",
	.usage = "",
	.summary = "Spread running queue pairs evenly over the good paths again",
	.example = "waybill rebalance --dry-run",
	.options =
		(const struct wb_option[]){
			WB_NODE_OPTION,
			{"dry-run", NULL, "only say what would move"},
			{"within", "TIME",
			 "how long a queue pair may wait for a pause to move in (2s)"},
			WB_FLEET_OPTIONS,
			{0},
		},
	.run = rebalance,
	.with_fleet = rebalance_fleet,
};
