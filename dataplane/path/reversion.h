/* Revertive switching: when a queue pair may leave a working path, to go back to its pin. */
#pragma once

#include <waybill/clock.h>

#include "flow_rules.h"
#include "health.h"

#define WB_PIN_PROOF 16 /* rounds of probes, as a path that has failed needs too */

/* A path also counts as good when nobody has asked yet. This one has answered. */
static inline bool wb_path_is_proven(const struct wb_session *session,
				     const struct wb_path_health *path)
{
	return wb_was_probed_lately(session, path) &&
	       __builtin_popcountll(WB_READ(path->answers)) >= WB_PIN_PROOF &&
	       WB_READ(path->probed) - WB_READ(path->since) >= WB_PIN_PROOF;
}

/* The `pause` after which nothing of a flow is left on its path. `path` is NULL if it is not
 * probed. */
static inline uint8_t wb_pause_to_leave(const struct wb_table *table,
					const struct wb_path_health *path)
{
	uint64_t rtt = path ? WB_READ(path->rtt) : UINT64_MAX;

	return wb_flow_pause(table->image.header->flowlet_gap,
			     rtt == UINT64_MAX ? 0 : rtt / WB_MICROSECOND);
}
