/* A copy of what a running dataplane shows of itself. Taking one does not involve its workers. */
#pragma once

#include <waybill/flow_file.h>
#include <waybill/state.h>

#include "instance.h"

struct wb_snapshot {
	const struct wb_instance *instance;
	struct wb_state *state;

	/* Only after wb_snapshot_add_flows(). */
	char *table;
	WB_LIST(struct wb_image_view) images;
	WB_LIST(struct wb_live_flow) flows;

	/* Only after wb_snapshot_add_health(), and if the dataplane answered. */
	json_t *sessions;
	uint64_t marks;
};

struct wb_live_flow {
	const struct wb_image_view *image; /* of its placer */
	struct wb_flow_record record;
	struct wb_flow state;
	uint32_t slot, ev, idle_seconds;
};

struct wb_live_flows {
	const struct wb_live_flow *at;
	size_t count;
};

/* Free it either way. */
bool wb_snapshot_take(struct wb_snapshot *snapshot, const struct wb_instance *instance,
		      struct wb_error *err);
/*
 * Reads the published table and the queue pairs that are not idle, in order of node, addresses and
 * QP.
 */
bool wb_snapshot_add_flows(struct wb_snapshot *snapshot, struct wb_error *err);
struct wb_live_flows wb_snapshot_flows_of(const struct wb_snapshot *snapshot,
					  const struct wb_image_view *image);
void wb_snapshot_add_health(struct wb_snapshot *snapshot);
void wb_snapshot_free(struct wb_snapshot *snapshot);
