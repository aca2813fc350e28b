/* A port's keys, in a node file and in a fabric's `devices`. */
#pragma once

#include "claims.h"
#include "control/fabric/fabric.h"

/* Adds the port to `node`, and its routable addresses to `claims`. */
bool wb_port_read(const struct wb_yaml *entry, struct wb_description *node, wb_claims *claims,
		  struct wb_error *err);
/* Adds the rule to the fabric. */
bool wb_device_rule_read(const struct wb_yaml *entry, struct wb_fabric *fabric,
			 struct wb_error *err);
