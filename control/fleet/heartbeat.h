/* Keeps a node's lease alive, and its report (status.h) in etcd up to date. */
#pragma once

#include "reconciler.h"

/* Starts as zeros but for the names, which must outlive it. */
struct wb_heartbeat {
	const char *node, *id; /* NODE, and NODE@MACHINE */
	int64_t lease;
	char *written;         /* the report that etcd is believed to have, or NULL */
	uint64_t next_beat;    /* set it to 0 to have the report checked at once */
	uint64_t next_rewrite; /* set it to 0 to have the report written even if it is unchanged */
};

/* Does nothing unless a beat is due. */
bool wb_heartbeat_poll(struct wb_heartbeat *heartbeat, struct wb_etcd *etcd,
		       const struct wb_reconciler *reconciler, struct wb_error *err);
/* Revokes the lease, so that the node is absent at once. */
void wb_heartbeat_leave(const struct wb_heartbeat *heartbeat, struct wb_etcd *etcd);
void wb_heartbeat_free(struct wb_heartbeat *heartbeat);
