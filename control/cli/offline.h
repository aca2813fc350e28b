/* Runs one job in a dataplane of its own, and serves it tables. channel.h has the messages. */
#pragma once

#include "control/args/verb.h"

struct wb_offline {
	/* The named node's image, which is then freed. */
	struct wb_image *(*compile)(void *context, const char *node, struct wb_error *err);
	/* The answer to an "owner" question; may be NULL if the job asks none. */
	json_t *(*owner)(void *context, const struct wb_prefix *address,
			 const struct wb_prefix *peer);
	void *context;
	const char *title; /* before the progress; may be NULL */
	wb_numbers
		peers; /* during `compile`, the hosts that the dataplane has named for the node */
};

/* A `compile` whose context is a struct wb_config. */
struct wb_image *wb_offline_compile(void *config, const char *node, struct wb_error *err);

/* Takes the request over, and returns the result or NULL. A signal ends the job with an error. */
json_t *wb_offline_run(struct wb_offline *offline, struct wb_call *call, json_t *request);

/* Adds both directions of each --cut link to a request's "cuts". */
bool wb_option_cuts(struct wb_call *call, const struct wb_clos *clos, json_t *cuts);
