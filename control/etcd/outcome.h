/* What a request that failed means for the client, and what to tell the user. */
#pragma once

#include "endpoints.h"
#include "exchange.h"

enum wb_outcome {
	/* These call for another member. The later in this list, the more its message says. */
	WB_ETCD_UNREACHABLE,
	WB_ETCD_DECLINED,    /* this member will not serve the request */
	WB_ETCD_UNAVAILABLE, /* nor will it now, but it may shortly, as after an election */

	WB_ETCD_ANSWERED,
	WB_ETCD_SIGNED_OUT,
	WB_ETCD_AUTH_IS_OFF,
	WB_ETCD_REFUSED, /* every member would say the same */
};

static inline bool wb_calls_for_failover(enum wb_outcome outcome)
{
	return outcome < WB_ETCD_ANSWERED;
}

/* For a call that libcurl could not complete. */
enum wb_outcome wb_outcome_of_failure(const struct wb_endpoint *endpoint,
				      const struct wb_exchange *call, CURLcode code,
				      struct wb_error *err);
/* For a call whose body is no result. `answer` is NULL unless that is JSON. */
enum wb_outcome wb_outcome_of_error(const struct wb_endpoint *endpoint,
				    const struct wb_exchange *call, const json_t *answer,
				    struct wb_error *err);
