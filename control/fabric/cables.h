/*
 * The cables that a fabric's file leaves out, with `device: none` at either end. A path over one
 * keeps its EV and is denied, as a drained path is; but the link does not exist, so both its ports
 * have the device `none`, in the lab and in simulations too.
 */
#pragma once

#include "fabric.h"

/* Works them out from the `devices` rules. Call it once, after the last rule has been added. */
void wb_fabric_find_unplugged(struct wb_fabric *fabric);

static inline bool wb_link_is_unplugged(const struct wb_fabric *fabric, struct wb_fabric_link link)
{
	return wb_link_set_has(&fabric->unplugged_links, &fabric->clos, link);
}

static inline bool wb_walk_is_unplugged(const struct wb_fabric *fabric, const struct wb_walk *walk)
{
	return wb_link_set_meets(&fabric->unplugged_links, &fabric->clos, walk);
}

static inline bool wb_nic_is_unplugged(const struct wb_fabric *fabric, uint32_t host)
{
	return fabric->unplugged_nics && fabric->unplugged_nics[host];
}

/* It has a cable to its NIC, and one into some plane. */
bool wb_host_is_present(const struct wb_fabric *fabric, uint32_t host);
uint32_t wb_hosts_present(const struct wb_fabric *fabric);
