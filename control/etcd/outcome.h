/* What a request that failed means for the client, and what to tell the user. */
#pragma once

#include "exchange.h"
#include "messages.h"

enum wb_outcome {
	/* These call for another member. Of several, the latest in this list is reported. */
	WB_ETCD_UNREACHABLE,
	WB_ETCD_DECLINED,    /* this member will not serve the request */
	WB_ETCD_UNAVAILABLE, /* it cannot now, but may shortly, as after an election */

	WB_ETCD_ANSWERED,
	WB_ETCD_UNAUTHENTICATED,
	WB_ETCD_AUTH_IS_OFF,
	WB_ETCD_REFUSED, /* every member would say the same */
};

static inline bool wb_calls_for_failover(enum wb_outcome outcome)
{
	return outcome < WB_ETCD_ANSWERED;
}

/* libcurl could not complete the request. */
enum wb_outcome wb_outcome_of_transport(const struct wb_endpoint *endpoint,
					const struct wb_exchange *call, CURLcode code,
					struct wb_error *err);
/* The response is not one of the gateway's. */
enum wb_outcome wb_outcome_of_http(const struct wb_endpoint *endpoint,
				   const struct wb_exchange *call, struct wb_error *err);
/* The gateway returned an error. */
enum wb_outcome wb_outcome_of_status(const struct wb_endpoint *endpoint,
				     const struct wb_etcd_status *status, struct wb_error *err);
