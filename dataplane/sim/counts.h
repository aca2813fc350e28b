/* What the nodes of a simulated fabric have counted. */
#pragma once

#include "network.h"

/* Zeroes the nodes' counters, and returns the sequences' own, which cannot be. */
struct wb_sim_placers wb_sim_counts_reset(struct wb_network *network);
/* Adds what has been counted since. */
void wb_sim_counts_add(struct wb_network *network, const struct wb_sim_placers *at_reset,
		       struct wb_sim_counts *counts);
