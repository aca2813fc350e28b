/* What differs between two deployments, in the words of their node files. */
#pragma once

#include "deployment.h"

#define WB_MOST_CHANGES 50

/* {"changes": [the first WB_MOST_CHANGES lines], "change_count": N, "nodes_changed": N} */
json_t *wb_changes(const struct wb_deployment *old, const struct wb_deployment *new);
/* Whether there is any change, which is much quicker to tell. */
bool wb_deployments_differ(const struct wb_deployment *old, const struct wb_deployment *new);
