/* The lab's hosts: a network namespace each, whose one interface is a tap into its placer. */
#pragma once

#include "control/deploy/deployment.h"

/* Makes the namespaces that `to` needs, and brings their addresses and MTU from `from` to `to`. */
bool wb_lab_configure(const char *dir, const struct wb_deployment *from,
		      const struct wb_deployment *to, struct wb_error *err);
/* Removes the namespaces that `kept` has no host for, and kills what still runs in them. */
void wb_lab_prune(const char *dir, const struct wb_deployment *kept);
/* Whether there is such a host, and a program runs on it. */
bool wb_lab_is_busy(const char *dir, const char *host);

/* Moves this process into a host, where /sys is the host's and /etc/hosts names the others. */
bool wb_lab_enter(const char *dir, const char *host, struct wb_error *err);
