#include <waybill/counters.h>

#include <waybill/channel.h>

void wb_counters_to_json(const struct wb_counters *counters, json_t *report)
{
	for (enum wb_drop reason = WB_DROP_NONE + 1; reason < WB_DROP_END; reason++)
		if (counters->drops[reason])
			wb_json_add(json_object_get(report, "drops"), wb_drop_name(reason),
				    (json_int_t)counters->drops[reason]);
	wb_json_add(report, "generated", (json_int_t)counters->generated);
	wb_json_add(report, "consumed", (json_int_t)counters->consumed);
	wb_json_add(report, "queued", (json_int_t)counters->queued);
	wb_json_add(report, "errors_withheld", (json_int_t)counters->errors_withheld);
	wb_json_add(report, "flows_unplaced", (json_int_t)counters->flows_unplaced);
	wb_json_add(report, "flows_moved", (json_int_t)counters->flows_moved);
	wb_json_add(report, "path_failures", (json_int_t)counters->path_failures);
}
