/*
 * A node's policies as Linux can follow them: each a multipath route over some of its paths. The
 * kernel looks a packet up again after encap, so each path also needs an underlay route: one for
 * its outer destination.
 */
#pragma once

#include <waybill/intern.h>

#include "router.h"

#define WB_MAX_TUNNELS 32

struct wb_tunnel {
	const struct wb_router_port *port;
	union wb_ip address;
	struct wb_span segments; /* in the node's */
};

/* The caller sets the first two members, and zeroes the rest. */
struct wb_tunnels {
	const struct wb_router *router;
	bool one_per_port; /* the target tells a route's next hops apart by their gateways alone */
	WB_LIST(struct wb_route) underlay;
	struct wb_intern route_ports, address_ports; /* a prefix's bytes -> its port */
};

void wb_tunnels_free(struct wb_tunnels *tunnels);

/* Returns how many it chose, adds their underlay routes, and notes what is lost. */
size_t wb_tunnels_choose(struct wb_tunnels *tunnels, const struct wb_policy *policy,
			 struct wb_tunnel chosen[WB_MAX_TUNNELS]);
/* The containers in travel order. */
void wb_put_segments(const struct wb_router *router, const struct wb_tunnel *tunnel, char separator,
		     FILE *out);
