/* Configures the current namespace's interfaces over rtnetlink. On failure, errno is set. */
#pragma once

#include <waybill/address.h>

bool wb_netlink_set_up(const char *interface, uint32_t mtu);
/* A veth whose peer is up only to give it a carrier. */
bool wb_netlink_add_stub_veth(const char *interface, const char *peer);
bool wb_netlink_remove(const char *interface);
bool wb_netlink_address(const char *interface, const struct wb_prefix *address, bool add);
/* The gateway is on-link, whatever its address. */
bool wb_netlink_default_route(const char *interface, const struct wb_prefix *gateway);
