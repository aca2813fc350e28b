/*
 * A node's answers to its fleet's surveys. One takes as long as the probes do, so it is made on a
 * thread of its own, while the caller goes on renewing its lease and taking desired.
 */
#pragma once

#include "desired.h"

/* Starts as zeros but for the names, which must outlive it. */
struct wb_responder {
	const char *node, *id;        /* NODE, and NODE@MACHINE */
	int64_t revision;             /* of the last question that was taken up */
	struct wb_surveyor *surveyor; /* NULL while there is none */
};

/* Sends an answer that is ready, or else begins on the next open question. It does not wait. */
bool wb_responder_poll(struct wb_responder *answers, struct wb_etcd *etcd,
		       const struct wb_desired_state *desired, struct wb_error *err);
/* False if a survey is still under way, which keeps its memory. */
bool wb_responder_stop(struct wb_responder *answers);
