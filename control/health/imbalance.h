/* Finds the placers whose queue pairs are spread so unevenly that `rebalance` would help. */
#pragma once

#include "control/instance/snapshot.h"

struct wb_imbalance {
	struct wb_text node;
	char *text; /* a sentence with the figures */
};

typedef WB_LIST(struct wb_imbalance) wb_imbalances;

extern const struct wb_schema wb_imbalance_schema;

/* The snapshot needs its probes. This adds its flows, which means reading the whole flow file. */
void wb_find_imbalances(wb_imbalances *imbalances, struct wb_snapshot *snapshot);
void wb_imbalances_free(wb_imbalances *imbalances);
