/* A running placer's policies, each with its probe session. They point into a snapshot. */
#pragma once

#include "snapshot.h"

struct wb_live_policy {
	struct wb_prefix prefix;
	struct wb_target target;
	const struct wb_path_set *set;
	const struct wb_session_status *session; /* NULL if its paths are not being probed */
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
/* NULL if that path is not being probed. */
const struct wb_path_status *wb_live_policy_path(const struct wb_live_policy *policy, uint32_t ev);
