/* What a fabric's nodes and links are called. No other module makes or parses such a name. */
#pragma once

#include "fabric.h"

typedef WB_LIST(struct wb_text) wb_node_names;

/* "h0", "p0-leaf0", "p0-spine0" or "p0-super0". */
struct wb_text wb_name_of_node(const struct wb_fabric *fabric, struct wb_id id);
struct wb_text wb_name_of_host(const struct wb_fabric *fabric, uint32_t host);
/* "A:B", with the lower end first. */
struct wb_text wb_name_of_link(const struct wb_fabric *fabric, struct wb_fabric_link link);
/* "A>B": the direction of the link that leaves `from`. */
struct wb_text wb_name_of_direction(const struct wb_fabric *fabric, struct wb_fabric_link link,
				    struct wb_id from);
/* Free its `at`. */
wb_node_names wb_names_of_hops(const struct wb_fabric *fabric, const struct wb_walk *walk);

bool wb_find_node(const struct wb_fabric *fabric, const char *name, struct wb_id *id,
		  struct wb_error *err);
bool wb_find_host(const struct wb_fabric *fabric, const char *name, uint32_t *host,
		  struct wb_error *err);
/* A host, "h3", or a range of them, "h0-h7". */
bool wb_find_host_range(const struct wb_fabric *fabric, const char *range, uint32_t *first,
			uint32_t *last, struct wb_error *err);
/* "A:B", in either order. */
bool wb_find_link(const struct wb_fabric *fabric, const char *name, struct wb_fabric_link *link,
		  struct wb_error *err);
/* The link on a port of the named node. False if the fabric has none there, as on `nic`. */
bool wb_find_port_link(const struct wb_fabric *fabric, const char *node, const struct wb_port *port,
		       struct wb_fabric_link *link);
