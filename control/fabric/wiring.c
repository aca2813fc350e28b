#include "wiring.h"

#include <fnmatch.h>
#include <stdio.h>

bool wb_expand_device(const char *pattern, const char *node, const char *port, uint32_t index,
		      char device[WB_DEVICE_SIZE])
{
	char number[16];
	const char *const names[][2] = {{"{node}", node}, {"{port}", port}, {"{index}", number}};
	size_t end = 0;

	snprintf(number, sizeof(number), "%u", index);
	memset(device, 0, WB_DEVICE_SIZE);
	while (*pattern && end < WB_DEVICE_SIZE) {
		size_t i = 0;

		while (i < WB_COUNT(names) &&
		       strncmp(pattern, names[i][0], strlen(names[i][0])) != 0)
			i++;
		if (i == WB_COUNT(names) && *pattern == '{')
			return false;
		end += snprintf(device + end, WB_DEVICE_SIZE - end, "%.*s",
				i < WB_COUNT(names) ? -1 : 1,
				i < WB_COUNT(names) ? names[i][1] : pattern);
		pattern += i < WB_COUNT(names) ? strlen(names[i][0]) : 1;
	}
	return end < WB_DEVICE_SIZE;
}

static void override(const char *node, uint32_t index, struct wb_port *port,
		     const struct wb_wiring *rule)
{
	const struct wb_port *values = &rule->values;

	if (values->device[0])
		wb_expand_device(values->device, node, port->name, index, port->device);
	/* A neighbour that has to be asked for is not the one that the formula knows. */
	if (values->peer.length) {
		port->peer = values->peer;
		port->peer_mac = (struct wb_mac){0};
	}
	port->peer_mac = wb_mac_is_zero(values->peer_mac) ? port->peer_mac : values->peer_mac;
	port->mac = wb_mac_is_zero(values->mac) ? port->mac : values->mac;
	port->vlan = values->vlan ? values->vlan : port->vlan;
	port->xdp = rule->sets_xdp ? values->xdp : port->xdp;
	port->proxy = rule->sets_proxy ? values->proxy : port->proxy;
}

void wb_fabric_add_wiring(struct wb_fabric *fabric, const struct wb_wiring *rule)
{
	wb_pattern_index_add(&fabric->wiring_index, rule->node, rule->port,
			     (uint32_t)fabric->wirings.count);
	*WB_APPEND(fabric->wirings) = *rule;
}

struct wb_span wb_wire_port(const struct wb_fabric *fabric, const char *node, uint32_t index,
			    struct wb_port *port)
{
	struct wb_span addresses = {0};
	wb_numbers rules;

	if (!fabric->wirings.count)
		return addresses;
	rules = wb_pattern_candidates(&fabric->wiring_index, node, port->name);
	WB_EACH(number, rules) {
		const struct wb_wiring *rule = &fabric->wirings.at[*number];

		if (fnmatch(rule->node, node, 0) != 0 || fnmatch(rule->port, port->name, 0) != 0)
			continue;
		override(node, index, port, rule);
		addresses = rule->values.addresses.count ? rule->values.addresses : addresses;
	}
	free(rules.at);
	return addresses;
}

void wb_apply_wirings(const struct wb_fabric *fabric, struct wb_description *node)
{
	uint32_t index = (uint32_t)node->ports.count - 1;
	struct wb_port *port = &node->ports.at[index];
	struct wb_span addresses = wb_wire_port(fabric, node->name, index, port);

	if (addresses.count)
		port->addresses = (struct wb_span){(uint32_t)node->prefixes.count, addresses.count};
	for (uint32_t i = 0; i < addresses.count; i++)
		*WB_APPEND(node->prefixes) = fabric->wiring_addresses.at[addresses.first + i];
}
