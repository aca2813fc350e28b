/*
 * The URLs of --etcd, and the addresses behind them. One name may stand for several members, so the
 * client resolves it, and has libcurl connect to one address at a time.
 */
#pragma once

#include <waybill/address.h>

#include "etcd.h"

struct wb_endpoint {
	char *url;  /* without a path */
	char *host; /* without brackets */
	bool is_tls;
	WB_LIST(struct wb_text) addresses; /* as in a URL; none until it is resolved */
	size_t address;                    /* the one to ask */
};

struct wb_endpoints {
	WB_LIST(struct wb_endpoint) list;
	size_t current;
	bool has_password;
};

static inline struct wb_endpoint *wb_endpoint_current(const struct wb_endpoints *endpoints)
{
	return &endpoints->list.at[endpoints->current];
}

/* Refuses a URL over which the password would reach another machine in clear. Free them anyway. */
bool wb_endpoints_parse(struct wb_endpoints *endpoints, const struct wb_etcd_access *access,
			struct wb_error *err);
/* Gives the endpoint addresses, if it has none. The same rule on passwords applies. */
bool wb_endpoint_resolve(const struct wb_endpoints *endpoints, struct wb_endpoint *endpoint,
			 struct wb_error *err);
void wb_endpoints_free(struct wb_endpoints *endpoints);
