/*
 * A node's part in its fleet: a thread of waybilld that follows the orders in etcd, and reports. It
 * hands each order to the daemon as a request, so a slow or absent etcd holds nothing else up.
 */
#pragma once

#include "control/config/source.h"
#include "control/etcd/etcd.h"

/*
 * Checks the settings, and sends nothing yet. `first`, which may be absent, is a source to start
 * from if neither etcd nor this machine has one.
 */
struct wb_agent *wb_agent_new(const struct wb_etcd_access *access, const char *node,
			      const struct wb_source *first, struct wb_error *err);
void wb_agent_start(struct wb_agent *agent);
/* Has it take its order again, in place of any local change. */
void wb_agent_refresh(struct wb_agent *agent);
/* Has it give up its lease if it can do so soon, and frees it. NULL passes. */
void wb_agent_stop(struct wb_agent *agent);
