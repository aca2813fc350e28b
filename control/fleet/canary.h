/* Tries a file on a few nodes, and judges it by the health of their paths. */
#pragma once

#include "client.h"

/*
 * The operator must have the turn. `list` is as in "h0,h4-h7,p0-leaf0". With WB_DONE the trial
 * still stands, for the change that follows to end. Otherwise the canaries have been told to go
 * back, and `err` says why: WB_NO if they did badly, and WB_BAD if there could be no trial. With no
 * source, it only checks the list.
 */
enum wb_status wb_canary_trial(struct wb_fleet *fleet, const json_t *source,
			       const struct wb_clos *clos, const char *list, uint64_t time,
			       struct wb_error *err);
