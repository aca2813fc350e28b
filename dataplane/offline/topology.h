/*
 * The nodes of a fabric that an offline job has needed so far. A node's table is asked for when a
 * packet first reaches it, so a huge fabric costs no more than the part of it that is used.
 */
#pragma once

#include <waybill/totals.h>

#include "hosts.h"

struct wb_member {
	struct wb_node *node;
};

struct wb_topology {
	struct wb_job *job;
	struct wb_tx_port link, nic; /* what each kind of port starts with */
	struct wb_intern indexes;    /* in `members`, by the hash of the name */
	WB_LIST(struct wb_member) members;
	const struct wb_hosts *hosts; /* if set, each host's table is for its peers there */
	wb_cuts cuts;                 /* links that are never joined; borrowed */
};

void wb_topology_open(struct wb_topology *topology, struct wb_job *job, wb_send_fn *link,
		      wb_send_fn *nic);
void wb_topology_close(struct wb_topology *topology);

/* These return NULL or false if the job has failed. */
struct wb_node *wb_topology_get(struct wb_topology *topology, const char *name);
/* Of those that are loaded, by the hash of its name. Fits wb_node_finder. */
struct wb_node *wb_topology_find(void *topology, uint64_t name);
/* Joins a link's tx port to its peer, if it is not yet. False too if the link is cut. */
bool wb_topology_wire(struct wb_topology *topology, struct wb_tx_port *tx_port);

/* What a node has sent on one of its links. */
struct wb_link_totals wb_topology_link_totals(const struct wb_node *node, size_t port);
