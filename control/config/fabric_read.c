#include "fabric_file.h"

#include "claims.h"
#include "control/fabric/cables.h"
#include "control/fabric/drains.h"
#include "control/fabric/names.h"
#include "control/table/description.h"
#include "fields.h"
#include "pin_keys.h"
#include "port_keys.h"
#include "queue_keys.h"

#define ANY_COUNT .min = 1, .max = WB_MAX_HOSTS

#define CLOS(member) offsetof(struct wb_clos, member)
static const struct wb_field clos_fields[] = {
	{"spines", wb_read_number, CLOS(spines), .required = true, ANY_COUNT},
	{"leaves", wb_read_number, CLOS(leaves), .required = true, ANY_COUNT},
	{"hosts_per_leaf", wb_read_number, CLOS(hosts_per_leaf), .required = true, ANY_COUNT},
	{"planes", wb_read_number, CLOS(planes), ANY_COUNT},
	{"pods", wb_read_number, CLOS(pods), ANY_COUNT},
	{"super_spines", wb_read_number, CLOS(super_spines), ANY_COUNT},
	{"rails", wb_read_number, CLOS(rails), ANY_COUNT},
	{0},
};

struct fabric_keys {
	struct wb_fabric fabric;
	uint32_t roce_mtu;
	const struct wb_yaml *clos, *hosts, *tenants, *queues, *pins;
	struct wb_items devices, drained;
};

#define KEY(member) offsetof(struct fabric_keys, member)
static const struct wb_field fabric_fields[] = {
	{"fabric", wb_read_text, KEY(fabric.name), .required = true,
	 .max = sizeof(((struct wb_fabric *)0)->name) - 1},
	{"block", wb_read_block, KEY(fabric.block), .required = true},
	{"style", wb_read_choice, KEY(fabric.style), .choices = wb_style_names},
	{"mtu", wb_read_number, KEY(fabric.mtu), .min = 1, .max = WB_MAX_MTU},
	{"roce_mtu", wb_read_number, KEY(roce_mtu), .min = 256, .max = 4096},
	{"speed", wb_read_speed, KEY(fabric.speed)},
	{"placement", wb_read_choice, KEY(fabric.placement), .choices = wb_placement_names},
	{"probe_interval", wb_read_time, KEY(fabric.probing.interval), .max = 1000000},
	{"probe_rate", wb_read_number, KEY(fabric.probing.rate), .min = 10, .max = 10000000},
	{"flowlet_gap", wb_read_time, KEY(fabric.flowlet_gap), .min = 1, .max = 60000000},
	{"mark_skip", wb_read_time, KEY(fabric.mark_skip), .max = 1000000},
	{"queues", wb_read_value, KEY(queues)},
	{"pins", wb_read_value, KEY(pins)},
	{"drained", wb_read_items, KEY(drained), .max = WB_MAX_DRAINS},
	{"clos", wb_read_value, KEY(clos), .required = true},
	{"hosts", wb_read_value, KEY(hosts)},
	{"tenants", wb_read_value, KEY(tenants)},
	{"devices", wb_read_items, KEY(devices), .max = 65536},
	{0},
};

static const struct wb_field host_fields[] = {
	{"addresses", wb_read_items, 0, .required = true, .min = 1, .max = WB_MAX_PORT_PREFIXES},
	{0},
};

/* Gives an error from the fabric's arithmetic its place in the file. */
static bool locate_error(struct wb_error *err, const struct wb_yaml *place)
{
	return wb_fail_at(err, place, "%s", err->text);
}

static bool check_size(const struct wb_fabric *fabric, const struct wb_yaml *map,
		       struct wb_error *err)
{
	const struct wb_clos *clos = &fabric->clos;
	uint64_t hosts = (uint64_t)clos->pods * clos->leaves * clos->hosts_per_leaf;
	uint64_t paths = (uint64_t)clos->planes * clos->spines * WB_MAX(clos->super_spines, 1);

	if (hosts > WB_MAX_HOSTS)
		return wb_fail_at(err, map, "this makes %llu hosts, and the limit is %u; use fewer",
				  (unsigned long long)hosts, WB_MAX_HOSTS);
	if (paths > WB_MAX_PATHS || wb_clos_loops(clos) > WB_MAX_PATHS)
		return wb_fail_at(err, map,
				  "this makes %llu paths between two hosts; with its loops, a host "
				  "can number %u; use fewer spines",
				  (unsigned long long)paths, WB_MAX_PATHS);
	for (enum wb_tier tier = WB_LEAF; tier < WB_TIERS; tier++) {
		uint32_t ports = wb_clos_degree(clos, tier);

		if (ports > WB_MAX_PORTS)
			return wb_fail_at(
				err, map,
				"%s would have %u ports, and the limit is %u; use a smaller radix",
				wb_name_of_node(fabric, (struct wb_node_id){.tier = tier}).s, ports,
				WB_MAX_PORTS);
	}
	return true;
}

static bool read_clos(struct wb_fabric *fabric, const struct wb_yaml *map, struct wb_error *err)
{
	struct wb_clos *clos = &fabric->clos;
	const char *key;

	*clos = (struct wb_clos){.planes = 1, .pods = 1, .rails = 1};
	if (!wb_read_fields(map, "'clos'", clos_fields, clos, err))
		return false;
	if (clos->pods > 1 && !clos->super_spines)
		return wb_fail_at(err, wb_yaml_near(map, "pods"),
				  "nothing joins the %u pods; add 'super_spines'", clos->pods);
	if (clos->leaves % clos->rails)
		return wb_fail_at(err, wb_yaml_near(map, "rails"),
				  "%u leaves do not divide among %u rails; make 'leaves' a "
				  "multiple of 'rails'",
				  clos->leaves, clos->rails);
	if (!wb_numbering_fits(clos, fabric->style, fabric->block.length, &key, err))
		return locate_error(err, wb_yaml_near(map, key));
	return check_size(fabric, map, err);
}

static bool check_mtu(const struct fabric_keys *keys, const struct wb_yaml *root,
		      struct wb_error *err)
{
	/* What is left inside the tunnel must be a legal IPv6 link as well. */
	uint32_t needed = WB_MAX(wb_mtu_for_roce(keys->roce_mtu, keys->fabric.placement),
				 WB_MIN_MTU + WB_OUTER_BYTES);

	if (keys->roce_mtu & (keys->roce_mtu - 1))
		return wb_fail_at(err, wb_yaml_near(root, "roce_mtu"),
				  "'roce_mtu' cannot be %u; use 256, 512, 1024, 2048 or 4096",
				  keys->roce_mtu);
	if (keys->fabric.mtu < needed)
		return wb_fail_at(
			err, wb_yaml_near(root, "mtu"),
			"an MTU of %u cannot carry an encapsulated RoCE packet; raise 'mtu' to "
			"%u or more",
			keys->fabric.mtu, needed);
	return wb_placement_fits_mtu(keys->fabric.placement, keys->fabric.mtu, err) ||
	       locate_error(err, wb_yaml_near(root, "mtu"));
}

static bool read_host(struct wb_fabric *fabric, const struct wb_yaml *name,
		      const struct wb_yaml *map, wb_claims *claims, struct wb_error *err)
{
	struct wb_items addresses;
	uint32_t host;

	if (!wb_find_host(fabric, name->text, &host, err))
		return locate_error(err, name);
	if (!wb_read_fields(map, "a host", host_fields, &addresses, err))
		return false;
	WB_EACH(item, addresses) {
		struct wb_prefix address;

		if (!wb_read_address(*item, host_fields, &address, err))
			return false;
		if (!wb_fabric_can_own(fabric, &address))
			return wb_fail_at(
				err, *item,
				"a host cannot have %s; use a routable address outside %s and %s",
				(*item)->text, wb_prefix_text(&fabric->block).s,
				wb_prefix_text(&wb_fabric_prefix).s);
		wb_claim(claims, address, *item);
		wb_fabric_add_address(fabric, host, address);
	}
	return true;
}

static bool read_hosts(struct wb_fabric *fabric, const struct wb_yaml *hosts, wb_claims *claims,
		       struct wb_error *err)
{
	uint32_t other;

	if (hosts->kind != WB_YAML_MAP)
		return wb_fail_at(
			err, hosts,
			"'hosts' is a mapping, with entries like h0: {addresses: [192.0.2.1]}");
	for (size_t i = 0; i < hosts->items.count; i += 2)
		if (!read_host(fabric, hosts->items.at[i], hosts->items.at[i + 1], claims, err))
			return false;
	wb_fabric_index(fabric);
	WB_EACH(claim, *claims)
		if (wb_fabric_default_owner(fabric, &claim->prefix, &other))
			return wb_fail_at(err, claim->place,
					  "%s is given twice: %s has it by formula; list other "
					  "addresses for %s",
					  claim->place->text, wb_name_of_host(fabric, other).s,
					  wb_name_of_host(fabric, other).s);
	return wb_claims_are_distinct(claims, err);
}

/* "h3", or "h0-h7". */
static bool read_members(struct wb_fabric *fabric, const struct wb_yaml *item, struct wb_error *err)
{
	uint32_t first, last;

	if (!wb_expect_scalar(item, "tenants", err))
		return false;
	if (!wb_find_host_range(fabric, item->text, &first, &last, err))
		return locate_error(err, item);
	for (uint32_t host = first; host <= last; host++) {
		if (fabric->tenant_of[host])
			return wb_fail_at(err, item, "%s is in the tenant '%s' already; keep one",
					  wb_name_of_host(fabric, host).s,
					  fabric->tenants.at[fabric->tenant_of[host] - 1].name);
		fabric->tenant_of[host] = (uint32_t)fabric->tenants.count;
	}
	return true;
}

static bool read_tenants(struct wb_fabric *fabric, const struct wb_yaml *tenants,
			 struct wb_error *err)
{
	if (tenants->kind != WB_YAML_MAP)
		return wb_fail_at(err, tenants,
				  "'tenants' is a mapping, with entries like blue: [h0, h4-h7]");
	fabric->tenant_of = wb_alloc(wb_clos_count(&fabric->clos, WB_HOST), sizeof(uint32_t));
	for (size_t i = 0; i < tenants->items.count; i += 2) {
		const struct wb_field field = {tenants->items.at[i]->text, .min = 1};
		struct wb_items members;

		if (!wb_read_name(tenants->items.at[i], &field, WB_APPEND(fabric->tenants)->name,
				  err) ||
		    !wb_read_items(tenants->items.at[i + 1], &field, &members, err))
			return false;
		WB_EACH(item, members)
			if (!read_members(fabric, *item, err))
				return false;
	}
	return true;
}

static bool read_queues(struct wb_fabric *fabric, const struct wb_yaml *value, struct wb_error *err)
{
	if (value->kind == WB_YAML_MAP &&
	    (wb_yaml_get(value, "rate") || wb_yaml_get(value, "last_hop")))
		return wb_fail_at(err, value,
				  "a fabric's 'speed' and shape decide 'rate' and 'last_hop'; "
				  "remove them here");
	return wb_queues_read(value, fabric->speed, &fabric->queues, err);
}

bool wb_fabric_read(const struct wb_yaml *root, struct wb_fabric *fabric, struct wb_error *err)
{
	struct fabric_keys keys = {
		.fabric = {.mtu = WB_DEFAULT_MTU,
			   .speed = 100000000000,
			   .probing = {WB_DEFAULT_PROBE_INTERVAL, WB_DEFAULT_PROBE_RATE},
			   .flowlet_gap = WB_DEFAULT_FLOWLET_GAP,
			   .mark_skip = WB_DEFAULT_MARK_SKIP}};
	bool read = wb_read_fields(root, "a fabric file", fabric_fields, &keys, err);
	wb_claims claims = {0};

	*fabric = keys.fabric;
	if (read && wb_prefix_overlaps(&fabric->block, &wb_fabric_prefix))
		return wb_fail_at(err, wb_yaml_near(root, "block"),
				  "nodes take their addresses from %s; use another block",
				  wb_prefix_text(&wb_fabric_prefix).s);
	read = read && check_mtu(&keys, root, err) && read_clos(fabric, keys.clos, err) &&
	       (!keys.hosts || read_hosts(fabric, keys.hosts, &claims, err)) &&
	       (!keys.tenants || read_tenants(fabric, keys.tenants, err)) &&
	       (!keys.pins || wb_fabric_pins_read(keys.pins, fabric, err)) &&
	       (!keys.queues || read_queues(fabric, keys.queues, err));
	WB_EACH(rule, keys.devices)
		read = read && wb_device_rule_read(*rule, fabric, err);
	if (read)
		wb_fabric_find_unplugged(fabric);
	WB_EACH(name, keys.drained)
		read = read && wb_expect_scalar(*name, "drained", err) &&
		       (wb_fabric_drain(fabric, (*name)->text, err) || locate_error(err, *name));
	read = read && (wb_drains_leave_paths(fabric, err) ||
			locate_error(err, wb_yaml_near(root, "drained")));
	free(claims.at);
	return read;
}
