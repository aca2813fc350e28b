/* An instance in a few facts, which change seldom. */
#pragma once

#include "instance.h"

/*
 * {"node", "machine", "version", "digest" ("" with no file), "drains": [...], "generation",
 *  "forwarding": BOOL, "dataplane": its status (liveness.h),
 *  "paths": {STATE: how many of those in use have it}, "unreachable": how many destinations are}
 */
json_t *wb_instance_report(const struct wb_instance *instance);

/* This machine's name, up to its first dot. */
struct wb_text wb_machine_name(void);
