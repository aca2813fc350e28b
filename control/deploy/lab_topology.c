#include "lab_topology.h"

#include <stdio.h>

#include <waybill/netns.h>

#include "control/fabric/cables.h"
#include "control/fabric/describe.h"
#include "control/fabric/names.h"

#define MAX_HOSTS 1024
#define MAX_TC_HOSTS 128
#define MAX_LINKS 65536

static bool choose_hosts(const struct wb_fabric *fabric, const char *hosts, bool *chosen,
			 struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	char *list = wb_format("%s", hosts), *rest = NULL;
	uint32_t first = 0, last = wb_clos_count(clos, WB_HOST) - 1, count = 0;
	bool known = true;

	if (!hosts[0])
		memset(chosen, true, last + 1);
	for (char *range = strtok_r(list, ", ", &rest); known && range;
	     range = strtok_r(NULL, ", ", &rest)) {
		known = wb_find_host_range(fabric, range, &first, &last, err);
		if (known)
			memset(chosen + first, true, last - first + 1);
	}
	free(list);
	for (uint32_t host = 0; host < wb_clos_count(clos, WB_HOST); host++) {
		chosen[host] &= wb_host_is_present(fabric, host);
		count += chosen[host];
	}
	return known &&
	       ((count >= 1 && count <= MAX_HOSTS) ||
		wb_fail(err, "a lab has 1 to %d hosts, not %u; choose some with --hosts h0-h7",
			MAX_HOSTS, count));
}

/* Marks the chosen hosts that have the tc placer. */
static bool choose_placers(const struct wb_fabric *fabric, const char *placer, const bool *chosen,
			   bool *in_kernel, struct wb_error *err)
{
	const char *list = strchr(placer, ':');
	uint32_t hosts = wb_clos_count(&fabric->clos, WB_HOST), count = 0;

	if (strncmp(placer, "tc", 2) != 0)
		return true;
	if (!list)
		memcpy(in_kernel, chosen, hosts);
	else if (!choose_hosts(fabric, list + 1, in_kernel, err))
		return false;
	for (uint32_t host = 0; host < hosts; host++)
		count += in_kernel[host] && chosen[host];
	return count <= MAX_TC_HOSTS || wb_fail(err,
						"a lab has %d tc placers at most, not %u; "
						"choose some with --placer tc:h0-h7",
						MAX_TC_HOSTS, count);
}

/* Each uplink of a tc placer is a tap in its host, named after the port. The leaf reads it. */
static void add_host(wb_descriptions *nodes, const struct wb_fabric *fabric, uint32_t host,
		     bool in_kernel)
{
	struct wb_description *node = WB_APPEND(*nodes);

	*node = wb_fabric_describe(fabric, wb_host(host));
	WB_EACH(port, node->ports) {
		port->tc = in_kernel;
		if (port->role == WB_ROLE_NIC)
			snprintf(port->device, WB_DEVICE_SIZE, WB_TAP_PREFIX "%s", node->name);
		else if (in_kernel && !wb_port_is_unplugged(port))
			snprintf(port->device, WB_DEVICE_SIZE, WB_TAP_PREFIX "%s/%s", node->name,
				 port->name);
	}
}

static void add_switch(wb_descriptions *nodes, const struct wb_fabric *fabric, struct wb_node_id id,
		       const bool *chosen, const bool *in_kernel)
{
	struct wb_description *node = WB_APPEND(*nodes);

	*node = wb_fabric_describe(fabric, id);
	for (uint32_t i = 0; id.tier == WB_LEAF && i < fabric->clos.hosts_per_leaf; i++) {
		uint32_t host = wb_clos_below(&fabric->clos, id, i).index;
		struct wb_port *port = &node->ports.at[i];

		if (!chosen[host])
			snprintf(port->device, WB_DEVICE_SIZE, WB_NO_DEVICE);
		else if (in_kernel[host] && !wb_port_is_unplugged(port))
			snprintf(port->device, WB_DEVICE_SIZE, WB_TAP_PREFIX "%s/%s",
				 port->peer_node, port->peer_port);
	}
}

bool wb_lab_describe(wb_descriptions *nodes, struct wb_fabric *fabric, const char *hosts,
		     const char *placer, struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	bool *chosen = wb_alloc(wb_clos_count(clos, WB_HOST), sizeof(*chosen));
	bool *in_kernel = wb_alloc(wb_clos_count(clos, WB_HOST), sizeof(*in_kernel));
	bool fits =
		(wb_clos_links(clos) <= MAX_LINKS ||
		 wb_fail(err,
			 "a lab has %d links at most, and this fabric has %llu; use a smaller one",
			 MAX_LINKS, (unsigned long long)wb_clos_links(clos))) &&
		choose_hosts(fabric, hosts, chosen, err) &&
		choose_placers(fabric, placer, chosen, in_kernel, err);

	fabric->device_rules.count = 0;
	for (uint32_t host = 0; fits && host < wb_clos_count(clos, WB_HOST); host++)
		if (chosen[host])
			add_host(nodes, fabric, host, in_kernel[host]);
	for (uint32_t plane = 0; fits && plane < clos->planes; plane++)
		for (enum wb_tier tier = WB_LEAF; tier < WB_TIERS; tier++)
			for (uint32_t index = 0; index < wb_clos_count(clos, tier); index++)
				add_switch(nodes, fabric, (struct wb_node_id){tier, plane, index},
					   chosen, in_kernel);
	free(in_kernel);
	free(chosen);
	return fits;
}
