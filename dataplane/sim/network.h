/*
 * A fabric in virtual time: its real tables, core, queues and prober, joined by links that take
 * time. A host's NIC and placer are one device, so nothing takes time between them.
 */
#pragma once

#include "dataplane/offline/topology.h"
#include "dataplane/probe/prober.h"
#include "events.h"

#define WB_SIM_START WB_SECOND /* not 0, which many a field takes for never */

struct wb_network {
	struct wb_events events;
	struct wb_topology topology;
	struct wb_prober *prober;
	uint64_t delay, seed;
	WB_LIST(struct wb_cable *) cables; /* an array for each node, with one for each port */
	WB_LIST(struct rte_mempool *) pools;
	size_t pool;

	/* The NICs. Neither may call back into the network, but to add events or make packets. */
	void *nics;
	void (*deliver)(void *nics, const struct wb_node *host, const struct rte_mbuf *m);
	void (*depart)(void *nics, const struct wb_node *host, const struct rte_mbuf *encapsulated);
};

/* `delay` is each link's, in nanoseconds. */
bool wb_network_open(struct wb_network *network, struct wb_job *job, uint64_t delay, uint64_t seed);
void wb_network_close(struct wb_network *network);

/* These return NULL if the job has failed. A packet has room for headers, and not for a payload. */
struct wb_node *wb_network_node(struct wb_network *network, const char *name);
struct rte_mbuf *wb_network_packet(struct wb_network *network);

/* Has the link lose its carrier at that time. */
void wb_network_cut(struct wb_network *network, const char *from, const char *to, uint64_t time);
/* Gives a NIC's packet to its placer: now, from an event; or next, from a NIC's callback. */
void wb_network_send(struct wb_network *network, struct wb_node *host, struct rte_mbuf *m);
void wb_network_send_next(struct wb_network *network, struct wb_node *host, struct rte_mbuf *m);
/* Lets one event happen. False if none is left. */
bool wb_network_step(struct wb_network *network);

static inline uint64_t wb_network_now(const struct wb_network *network)
{
	return network->events.burst->now;
}
