/* Swaps table generations under the workers. Main thread only. */
#pragma once

#include "live.h"

/* The published table, if it has changed since the last call and is sound. */
struct wb_generation *wb_live_read(struct wb_live *live, bool *changed, struct wb_error *err);
/* Takes the generation over, and returns once workers use it. On failure the old one stays. */
bool wb_live_install(struct wb_live *live, struct wb_generation *generation, struct wb_error *err);
/* Swaps in the published table, if that is new. If it is refused, the old one stays. */
bool wb_live_reload(struct wb_live *live, struct wb_error *err);
