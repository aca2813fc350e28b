/*
 * What a fabric's nodes, links, planes and ports are called. No other module makes or parses such a
 * name.
 */
#pragma once

#include "fabric.h"

/* The port of a host that faces its RoCE NIC. */
#define WB_NIC_PORT "nic"

typedef WB_LIST(struct wb_text) wb_node_names;

/* "host", "leaf", "spine" and "super-spine". */
extern const char *const wb_tier_names[WB_TIERS];

/* "h0", "p0-leaf0", "p0-spine0" or "p0-super0". */
struct wb_text wb_name_of_node(const struct wb_fabric *fabric, struct wb_node_id id);
struct wb_text wb_name_of_host(const struct wb_fabric *fabric, uint32_t host);
/* "p0". */
struct wb_text wb_name_of_plane(uint32_t plane);
/* "A:B", with the lower end first. */
struct wb_text wb_name_of_link(const struct wb_fabric *fabric, struct wb_fabric_link link);
/* "A>B": the direction of the link that leaves `from`. */
struct wb_text wb_name_of_direction(const struct wb_fabric *fabric, struct wb_fabric_link link,
				    struct wb_node_id from);
/* The same from the nodes' names, for a caller that has a running node but no fabric. */
struct wb_text wb_join_direction_name(const char *from, const char *to);
/* The node's port on the link. A host's is named after the plane, a switch's after the peer. */
struct wb_text wb_name_of_port(const struct wb_fabric *fabric, struct wb_node_id id,
			       struct wb_fabric_link link);
/* Free its `at`. */
wb_node_names wb_names_of_hops(const struct wb_fabric *fabric, const struct wb_walk *walk);
/* The names joined by " > ", for the caller to free. */
char *wb_hops_text(const struct wb_text *names, size_t count);

bool wb_find_node(const struct wb_fabric *fabric, const char *name, struct wb_node_id *id,
		  struct wb_error *err);
bool wb_find_host(const struct wb_fabric *fabric, const char *name, uint32_t *host,
		  struct wb_error *err);
/* By its name, or by one of its addresses. */
bool wb_fabric_find_host(const struct wb_fabric *fabric, const char *text, uint32_t *host,
			 struct wb_error *err);
/* A host, "h3", or a range of them, "h0-h7". */
bool wb_find_host_range(const struct wb_fabric *fabric, const char *range, uint32_t *first,
			uint32_t *last, struct wb_error *err);
/* "A:B", in either order. */
bool wb_find_link(const struct wb_fabric *fabric, const char *name, struct wb_fabric_link *link,
		  struct wb_error *err);
/* By the names of its two nodes, in either order. */
bool wb_find_link_between(const struct wb_fabric *fabric, const char *one, const char *other,
			  struct wb_fabric_link *link, struct wb_error *err);
/* The link on a port of the named node. False if the fabric has none there, as on `nic`. */
bool wb_find_port_link(const struct wb_fabric *fabric, const char *node, const struct wb_port *port,
		       struct wb_fabric_link *link);

/* Whether the text is spelt like a plane, as "p1" or "plane1". The fabric need not have it. */
bool wb_is_plane_name(const char *text);
bool wb_find_plane(const struct wb_fabric *fabric, const char *name, uint32_t *plane,
		   struct wb_error *err);
/* Whether some node of the fabric has a port of this name. */
bool wb_is_port_name(const struct wb_fabric *fabric, const char *name);
