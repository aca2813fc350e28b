/* Applies a fabric's `devices` rules to a port. */
#pragma once

#include "fabric.h"

void wb_fabric_add_wiring(struct wb_fabric *fabric, const struct wb_wiring *rule);

/* To the node's last port. Later rules win. */
void wb_apply_wirings(const struct wb_fabric *fabric, struct wb_description *node);
/* To a port by itself. It returns the port's addresses, in the fabric's `wiring_addresses`. */
struct wb_span wb_wire_port(const struct wb_fabric *fabric, const char *node, uint32_t index,
			    struct wb_port *port);

/* Fills in {node}, {port} and {index}. False if the pattern has another name, or grows too long. */
bool wb_expand_device(const char *pattern, const char *node, const char *port, uint32_t index,
		      char device[WB_DEVICE_SIZE]);
