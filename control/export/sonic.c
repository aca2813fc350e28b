/* Tables to merge into SONiC's CONFIG_DB. */
#include <waybill/intern.h>

#include "config_db.h"
#include "export.h"
#include "locators.h"

#define MAX_MTU 9216
#define LANES 4 /* a port is usually named after the first of four */

struct database {
	const struct wb_router *router;
	struct wb_config_db *tables;
	struct port_names {
		struct wb_text physical, routed;
	} * names; /* for each port */
};

static bool is_sonic_port(const char *name)
{
	const char *digits = name + strlen("Ethernet");

	return strncmp(name, "Ethernet", strlen("Ethernet")) == 0 && digits[0] &&
	       !digits[strspn(digits, "0123456789")];
}

static void name_ports(const struct database *db)
{
	struct wb_intern taken = {0};

	WB_EACH(at, db->router->ports)
		wb_intern(&taken, at->names.physical, strlen(at->names.physical), 0);
	for (size_t i = 0; i < db->router->ports.count; i++) {
		const struct wb_router_port *at = &db->router->ports.at[i];
		char *physical = db->names[i].physical.s, *routed = db->names[i].routed.s,
		     subject[128];
		size_t size = sizeof(struct wb_text), slot = i;

		snprintf(physical, size, "%s", at->names.physical);
		if (!is_sonic_port(physical) && wb_port_is_plugged(at->port)) {
			do
				snprintf(physical, size, "Ethernet%zu", LANES * slot++);
			while (wb_intern_find(&taken, physical, strlen(physical), NULL));
			wb_intern(&taken, physical, strlen(physical), 0);
			snprintf(subject, sizeof(subject), "%s is %s", at->port->name, physical);
			wb_note(db->router->notes, subject,
				"named by position, since the port has no 'device' that is a SONiC "
				"port, such as Ethernet8");
		}
		/* A subinterface whose name is too long for Linux has a short form. */
		if (!at->port->vlan || !wb_port_is_plugged(at->port))
			db->names[i].routed = db->names[i].physical;
		else if (snprintf(routed, size, "%.15s.%u", physical, at->port->vlan) >=
			 IF_NAMESIZE)
			snprintf(routed, size, "Eth%.7s.%u", physical + strlen("Ethernet"),
				 at->port->vlan);
	}
	wb_intern_free(&taken);
}

static const char *interface(const struct database *db, const struct wb_router_port *at)
{
	return db->names[at - db->router->ports.at].routed.s;
}

static void add_neighbours(const struct database *db, const struct wb_router_port *at)
{
	const struct wb_port *port = at->port;

	/* A fabric's nodes answer for their next hops, and a SONiC one with its own MAC address. */
	if (wb_mac_is_zero(port->peer_mac) || port->peer_node[0])
		return;
	if (port->vlan) {
		wb_note(db->router->notes, port->name,
			"not exported: peer_mac, since a subinterface has no static neighbours");
		return;
	}
	for (enum wb_family family = WB_IPV6; family < WB_FAMILIES; family++) {
		struct wb_db_entry *entry;

		if (at->gateway[family].family != family)
			continue;
		entry = wb_db_add(db->tables, "NEIGH", "%s|%s", interface(db, at),
				  wb_address_text(&at->gateway[family]).s);
		wb_db_put(entry, "neigh", wb_mac_text(port->peer_mac).s);
		wb_db_put(entry, "family", family == WB_IPV6 ? "IPv6" : "IPv4");
	}
}

static void add_port(const struct database *db, const struct wb_router_port *at)
{
	const struct wb_port *port = at->port;
	const struct wb_prefix *prefixes = db->router->node->prefixes.at;
	const char *table = port->vlan ? "VLAN_SUB_INTERFACE" : "INTERFACE";
	const char *name = interface(db, at);
	struct wb_db_entry *entry = wb_db_add(db->tables, "PORT", "%s",
					      db->names[at - db->router->ports.at].physical.s);

	wb_db_put(entry, "admin_status", "up");
	wb_db_put(entry, "description", port->name);
	wb_db_put_number(entry, "mtu", WB_MIN(port->mtu, MAX_MTU));
	entry = wb_db_add(db->tables, table, "%s", name);
	if (port->vlan) {
		wb_db_put(entry, "admin_status", "up");
		wb_db_put_number(entry, "vlan", port->vlan);
	}
	if (at->link_local.length)
		wb_db_add(db->tables, table, "%s|%s", name, wb_prefix_text(&at->link_local).s);
	for (uint32_t i = 0; i < port->addresses.count; i++)
		wb_db_add(db->tables, table, "%s|%s", name,
			  wb_prefix_text(&prefixes[port->addresses.first + i]).s);
	add_neighbours(db, at);
	if (port->mtu > MAX_MTU)
		wb_note(db->router->notes, port->name,
			"the MTU is lowered to 9216, SONiC's largest");
	if (!wb_mac_is_zero(port->mac))
		wb_note(db->router->notes, port->name,
			"not exported: the port's MAC address, since SONiC has one for the switch; "
			"make that the 'mac' of ports to placers, and their 'peer_mac'");
}

static void add_sid(const struct database *db, const wb_locators *locators,
		    const struct wb_sid *sid)
{
	const struct wb_router_port *at = &db->router->ports.at[sid->port];
	const struct wb_text prefix = wb_prefix_text(&sid->prefix);
	const struct wb_locator *locator;
	struct wb_db_entry *entry;

	if (!wb_action_shifts(sid->action) && sid->action != WB_UDT46) {
		wb_note(db->router->notes, prefix.s,
			"not exported: SONiC has only uN, uA and uDT46");
		return;
	}
	locator = wb_locator_of(db->router, locators, sid);
	if (!locator)
		return;
	entry = wb_db_add(db->tables, "SRV6_MY_SIDS", "%s|%s", locator->name, prefix.s);
	wb_db_put(entry, "action", wb_action_names[sid->action]);
	if (sid->action == WB_UA) {
		wb_db_put(entry, "interface", interface(db, at));
		wb_db_put(entry, "adj", wb_address_text(&at->gateway[WB_IPV6]).s);
		wb_note(db->router->notes, prefix.s,
			"uA needs a SONiC later than 202605; earlier releases ignore the SID");
	} else {
		/* Like Waybill, it keeps the inner DSCP. */
		wb_db_put(entry, "decap_dscp_mode", "pipe");
	}
	if (sid->action == WB_UDT46)
		wb_db_put(entry, "decap_vrf", "default");
	if (sid->flavors)
		wb_note(db->router->notes, prefix.s,
			"not exported: the flavors psp, usp and usd, which SONiC chooses itself");
}

static void add_sids(const struct database *db)
{
	wb_locators locators = wb_find_locators(db->router->node);

	WB_EACH(locator, locators) {
		struct wb_db_entry *entry =
			wb_db_add(db->tables, "SRV6_MY_LOCATORS", "%s", locator->name);

		wb_db_put(entry, "prefix", wb_address_text(&locator->prefix).s);
		wb_db_put_number(entry, "block_len", locator->block_bits);
		wb_db_put_number(entry, "node_len", locator->node_bits);
		wb_db_put_number(entry, "func_len", WB_FUNCTION_BITS);
		wb_db_put_number(entry, "arg_len", 0);
	}
	WB_EACH(sid, db->router->node->sids)
		add_sid(db, &locators, sid);
	free(locators.at);
}

/* With no next hops to come, the route is a blackhole. */
static struct wb_db_entry *start_route(const struct database *db, const struct wb_prefix *prefix,
				       size_t next_hops)
{
	struct wb_db_entry *entry =
		wb_db_add(db->tables, "STATIC_ROUTE", "default|%s", wb_prefix_text(prefix).s);

	if (!next_hops)
		wb_db_put(entry, "blackhole", "true");
	return entry;
}

static void add_route(const struct database *db, const struct wb_route *route)
{
	const struct wb_router_port *hops[WB_MAX_NEXT_HOPS];
	size_t count = wb_router_next_hops(db->router, route, hops);
	enum wb_family family = route->prefix.family;
	struct wb_db_entry *entry = start_route(db, &route->prefix, count);
	bool other_family = false, onlink = false;

	for (size_t i = 0; i < count; i++) {
		const struct wb_prefix *gateway = &hops[i]->gateway[family];
		bool usable = gateway->length && gateway->family == family;

		other_family |= gateway->length && !usable;
		onlink |= usable && wb_router_is_onlink(db->router, hops[i], family);
		wb_db_put(entry, "nexthop",
			  wb_ip_text(usable ? gateway->ip : (union wb_ip){0}, family).s);
		wb_db_put(entry, "ifname", interface(db, hops[i]));
	}
	if (other_family)
		wb_note(db->router->notes, wb_prefix_text(&route->prefix).s,
			"the route has no IPv4 next hop, so each destination is sought on the "
			"link; give its port an IPv4 'peer'");
	if (onlink)
		wb_note(db->router->notes, wb_prefix_text(&route->prefix).s,
			"SONiC will not find a next hop outside the port's subnets; give the port "
			"'addresses'");
}

static void add_routes(const struct database *db)
{
	const struct wb_description *node = db->router->node;

	WB_EACH(route, node->routes) {
		add_route(db, route);
		/* An unknown uSID must not take a route that is shorter than its block. */
		WB_EACH(block, node->blocks)
			if (route->prefix.length < block->length &&
			    wb_prefix_overlaps(&route->prefix, block) &&
			    !wb_router_has_route(db->router, block))
				start_route(db, block, 0);
	}
	WB_EACH(policy, node->policies) {
		wb_note(db->router->notes, wb_prefix_text(&policy->prefix).s,
			"not exported: the policy, with its paths and placement, since CONFIG_DB "
			"has no table that encapsulates packets");
		if (wb_placement_is(node->sets.at[policy->set].placement, WB_SEQUENCED))
			wb_note(db->router->notes, wb_prefix_text(&policy->prefix).s,
				WB_UNORDERED_NOTE);
	}
}

/* JSON has no comments, but `config load` skips a table whose name lacks a capital at its start. */
static void add_notes(const struct database *db)
{
	for (size_t i = 0; i < db->router->notes->kinds.count; i++) {
		char *line = wb_note_line(&db->router->notes->kinds.at[i]);

		wb_db_put(wb_db_add(db->tables, "_notes", "%zu", i + 1), "text", line);
		free(line);
	}
}

void wb_export_sonic(const struct wb_router *router, FILE *out)
{
	struct wb_config_db tables = {0};
	const struct database db = {router, &tables,
				    wb_alloc(router->ports.count, sizeof(struct port_names))};

	name_ports(&db);
	wb_db_add(&tables, "LOOPBACK_INTERFACE", "Loopback0");
	wb_db_add(&tables, "LOOPBACK_INTERFACE", "Loopback0|%s/128",
		  wb_ip_text(router->node->address, WB_IPV6).s);
	WB_EACH(at, router->ports)
		if (wb_port_is_plugged(at->port))
			add_port(&db, at);
	add_sids(&db);
	add_routes(&db);
	add_notes(&db);
	wb_db_write(&tables, out);
	wb_db_free(&tables);
	free(db.names);
}
