/*
 * The control daemon of one instance. Its socket takes these requests:
 *
 *   {"request": "start", "source": ..., "hosts": ..., "placer": ..., "watch": BOOL, "follow": PID}
 *   {"request": "apply", "source": ..., "confirm_within": NANOSECONDS}
 *   {"request": "adopt", "source": ..., "drains": {...}, "order": ..., "on_trial": BOOL}, from its
 * fleet
 *   {"request": "drain", "names": [...]}, and likewise "undrain"
 *   {"request": "rollback"}, and likewise "confirm", "retract" and "reload"
 *   {"request": "yield"}, at which it ends if `waybill` started it
 *
 * "force" and "dry_run" are as in controller.h.
 */
#pragma once

#include <sys/types.h>

#include "control/fleet/agent.h"

struct wb_daemon_settings {
	const char *instance;
	json_t *source;         /* to apply at the start; NULL to take up the saved one */
	bool watch;             /* the source's file */
	const char *metrics;    /* NULL to keep the address */
	pid_t followed;         /* it ends when this process does; or 0 */
	bool once;              /* it ends as soon as it has published */
	bool is_lasting;        /* it takes the place of a daemon that `waybill` started */
	struct wb_agent *agent; /* not yet started; or NULL */
};

/* Serves until it is told to end. False if it could not start. */
bool wb_daemon_run(const struct wb_daemon_settings *settings, struct wb_error *err);
