/* What a replay says when it has finished. */
#pragma once

#include "control/args/verb.h"

/* Prints the result. WB_NO, with the reason, if no packet got through. */
enum wb_status wb_replay_report(struct wb_call *call, const struct wb_config *config,
				json_t *result);
