/* Plugs simulated NICs into the simulated fabric. A host's `port` is its placer's node. */
#pragma once

#include "dataplane/nic/transport.h"
#include "network.h"

void wb_sim_attach_nics(struct wb_network *network, struct wb_transport *transport,
			uint64_t longest_delay);
