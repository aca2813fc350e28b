#include <stdio.h>

#include <waybill/channel.h>
#include <waybill/usid.h>

#include "control/args/verb.h"
#include "control/report/print.h"

/* Takes `meaning` over. NULL means that the file gives the uSID none. */
static void add(json_t *usids, const union wb_ip *address, unsigned block_bits, unsigned slot,
		unsigned slots, char *meaning)
{
	char text[48];
	int end = 0;

	for (unsigned i = 0; i < slots; i++)
		end += snprintf(text + end, sizeof(text) - end, "%s%x", i ? ":" : "",
				wb_usid_get(address, block_bits, slot + i));
	json_array_append_new(usids, json_pack("{ss sb ss}", "usid", text, "known", meaning != NULL,
					       "meaning", meaning ? meaning : "unknown"));
	free(meaning);
}

/* How far a reading of a fabric's address has got: a whole id after a uN, and less after a uA. */
struct whereabouts {
	struct wb_id id;
	bool exact;
};

/* A uA's link is told by its kind and by what follows it, since its node is not in the address. */
static char *adjacency_meaning(const struct wb_clos *clos, struct wb_usid_fields usid,
			       unsigned ups_before, unsigned downs_after, struct whereabouts *at)
{
	static const char *const tiers[] = {"host", "leaf", "spine", "super-spine"};
	static const char *const below[] = {"", "to the host on port", "to its pod's leaf",
					    "to pod"};
	static const char *const above[] = {"", "to its pod's spine", "to its group's super-spine"};
	bool up = usid.kind == WB_USID_UP;
	unsigned tier = at->exact ? at->id.tier : WB_LEAF + (up ? ups_before : downs_after);

	if (tier >= WB_TIERS ||
	    usid.index >= (up ? wb_clos_uplinks : wb_clos_downlinks)(clos, tier) ||
	    (at->exact && at->id.plane != usid.plane))
		return NULL;
	/* The whole way up names a switch of the top tier, and so all the nodes after it. */
	if (!at->exact && !up && tier == WB_LEAF + ups_before &&
	    tier == (clos->pods > 1 ? WB_SUPER : WB_SPINE))
		*at = (struct whereabouts){{tier, usid.plane, at->id.index}, true};
	if (at->exact) {
		struct wb_id from = at->id;

		at->id = (up ? wb_clos_above : wb_clos_below)(clos, from, usid.index);
		return wb_format("uA of %s, to %s", wb_id_text(from).s, wb_id_text(at->id).s);
	}
	at->id.index =
		tier == WB_LEAF ? usid.index : at->id.index * clos->super_spines + usid.index;
	return wb_format("uA of a %s in plane %u, %s %u", tiers[tier], usid.plane,
			 (up ? above : below)[tier], usid.index);
}

static void decode_fabric(const struct wb_fabric *fabric, const union wb_ip *address, json_t *usids)
{
	unsigned bits = fabric->block.length, count = wb_usid_count(address, bits), ups = 0;
	struct whereabouts at = {0};

	for (unsigned slot = 0; slot < count; slot++) {
		uint16_t usid = wb_usid_get(address, bits, slot);
		struct wb_usid_fields fields;
		char *meaning = NULL;

		if (usid == WB_USID_DECAP) {
			meaning = wb_format("uDT46 of %s: decapsulate, and deliver to the NIC",
					    at.exact && at.id.tier == WB_HOST ? wb_id_text(at.id).s
									      : "the host");
		} else if (!wb_usid_decode(&fabric->clos, usid, &fields)) {
			at.exact = false;
		} else if (fields.kind < WB_USID_DOWN) {
			at = (struct whereabouts){{fields.kind, fields.plane, fields.index}, true};
			meaning = wb_format("uN of %s", wb_id_text(at.id).s);
		} else {
			unsigned downs = count > slot + 2 ? count - slot - 2 : 0;

			meaning = adjacency_meaning(&fabric->clos, fields, ups, downs, &at);
			ups += fields.kind == WB_USID_UP;
		}
		add(usids, address, bits, slot, 1, meaning);
	}
}

/* The node's longest SID or route for the address. `length` becomes that of its prefix. */
static char *node_meaning(const struct wb_description *node, union wb_ip address, unsigned *length,
			  bool *stays)
{
	unsigned block_bits = *length;
	const struct wb_route *route = NULL;
	const struct wb_sid *sid = NULL;

	WB_EACH(candidate, node->sids)
		if (wb_prefix_contains(&candidate->prefix, address, WB_IPV6) &&
		    (!sid || candidate->prefix.length > sid->prefix.length))
			sid = candidate;
	*length = sid ? sid->prefix.length : block_bits;
	WB_EACH(candidate, node->routes) {
		if (wb_prefix_contains(&candidate->prefix, address, WB_IPV6) &&
		    candidate->prefix.length >= *length) {
			route = candidate;
			*length = route->prefix.length;
		}
	}
	*stays = !route && sid && sid->action == WB_UN;
	if (route || !sid)
		*length = block_bits + node->usid_bits;
	if (route && route->group.ports.count)
		return wb_format("another node's, routed to one of %u ports",
				 route->group.ports.count);
	if (route)
		return wb_format("another node's, routed to port %s",
				 node->ports.at[route->port].name);
	if (!sid)
		return NULL;
	return wb_format("%s of %s%s%s", wb_action_names[sid->action], node->name,
			 wb_action_has_port(sid->action) ? ", to port " : "",
			 wb_action_has_port(sid->action) ? node->ports.at[sid->port].name : "");
}

static void decode_node(const struct wb_description *node, const union wb_ip *address,
			unsigned bits, json_t *usids)
{
	unsigned count = wb_usid_count(address, bits);
	bool here = true;

	for (unsigned slot = 0, slots; slot < count; slot += slots) {
		union wb_ip shifted = wb_usid_shift(*address, bits, bits + slot * WB_USID_BITS);
		unsigned length = here ? bits : bits + node->usid_bits;
		char *meaning = here ? node_meaning(node, shifted, &length, &here)
				     : wb_format("%s", "for a later node");

		slots = WB_MIN((length - bits) / WB_USID_BITS, wb_usid_slots(bits) - slot);
		add(usids, address, bits, slot, slots, meaning);
	}
}

static enum wb_status report(struct wb_call *call, const struct wb_prefix *block, json_t *usids)
{
	struct wb_grid grid = {.align = "ll"};
	bool known = json_array_size(usids) > 0;
	json_t *usid;
	size_t i;

	wb_grid_row(&grid, "%s\tthe block", wb_prefix_text(block).s);
	json_array_foreach(usids, i, usid) {
		wb_grid_row(&grid, "%s\t%s", wb_json_text(usid, "usid"),
			    wb_json_text(usid, "meaning"));
		known &= json_is_true(json_object_get(usid, "known"));
	}
	if (call->json)
		wb_print_json(
			json_pack("{ss sO}", "block", wb_prefix_text(block).s, "usids", usids));
	wb_grid_finish(&grid, !call->json);
	json_decref(usids);
	if (!known)
		wb_fail_in(call->err, call->operands.at[0],
			   "the address is not a path that this file knows");
	return known ? WB_DONE : WB_NO;
}

static enum wb_status decode(struct wb_call *call, struct wb_config *config)
{
	const struct wb_prefix *block = &config->fabric.block;
	struct wb_prefix address;
	json_t *usids;

	if (!wb_prefix_parse(call->operands.at[1], &address) || address.family != WB_IPV6)
		return WB_REFUSE(
			call, "'%.64s' is not an IPv6 address; write it like fcbb:bb00:8000:4003::",
			call->operands.at[1]);
	if (!config->is_fabric)
		block = &config->node.blocks
				 .at[WB_MAX(wb_description_block(&config->node, &address), 0)];
	if (!wb_prefix_contains(block, address.ip, WB_IPV6)) {
		if (call->json)
			wb_print_json(json_pack("{sn s[]}", "block", "usids"));
		wb_fail(call->err, "%s is outside the block %s, so it holds no uSIDs",
			call->operands.at[1], wb_prefix_text(block).s);
		return WB_NO;
	}
	usids = json_array();
	if (config->is_fabric)
		decode_fabric(&config->fabric, &address.ip, usids);
	else
		decode_node(&config->node, &address.ip, block->length, usids);
	return report(call, block, usids);
}

const struct wb_verb wb_decode_verb = {
	.name = "decode",
	.usage = "FILE ADDRESS",
	.summary = "Say what each uSID of an address means",
	.example = "waybill decode conf/two-plane.yaml fcbb:bb00:a001:6003:e801:fe46::",
	.least = 2,
	.most = 2,
	.with_config = decode,
};
