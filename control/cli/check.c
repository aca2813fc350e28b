#include "control/explain/check.h"

#include "control/args/verb.h"

static enum wb_status check(struct wb_call *call, struct wb_config *config)
{
	if (!wb_print_summary(config, call->json, call->err))
		return WB_BAD;
	if (config->is_fabric &&
	    !wb_check_reachability(&config->fabric, call->operands.at[0], call->err))
		return WB_NO;
	return WB_DONE;
}

const struct wb_verb wb_check_verb = {
	.name = "check",
	.usage = "FILE",
	.summary = "Validate a fabric or node file, and say what it amounts to",
	.example = "waybill check conf/two-plane.yaml",
	.min_operands = 1,
	.max_operands = 1,
	.with_config = check,
};
