#include "ports.h"

#include <stdio.h>

#include "device_rules.h"
#include "names.h"

uint32_t wb_port_index(const struct wb_clos *clos, struct wb_node_id id, struct wb_fabric_link link)
{
	if (id.tier == link.upper.tier)
		return wb_clos_downlink_to(clos, link.lower);
	return WB_MAX(wb_clos_downlinks(clos, id.tier), 1) + wb_clos_uplink_to(clos, link.upper);
}

static struct wb_mac port_mac(struct wb_node_id id, uint32_t port)
{
	uint64_t number =
		(uint64_t)id.tier << 36 | (uint64_t)(id.plane << 14 | id.index) << 12 | port;
	struct wb_mac mac = {{0x02}};

	for (int i = 5; i > 0; i--, number >>= 8)
		mac.bytes[i] = (uint8_t)number;
	return mac;
}

static void set_name(char name[WB_NAME_SIZE], struct wb_text text)
{
	snprintf(name, WB_NAME_SIZE, "%.31s", text.s);
}

struct wb_port wb_configured_port(const struct wb_fabric *fabric, struct wb_node_id id,
				  struct wb_fabric_link link)
{
	struct wb_node_id peer = wb_link_peer(link, id);
	uint32_t index = wb_port_index(&fabric->clos, id, link);
	struct wb_port port = {
		.queues = fabric->queues,
		.mac = port_mac(id, index),
		.peer_mac = port_mac(peer, wb_port_index(&fabric->clos, peer, link)),
		.mtu = fabric->mtu,
	};

	port.queues.last_hop = fabric->queues.rate && peer.tier == WB_HOST;
	set_name(port.name, wb_name_of_port(fabric, id, link));
	set_name(port.peer_port, wb_name_of_port(fabric, peer, link));
	set_name(port.peer_node, wb_name_of_node(fabric, peer));
	wb_apply_device_rules(fabric, id, index, &port);
	return port;
}

struct wb_port wb_effective_port(const struct wb_fabric *fabric, struct wb_node_id id,
				 struct wb_fabric_link link)
{
	struct wb_port port = wb_configured_port(fabric, id, link);

	if (wb_link_set_has(&fabric->unplugged_links, &fabric->clos, link))
		strncpy(port.device, WB_NO_DEVICE, WB_DEVICE_SIZE);
	return port;
}

struct wb_port wb_nic_port(const struct wb_fabric *fabric, uint32_t host)
{
	struct wb_port port = {
		.queues = fabric->queues,
		.name = WB_NIC_PORT,
		.role = WB_ROLE_NIC,
		.mac = port_mac(wb_host(host), 0),
		.mtu = fabric->mtu - WB_OUTER_BYTES,
		.fit_mtu = true,
		.proxy = true,
	};

	/* The NIC has the bandwidth of all the planes. */
	port.queues.rate = WB_MIN(fabric->queues.rate * fabric->clos.planes, WB_MAX_SPEED);
	wb_apply_device_rules(fabric, wb_host(host), 0, &port);
	return port;
}
