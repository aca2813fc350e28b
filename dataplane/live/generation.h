/* One generation of a running process: all its nodes, wired to each other and to devices. */
#pragma once

#include <waybill/state.h>

#include "dataplane/tc/tc.h"
#include "devices.h"
#include "mapping.h"

/* What `lab cut` does to one direction of a wire. Chances are in parts of 2^32. */
struct wb_fault {
	uint64_t loss, corruption;
	uint64_t delay;
	uint64_t mtu; /* larger packets vanish; 0 for no limit */
};

/* The context of a live tx port. */
struct wb_link {
	uint64_t key; /* of its node's and port's names, which other generations share */
	struct wb_tx_port *tx_port;
	struct wb_device *device; /* NULL for a wire, or for a port that is not plugged in */
	bool up;
	bool resolves; /* its neighbour's MAC address has to be asked for */
	struct wb_fault fault;
	/*
	 * In a lab, the far end of a leaf's link to a tc placer. The kernel knows of no fault, so
	 * this end applies that one's to what arrives.
	 */
	const struct wb_link *sender;
};

struct wb_named {
	uint64_t name; /* its hash */
	struct wb_node *node;
};

struct wb_generation {
	uint64_t number;
	uint64_t serial; /* unlike the number, it is never the same twice */
	WB_LIST(struct wb_named) by_name;
	WB_LIST(struct wb_node *) nodes;
	WB_LIST(struct wb_link) links;       /* by key */
	WB_LIST(struct wb_link *) by_device; /* by its number; NULL for one that is not in use */
	WB_LIST(struct wb_link *) polled;    /* whose devices have no descriptor to wait on */
	WB_LIST(struct wb_tc_mirror *) mirrors;
	bool waits_on_descriptors;
	struct wb_mapping state;
	uint64_t layout; /* a hash of all that fixes the state's layout */
};

/* Loads the images of a table file, and connects nothing yet. */
struct wb_generation *wb_generation_load(const char *path, struct wb_error *err);
/* Opens devices as needed, and joins the wires. */
bool wb_generation_connect(struct wb_generation *generation, struct wb_devices *devices,
			   struct wb_error *err);
/* Has the kernel forward for the nodes that are tc placers. Their links must be up to date. */
bool wb_generation_mirror(struct wb_generation *generation, struct wb_health *health,
			  struct wb_error *err);
/* Takes over what an earlier generation has learnt of its neighbours, and its rate limits. */
void wb_generation_inherit(struct wb_generation *generation, const struct wb_generation *old);
/* Leaves the state and the devices alone. */
void wb_generation_free(struct wb_generation *generation);

/* By the hash of its name. Fits wb_node_finder. */
struct wb_node *wb_generation_node(void *generation, uint64_t name);
/* By its key; NULL if this generation has no such port. */
struct wb_link *wb_generation_link(const struct wb_generation *generation, uint64_t key);

/* Drops a packet that was queued for a port that has gone. Its node counts that, if it remains. */
void wb_generation_discard(const struct wb_generation *generation, uint64_t name,
			   const struct wb_worker *worker, struct rte_mbuf *m);

static inline uint16_t wb_link_port(const struct wb_link *link)
{
	return (uint16_t)(link->tx_port - link->tx_port->node->tx_ports);
}

static inline struct wb_arrival wb_link_arrival(const struct wb_link *link)
{
	return (struct wb_arrival){link->tx_port->node, wb_link_port(link)};
}

static inline struct wb_egress *wb_link_egress(const struct wb_link *link)
{
	return &link->tx_port->node->table->egress[wb_link_port(link)];
}
