/* One generation of a running process: all its stations, wired to each other and to devices. */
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

/* The context of a live outlet. */
struct wb_link {
	uint64_t key; /* of its node's and port's names, which other generations share */
	struct wb_outlet *outlet;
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
	struct wb_station *station;
};

struct wb_world {
	uint64_t generation;
	uint64_t serial; /* unlike the generation, it is never the same twice */
	WB_LIST(struct wb_named) by_name;
	WB_LIST(struct wb_station *) stations;
	WB_LIST(struct wb_link) links;       /* by key */
	WB_LIST(struct wb_link *) by_device; /* by its number; NULL for one that is not in use */
	WB_LIST(struct wb_link *) polled;    /* whose devices have no descriptor to wait on */
	WB_LIST(struct wb_tc_mirror *) mirrors;
	bool waits_on_descriptors;
	struct wb_mapping state;
	uint64_t layout; /* a hash of all that fixes the state's layout */
};

/* Loads the images of a table file, and connects nothing yet. */
struct wb_world *wb_world_load(const char *path, struct wb_error *err);
/* Opens devices as needed, and joins the wires. */
bool wb_world_connect(struct wb_world *world, struct wb_devices *devices, struct wb_error *err);
/* Has the kernel forward for the stations that are tc placers. Their links must be up to date. */
bool wb_world_mirror(struct wb_world *world, struct wb_health *health, struct wb_error *err);
/* Takes over what an earlier generation has learnt of its neighbours, and its rate limits. */
void wb_world_inherit(struct wb_world *world, const struct wb_world *old);
/* Leaves the state and the devices alone. */
void wb_world_free(struct wb_world *world);

/* By the hash of its name. Fits wb_station_finder. */
struct wb_station *wb_world_station(void *world, uint64_t name);
/* By its key; NULL if this generation has no such port. */
struct wb_link *wb_world_link(const struct wb_world *world, uint64_t key);

/* Drops a packet that was queued for a port that has gone. Its node counts that, if it remains. */
void wb_world_discard(const struct wb_world *world, uint64_t node, const struct wb_worker *worker,
		      struct rte_mbuf *m);

static inline uint16_t wb_link_port(const struct wb_link *link)
{
	return (uint16_t)(link->outlet - link->outlet->station->outlets);
}

static inline struct wb_arrival wb_link_arrival(const struct wb_link *link)
{
	return (struct wb_arrival){link->outlet->station, wb_link_port(link)};
}

static inline struct wb_egress *wb_link_egress(const struct wb_link *link)
{
	return &link->outlet->station->table->egress[wb_link_port(link)];
}
