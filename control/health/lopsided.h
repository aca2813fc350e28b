/* Placers whose queue pairs crowd some paths (control/balance), as `doctor` and metrics have them.
 */
#pragma once

#include "control/instance/snapshot.h"

/*
 * Appends {"node", "text"} for each. The snapshot needs its health. This adds its flows, which
 * means reading the whole flow file.
 */
void wb_find_lopsided(json_t *lopsided, struct wb_snapshot *snapshot);
