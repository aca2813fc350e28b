/* A running placer's policies, to look its queue pairs' paths up in. */
#pragma once

#include "snapshot.h"

struct wb_live_policy {
	struct wb_prefix prefix;
	struct wb_target target;
	const struct wb_path_set *set;
	const json_t *health; /* its paths as the prober reports them; NULL if it is not watched */
};

struct wb_live_policies {
	WB_LIST(struct wb_live_policy) list; /* by prefix; free list.at */
	size_t paths;
};

struct wb_live_policies wb_live_policies_of(const struct wb_snapshot *snapshot,
					    const struct wb_image_view *image);
/* The longest match for a flow's destination, or NULL. */
struct wb_live_policy *wb_live_policy_find(const struct wb_live_policies *policies,
					   const struct wb_flow_record *flow);
