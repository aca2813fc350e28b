#include "control/explain/paths.h"

#include "control/report/report.h"
#include "operands.h"

static enum wb_status list_paths(struct wb_call *call, struct wb_config *config)
{
	struct wb_path_list list;
	uint32_t src, dst;
	bool found;

	if (!wb_find_pair(call, config, &src, &dst))
		return WB_BAD;
	found = wb_list_paths(&config->fabric, src, dst, &list, call->err);
	if (call->json)
		wb_report_json(&wb_path_list_schema, &list);
	else if (found)
		wb_path_list_print(&list);
	wb_schema_free(&wb_path_list_schema, &list);
	return found ? WB_DONE : WB_NO;
}

const struct wb_verb wb_paths_verb = {
	.name = "paths",
	.usage = "FABRIC SRC DST",
	.summary = "List the paths from one host to another",
	.example = "waybill paths conf/two-plane.yaml h0 h7",
	.min_operands = 3,
	.max_operands = 3,
	.with_config = list_paths,
};
