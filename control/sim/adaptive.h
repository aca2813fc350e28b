/*
 * Adaptive routing, as a baseline. A placer sprays over the planes and names only the far leaf;
 * each switch on the way up takes its shortest queue. Routes avoid what is drained, as a routing
 * protocol would have them do.
 */
#pragma once

#include "control/fabric/fabric.h"

/* Changes a node's description, which must be of a fabric with style `un` and placement `spray`. */
void wb_make_adaptive(const struct wb_fabric *fabric, struct wb_node_id id,
		      struct wb_description *node);
