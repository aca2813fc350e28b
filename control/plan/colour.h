/* Equitable edge colouring of the bipartite multigraph whose edges are flows. */
#pragma once

#include "rng.h"
#include "traffic.h"

/*
 * Adds the digit of `tier` to the EV of each flow that climbs so far. Among flows that agree in
 * their lower digits, every group of this tier has each digit equally often, to within one. So have
 * the groups above, unless flows that turn at different tiers share a group. A digit that drains
 * deny to all those flows is left out; one that they deny to some may still be given.
 */
void wb_colour(struct wb_traffic *traffic, unsigned tier, struct wb_rng *rng);
