/* Where `ordered` is configured and packets go as in `qp` all the same, and why. */
#pragma once

#include "topic.h"

struct wb_fallbacks {
	uint64_t refused, silent;           /* peers in these modes */
	uint64_t unsequenced;               /* packets, as in struct wb_peers */
	WB_LIST(struct wb_text) tc_placers; /* that have an `ordered` policy; free its `at` */
};

extern const struct wb_schema wb_fallbacks_schema;

/* Adds a node's own. `unsequenced` is counted for a whole instance, so the caller adds it. */
void wb_fallbacks_add(struct wb_fallbacks *fallbacks, const struct wb_node_view *view);
/* A sentence for each cause; or one line for all. Both print nothing if there is none. */
void wb_fallbacks_print(const struct wb_fallbacks *fallbacks);
void wb_fallbacks_print_line(const struct wb_fallbacks *fallbacks);
