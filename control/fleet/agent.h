/*
 * A node's fleet agent: a thread of waybilld that watches the desired state in etcd, and drives the
 * node's reconciler, heartbeat and responder. It changes the daemon only by requests on its socket,
 * so a slow or absent etcd holds nothing else up.
 */
#pragma once

#include "control/config/source.h"
#include "control/etcd/etcd.h"

/*
 * Checks the settings, and sends nothing yet. `bootstrap`, which may be absent, is a file to start
 * from if neither etcd nor this machine has one.
 */
struct wb_agent *wb_agent_new(const struct wb_etcd_access *access, const char *node,
			      const struct wb_source *bootstrap, struct wb_error *err);
void wb_agent_start(struct wb_agent *agent);
/* Has it adopt its desired configuration again, in place of any local change. */
void wb_agent_refresh(struct wb_agent *agent);
/* Has it revoke its lease if it can do so soon, and frees it. It may be NULL. */
void wb_agent_stop(struct wb_agent *agent);
