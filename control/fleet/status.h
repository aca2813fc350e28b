/*
 * A roll is an array of the fleet's nodes in order of name: each one's report (instance/report.h),
 * with its "refusal" and a "state" that says how it stands to its order.
 */
#pragma once

#include "client.h"

#define WB_IN_STEP "in_step"
#define WB_CANARY "canary"   /* in step with a file on trial */
#define WB_BEHIND "behind"   /* it has not yet dealt with its order */
#define WB_REFUSED "refused" /* it has, and runs what it ran before */
#define WB_DRIFTED "drifted" /* it took the order, and was then changed on its own machine */
#define WB_ABSENT "absent"   /* its lease has ended; it may be forwarding, unless it is "stopped" */

/* Reads the orders again too. */
json_t *wb_fleet_status(struct wb_fleet *fleet, struct wb_error *err);
/* The roll once no node is behind, or when timeout runs out. */
json_t *wb_fleet_await(struct wb_fleet *fleet, struct wb_error *err);

bool wb_node_is(const json_t *row, const char *state);
/* The node's row, or NULL. */
const json_t *wb_status_find(const json_t *roll, const char *node);
/* An array of the names of those in a state. */
json_t *wb_status_names(const json_t *roll, const char *state);
