/* The control daemon of one instance. Its socket takes the requests of deploy/request.h. */
#pragma once

#include <sys/types.h>

#include "control/config/source.h"
#include "control/fleet/agent.h"

struct wb_daemon_settings {
	const char *instance;
	struct wb_source source; /* to apply at the start; absent to restore the saved one */
	bool watch;              /* the source's file */
	const char *metrics;     /* NULL to keep the address */
	pid_t followed;          /* it exits when this process does; or 0 */
	bool once;               /* it exits as soon as it has published */
	bool is_service;         /* it replaces a daemon that was started on demand */
	struct wb_agent *agent;  /* not yet started; or NULL */
};

/* Serves until it is told to exit. False if it could not start. */
bool wb_daemon_run(const struct wb_daemon_settings *settings, struct wb_error *err);
