/* For a job whose request and result have no schemas. */
#pragma once

#include "control/args/verb.h"

struct wb_offline {
	struct wb_image *(*compile)(void *context, const char *node, struct wb_error *err);
};

/* Takes the request over, and returns the result or NULL. */
json_t *wb_offline_run(struct wb_offline *offline, struct wb_call *call, json_t *request);
