/* Inside the etcd client: HTTP, members and signing in. */
#pragma once

#include "endpoints.h"
#include "exchange.h"

struct wb_etcd {
	struct wb_etcd_access access;
	char *prefix; /* ending in '/' */
	struct wb_endpoints endpoints;
	bool is_signed_in; /* with no token, if etcd has no users enabled */
	char *token;
	struct wb_exchange call;

	CURLM *watcher;
	struct wb_exchange watch;
	int64_t watched_revision; /* 0 while no watch is open */
	bool has_failed_over;     /* since the watch last looked */
};

/* Readies a POST to the current member. */
void wb_exchange_prepare(struct wb_etcd *etcd, struct wb_exchange *exchange, const char *method,
			 const json_t *request);
/* Calls a method such as "kv/range". Takes the request over. */
json_t *wb_etcd_call(struct wb_etcd *etcd, const char *method, json_t *request,
		     struct wb_error *err);
