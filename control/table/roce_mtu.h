/* Which RoCE MTUs fit a link, once a placement has added its headers. */
#pragma once

#include "description.h"

/* The link MTU that a RoCE MTU needs. */
uint32_t wb_mtu_for_roce(uint32_t roce_mtu, enum wb_placement placement);
/* The largest RoCE MTU, of 256 to 4096, whose packets fit. */
uint32_t wb_largest_roce_mtu(uint32_t mtu, enum wb_placement placement);
/*
 * A NIC takes its RoCE MTU from its own MTU, which does not depend on the placement. So this fails,
 * naming the MTU that is needed, if the placement cannot carry the RoCE MTU that `qp` can.
 */
bool wb_placement_fits_mtu(enum wb_placement placement, uint32_t mtu, struct wb_error *err);
/* The same for each port of the set's paths. A sequenced placement also needs paths with no SRH. */
bool wb_placement_fits_paths(const struct wb_description *node, const struct wb_path_set *set,
			     struct wb_error *err);
