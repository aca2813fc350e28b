/* Inside the etcd client: failover between members, and authentication. */
#pragma once

#include "exchange.h"
#include "messages.h"

struct wb_etcd {
	struct wb_etcd_access access;
	char *prefix; /* ending in '/' */
	struct wb_endpoints endpoints;
	bool is_authenticated; /* with no token, if etcd has no users enabled */
	char *token;
	struct wb_exchange call;

	CURLM *watcher;
	struct wb_exchange watch;
	int64_t watched_revision; /* 0 while no watch is open */
	bool has_failed_over;     /* since the last wb_etcd_watch() */
};

/* Calls a method such as "kv/range". On failure the response is zeroed. */
bool wb_etcd_call(struct wb_etcd *etcd, const char *method, const struct wb_schema *schema,
		  const void *request, struct wb_etcd_response *response, struct wb_error *err);
