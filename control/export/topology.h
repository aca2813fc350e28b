/* Steps through a fabric's nodes and cables, without ever holding more than one. */
#pragma once

#include "control/fabric/names.h"

struct wb_cable {
	struct wb_fabric_link link;
	struct wb_cable_end {
		struct wb_node_id id;
		uint32_t index; /* of the port */
		struct wb_port port;
	} ends[2]; /* the lower first */
	enum wb_cable_state {
		WB_CABLE_ACTIVE,
		WB_CABLE_DRAINED,
		WB_CABLE_UNPLUGGED, /* an end's device is none */
	} state;
};
extern const char *const wb_cable_state_names[];

/* Hosts come first, then each tier's switches by plane. */
uint64_t wb_node_count(const struct wb_clos *clos);
struct wb_node_id wb_node_at(const struct wb_clos *clos, uint64_t position);
uint64_t wb_node_position(const struct wb_clos *clos, struct wb_node_id id);

/* Each of the wb_clos_links() cables once, in the order of their lower nodes. */
struct wb_cable wb_cable_at(const struct wb_fabric *fabric, uint64_t position);

/* "" for a switch, or a host in none. */
const char *wb_tenant_name(const struct wb_fabric *fabric, struct wb_node_id id);
