/* `waybill show nodes`: which file each node runs, and how many of its paths are good. */
#pragma once

#include "control/fleet/status.h"

struct wb_show_nodes {
	/* The caller sets these, and zeroes the rest. */
	struct wb_fleet *fleet; /* NULL for the nodes of this machine */
	const char *node;       /* NULL for all */

	const char *digest; /* of the fleet's file */
	WB_LIST(struct wb_node_row) rows;
	size_t out_of_step; /* with their fleet */

	/* What the rows point into. */
	struct wb_fleet_status of_fleet;
	WB_LIST(struct wb_instance_status) of_machine;
};

/* Only for writing. */
extern const struct wb_schema wb_show_nodes_schema;

/* WB_NO, with an error, if there is no fleet and nothing is running. Free it either way. */
enum wb_status wb_show_nodes_collect(struct wb_show_nodes *show, struct wb_error *err);
void wb_show_nodes_print(const struct wb_show_nodes *show);
void wb_show_nodes_free(struct wb_show_nodes *show);
