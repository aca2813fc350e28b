/*
 * A node's replies to its fleet's queries (query.h). One takes as long as its probes or moves do,
 * so it is made on a thread of its own, while the agent goes on renewing its lease and reconciling.
 */
#pragma once

#include "desired.h"

/* Starts as zeros but for the names, which must outlive it. */
struct wb_responder {
	const char *node, *id;      /* NODE, and NODE@MACHINE */
	int64_t revision;           /* of the last query that was read */
	struct wb_reply_task *task; /* NULL while there is none */
};

/* Sends a reply that is ready, or else begins on the next query. It does not wait. */
bool wb_responder_poll(struct wb_responder *responder, struct wb_etcd *etcd,
		       const struct wb_desired_state *desired, struct wb_error *err);
/* False if a reply is still being made; its thread then keeps its memory. */
bool wb_responder_stop(struct wb_responder *responder);
