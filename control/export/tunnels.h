/*
 * A node's policies as Linux can follow them: each a multipath route over some of its paths. The
 * kernel routes a packet afresh once it is encapsulated, so each path also needs an exit, which is
 * a route for its outer address.
 */
#pragma once

#include <jansson.h>

#include "site.h"

#define WB_MOST_TUNNELS 32

struct wb_tunnel {
	const struct wb_site_port *port;
	union wb_ip address;
	struct wb_span segments; /* in the node's */
};

struct wb_tunnels {
	const struct wb_site *site;
	bool one_per_port; /* the target tells a route's next hops apart by their gateways alone */
	WB_LIST(struct wb_route) exits;
	json_t *exit_ports, *address_ports; /* a prefix's bytes -> its port */
};

struct wb_tunnels wb_tunnels_new(const struct wb_site *site, bool one_per_port);
void wb_tunnels_free(struct wb_tunnels *tunnels);

/* Returns how many it chose, adds their exits, and notes what is lost. */
size_t wb_tunnels_choose(struct wb_tunnels *tunnels, const struct wb_policy *policy,
			 struct wb_tunnel chosen[WB_MOST_TUNNELS]);
/* The containers in travel order. */
void wb_put_segments(const struct wb_site *site, const struct wb_tunnel *tunnel, char separator,
		     FILE *out);
