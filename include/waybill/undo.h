/*
 * A staged undo, which takes effect at its deadline even if the daemon is dead or frozen by then.
 *
 * Before the daemon publishes a change that may have to be undone, it puts the `table` and
 * `config.json` to return to in the instance's `undo` folder, and then the deadline. From that time
 * on, the dataplane and every other reader take those files in place of the published ones. Only
 * the daemon writes, so there is nothing to lock.
 */
#pragma once

#include <stdint.h>

#include <waybill/error.h>

#define WB_UNDO_FOLDER "undo"

/* The deadline is a time of wb_now(). One that was set before a reboot has passed. */
bool wb_undo_arm(const char *dir, uint64_t deadline, struct wb_error *err);
void wb_undo_disarm(const char *dir);
bool wb_undo_is_due(const char *dir);

/* The path of the `table` or `config.json` that is in force, for the caller to free. */
char *wb_published_path(const char *dir, const char *name);
