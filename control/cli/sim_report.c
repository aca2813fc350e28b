#include "sim_report.h"

#include <waybill/channel.h>

#include "control/report/print.h"

static double real(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

char *wb_sim_title(const json_t *result)
{
	json_int_t flows = wb_json_number(result, "flow_count");

	return wb_format("%s among %s hosts: %s flow%s of %s, which would ideally take %.1f us.",
			 wb_json_text(result, "collective"),
			 wb_count_text(wb_json_number(result, "ranks")).s, wb_count_text(flows).s,
			 wb_plural(flows), wb_bytes_text(wb_json_number(result, "size")).s,
			 real(json_array_get(json_object_get(result, "runs"), 0), "ideal_us"));
}

char *wb_sim_row(const json_t *run)
{
	const json_t *spread = json_object_get(run, "flow_us");
	json_int_t drops = 0;
	struct wb_text time = {"never"};
	const char *reason;
	json_t *count;

	json_object_foreach(json_object_get(run, "drops"), reason, count)
		drops += json_integer_value(count);
	if (!wb_json_number(run, "unfinished"))
		snprintf(time.s, sizeof(time.s), "%.1f", real(run, "completion_us"));
	return wb_format("%s\t%s\t%.1f%%\t%.1f%%\t%.1f\t%.1f\t%.1f\t%s\t%s\t%s\t%s\t%s",
			 wb_json_text(run, "placement"), time.s, 100 * real(run, "efficiency"),
			 100 * real(run, "mean_efficiency"), real(spread, "min"),
			 real(spread, "median"), real(spread, "max"),
			 wb_count_text(wb_json_number(run, "marks")).s,
			 wb_count_text(wb_json_number(run, "pauses")).s, wb_count_text(drops).s,
			 wb_count_text(wb_json_number(run, "reordered")).s,
			 wb_count_text(wb_json_number(run, "retransmitted")).s);
}

void wb_sim_print(const json_t *result)
{
	struct wb_grid grid = {.align = "lrrrrrrrrrrr"};
	char *title = wb_sim_title(result);
	json_t *run;
	size_t i;

	printf("%s, %s\n\n", wb_json_text(result, "fabric"), title);
	free(title);
	wb_grid_row(&grid, WB_SIM_COLUMNS);
	json_array_foreach(json_object_get(result, "runs"), i, run) {
		char *row = wb_sim_row(run);

		wb_grid_row(&grid, "%s", row);
		free(row);
	}
	wb_grid_print(&grid);
	json_array_foreach(json_object_get(result, "runs"), i, run) {
		if (wb_json_number(run, "trimmed"))
			printf("With %s, %s packets were trimmed.\n",
			       wb_json_text(run, "placement"),
			       wb_count_text(wb_json_number(run, "trimmed")).s);
		if (wb_json_number(run, "unfinished"))
			printf("With %s, %s flows never finished: they had no path left, or no "
			       "probes to find one.\n",
			       wb_json_text(run, "placement"),
			       wb_count_text(wb_json_number(run, "unfinished")).s);
	}
}
