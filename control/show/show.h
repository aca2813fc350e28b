/* `waybill show`: this machine's instances, their total counters, and the rows of one topic. */
#pragma once

#include <waybill/totals.h>

#include "control/instance/liveness.h"
#include "peers.h"

struct wb_instance_row {
	const char *name;
	int32_t dataplane, daemon; /* process ids; 0 if one is not running */
	struct wb_liveness liveness;

	/* Only if its state segment was read. */
	WB_OPTIONAL(uint64_t) nodes, generation, workers, refusals;
	const char *refusal;

	WB_OPTIONAL(uint64_t) confirm_within_ms; /* if its last change awaits `confirm` */
	bool undone;   /* its last change was not confirmed, and was rolled back */
	bool outdated; /* one of its processes is of an earlier release */
};

struct wb_show {
	/* The caller sets these, and zeroes the rest. */
	const struct wb_topic *topic; /* NULL for the overview */
	const char *node;             /* NULL for all */

	WB_LIST(struct wb_instance_row) instances;
	uint64_t in, out; /* packets */
	struct wb_totals totals;
	uint64_t given_up; /* by ordered placement; with the topics that read the peers */
	struct wb_rows rows;
	struct wb_fallbacks fallbacks; /* for the overview and `peers` */

	/* What the rows point into. */
	wb_instances running;
	WB_LIST(struct wb_snapshot) snapshots;
};

/* Up to a NULL. */
extern const struct wb_topic *const wb_topics[];

/* WB_NO, with an error, if nothing is running. Free it either way. */
enum wb_status wb_show_collect(struct wb_show *show, struct wb_error *err);
void wb_show_print(const struct wb_show *show);
void wb_show_print_json(const struct wb_show *show);
void wb_show_free(struct wb_show *show);
