/* Tables to merge into SONiC's CONFIG_DB. */
#include <jansson.h>

#include "export.h"
#include "locators.h"

#define MOST_MTU 9216
#define LANES 4 /* a port is usually named after the first of four */

struct database {
	const struct wb_site *site;
	json_t *tables;
	struct port_names {
		struct wb_text cabled, routed;
	} * names; /* for each port */
};

/* Takes the key and the fields. */
static void set_entry(const struct database *db, const char *table, char *key, json_t *fields)
{
	if (!json_object_get(db->tables, table))
		json_object_set_new(db->tables, table, json_object());
	json_object_set_new(json_object_get(db->tables, table), key, fields);
	free(key);
}

static json_t *number(unsigned value)
{
	return json_sprintf("%u", value);
}

static bool is_sonic_port(const char *name)
{
	const char *digits = name + strlen("Ethernet");

	return strncmp(name, "Ethernet", strlen("Ethernet")) == 0 && digits[0] &&
	       !digits[strspn(digits, "0123456789")];
}

static void name_ports(const struct database *db)
{
	json_t *taken = json_object();

	WB_EACH(at, db->site->ports)
		json_object_set_new(taken, at->names.cabled, json_null());
	for (size_t i = 0; i < db->site->ports.count; i++) {
		const struct wb_site_port *at = &db->site->ports.at[i];
		char *cabled = db->names[i].cabled.s, *routed = db->names[i].routed.s, subject[128];
		size_t size = sizeof(struct wb_text), slot = i;

		snprintf(cabled, size, "%s", at->names.cabled);
		if (!is_sonic_port(cabled) && wb_port_is_plugged(at->port)) {
			do
				snprintf(cabled, size, "Ethernet%zu", LANES * slot++);
			while (json_object_get(taken, cabled));
			json_object_set_new(taken, cabled, json_null());
			snprintf(subject, sizeof(subject), "%s is %s", at->port->name, cabled);
			wb_note(db->site->notes, subject,
				"named by position, since the port has no 'device' that is a SONiC "
				"port, such as Ethernet8");
		}
		/* A subinterface whose name is too long for Linux has a short form. */
		if (!at->port->vlan || !wb_port_is_plugged(at->port))
			db->names[i].routed = db->names[i].cabled;
		else if (snprintf(routed, size, "%.15s.%u", cabled, at->port->vlan) >= IF_NAMESIZE)
			snprintf(routed, size, "Eth%.7s.%u", cabled + strlen("Ethernet"),
				 at->port->vlan);
	}
	json_decref(taken);
}

static const char *interface(const struct database *db, const struct wb_site_port *at)
{
	return db->names[at - db->site->ports.at].routed.s;
}

static void add_neighbours(const struct database *db, const struct wb_site_port *at)
{
	const struct wb_port *port = at->port;

	/* A fabric's nodes answer for their next hops, and a SONiC one with its own MAC address. */
	if (wb_mac_is_zero(port->peer_mac) || port->peer_node[0])
		return;
	if (port->vlan) {
		wb_note(db->site->notes, port->name,
			"not exported: peer_mac, since a subinterface has no static neighbours");
		return;
	}
	for (enum wb_family family = WB_IPV6; family < WB_FAMILIES; family++)
		if (at->gateway[family].family == family)
			set_entry(db, "NEIGH",
				  wb_format("%s|%s", interface(db, at),
					    wb_address_text(&at->gateway[family]).s),
				  json_pack("{ss ss}", "neigh", wb_mac_text(port->peer_mac).s,
					    "family", family == WB_IPV6 ? "IPv6" : "IPv4"));
}

static void add_port(const struct database *db, const struct wb_site_port *at)
{
	const struct wb_port *port = at->port;
	const char *table = port->vlan ? "VLAN_SUB_INTERFACE" : "INTERFACE",
		   *name = interface(db, at);

	set_entry(db, "PORT", wb_format("%s", db->names[at - db->site->ports.at].cabled.s),
		  json_pack("{ss ss so}", "admin_status", "up", "description", port->name, "mtu",
			    number(WB_MIN(port->mtu, MOST_MTU))));
	set_entry(db, table, wb_format("%s", name),
		  port->vlan
			  ? json_pack("{ss so}", "admin_status", "up", "vlan", number(port->vlan))
			  : json_object());
	if (at->link_local.length)
		set_entry(db, table, wb_format("%s|%s", name, wb_prefix_text(&at->link_local).s),
			  json_object());
	for (uint32_t i = 0; i < port->addresses.count; i++)
		set_entry(db, table,
			  wb_format("%s|%s", name,
				    wb_prefix_text(
					    &db->site->node->prefixes.at[port->addresses.first + i])
					    .s),
			  json_object());
	add_neighbours(db, at);
	if (port->mtu > MOST_MTU)
		wb_note(db->site->notes, port->name, "the MTU is lowered to 9216, SONiC's largest");
	if (!wb_mac_is_zero(port->mac))
		wb_note(db->site->notes, port->name,
			"not exported: the port's MAC address, since SONiC has one for the switch; "
			"make that the 'mac' of ports to placers, and their 'peer_mac'");
}

static void add_sid(const struct database *db, const wb_locators *locators,
		    const struct wb_sid *sid)
{
	const struct wb_site_port *at = &db->site->ports.at[sid->port];
	const struct wb_text prefix = wb_prefix_text(&sid->prefix);
	const struct wb_locator *locator;
	json_t *fields;

	if (!wb_action_shifts(sid->action) && sid->action != WB_UDT46) {
		wb_note(db->site->notes, prefix.s, "not exported: SONiC has only uN, uA and uDT46");
		return;
	}
	locator = wb_locator_of(db->site, locators, sid);
	if (!locator)
		return;
	fields = json_pack("{ss}", "action", wb_action_names[sid->action]);
	if (sid->action == WB_UA) {
		json_object_set_new(fields, "interface", json_string(interface(db, at)));
		json_object_set_new(fields, "adj",
				    json_string(wb_address_text(&at->gateway[WB_IPV6]).s));
		wb_note(db->site->notes, prefix.s,
			"uA needs a SONiC later than 202605; earlier releases ignore the SID");
	} else {
		/* Like Waybill, it keeps the inner DSCP. */
		json_object_set_new(fields, "decap_dscp_mode", json_string("pipe"));
	}
	if (sid->action == WB_UDT46)
		json_object_set_new(fields, "decap_vrf", json_string("default"));
	if (sid->flavors)
		wb_note(db->site->notes, prefix.s,
			"not exported: the flavors psp, usp and usd, which SONiC chooses itself");
	set_entry(db, "SRV6_MY_SIDS", wb_format("%s|%s", locator->name, prefix.s), fields);
}

static void add_sids(const struct database *db)
{
	wb_locators locators = wb_find_locators(db->site->node);

	WB_EACH(locator, locators)
		set_entry(db, "SRV6_MY_LOCATORS", wb_format("%s", locator->name),
			  json_pack("{ss so so so ss}", "prefix",
				    wb_address_text(&locator->prefix).s, "block_len",
				    number(locator->block_bits), "node_len",
				    number(locator->node_bits), "func_len",
				    number(WB_FUNCTION_BITS), "arg_len", "0"));
	WB_EACH(sid, db->site->node->sids)
		add_sid(db, &locators, sid);
	free(locators.at);
}

/* The fields of a route are lists, joined by commas. */
static void extend(json_t *fields, const char *key, const char *item)
{
	const char *before = json_string_value(json_object_get(fields, key));

	json_object_set_new(fields, key,
			    before ? json_sprintf("%s,%s", before, item) : json_string(item));
}

static void set_route(const struct database *db, const struct wb_prefix *prefix, json_t *fields)
{
	if (json_object_size(fields) == 0)
		extend(fields, "blackhole", "true");
	set_entry(db, "STATIC_ROUTE", wb_format("default|%s", wb_prefix_text(prefix).s), fields);
}

static void add_route(const struct database *db, const struct wb_route *route)
{
	const struct wb_site_port *hops[WB_MOST_NEXT_HOPS];
	size_t count = wb_site_next_hops(db->site, route, hops);
	enum wb_family family = route->prefix.family;
	json_t *fields = json_object();
	bool crosses = false, onlink = false;

	for (size_t i = 0; i < count; i++) {
		const struct wb_prefix *gateway = &hops[i]->gateway[family];
		bool usable = gateway->length && gateway->family == family;

		crosses |= gateway->length && !usable;
		onlink |= usable && wb_site_is_onlink(db->site, hops[i], family);
		extend(fields, "nexthop",
		       wb_ip_text(usable ? gateway->ip : (union wb_ip){0}, family).s);
		extend(fields, "ifname", interface(db, hops[i]));
	}
	if (crosses)
		wb_note(db->site->notes, wb_prefix_text(&route->prefix).s,
			"the route has no IPv4 next hop, so each destination is sought on the "
			"link; give its port an IPv4 'peer'");
	if (onlink)
		wb_note(db->site->notes, wb_prefix_text(&route->prefix).s,
			"SONiC will not find a next hop outside the port's subnets; give the port "
			"'addresses'");
	set_route(db, &route->prefix, fields);
}

static void add_routes(const struct database *db)
{
	const struct wb_description *node = db->site->node;

	WB_EACH(route, node->routes) {
		add_route(db, route);
		/* An unknown uSID must not take a route that is shorter than its block. */
		WB_EACH(block, node->blocks)
			if (route->prefix.length < block->length &&
			    wb_prefix_overlaps(&route->prefix, block) &&
			    !wb_site_routes(db->site, block))
				set_route(db, block, json_object());
	}
	WB_EACH(policy, node->policies)
		wb_note(db->site->notes, wb_prefix_text(&policy->prefix).s,
			"not exported: the policy, with its paths and placement, since CONFIG_DB "
			"has no table that encapsulates packets");
}

/* JSON has no comments, but `config load` skips a table whose name lacks a capital at its start. */
static void add_notes(const struct database *db)
{
	for (size_t i = 0; i < db->site->notes->kinds.count; i++) {
		char *line = wb_note_line(&db->site->notes->kinds.at[i]);

		set_entry(db, "_notes", wb_format("%zu", i + 1), json_pack("{ss}", "text", line));
		free(line);
	}
}

void wb_export_sonic(const struct wb_site *site, FILE *out)
{
	const struct database db = {site, json_object(),
				    wb_alloc(site->ports.count, sizeof(struct port_names))};

	name_ports(&db);
	set_entry(&db, "LOOPBACK_INTERFACE", wb_format("Loopback0"), json_object());
	set_entry(&db, "LOOPBACK_INTERFACE",
		  wb_format("Loopback0|%s/128", wb_ip_text(site->node->address, WB_IPV6).s),
		  json_object());
	WB_EACH(at, site->ports)
		if (wb_port_is_plugged(at->port))
			add_port(&db, at);
	add_sids(&db);
	add_routes(&db);
	add_notes(&db);
	json_dumpf(db.tables, out, JSON_INDENT(2));
	fputc('\n', out);
	json_decref(db.tables);
	free(db.names);
}
