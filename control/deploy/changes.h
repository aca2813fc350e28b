/* What differs between two deployments, in the words of their node files. */
#pragma once

#include "deployment.h"

#define WB_MAX_CHANGES 50

struct wb_changes {
	wb_strings lines; /* the first WB_MAX_CHANGES of them */
	uint64_t count;
	uint64_t nodes_changed;
};

extern const struct wb_schema wb_changes_schema;

struct wb_changes wb_changes(const struct wb_deployment *old, const struct wb_deployment *new);
/* Whether there is any change, which is much quicker to tell. */
bool wb_deployments_differ(const struct wb_deployment *old, const struct wb_deployment *new);
