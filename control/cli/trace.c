#include <stdio.h>

#include <waybill/channel.h>
#include <waybill/drops.h>

#include "control/fabric/cables.h"
#include "control/fabric/drains.h"
#include "control/report/print.h"
#include "offline.h"
#include "operands.h"

#define DEFAULT_LENGTH 128
#define USUAL_SOURCE_PORT 0xc000

static const struct wb_prefix *address_in(const struct wb_host_addresses *addresses,
					  enum wb_family family)
{
	WB_EACH(owned, *addresses)
		if (owned->address.family == family)
			return &owned->address;
	return NULL;
}

/*
 * IPv6 if both hosts have it, unless --ipv4 or an IPv4 address among the operands says otherwise.
 */
static bool choose_addresses(struct wb_call *call, const struct wb_fabric *fabric, uint32_t src,
			     uint32_t dst, json_t *request)
{
	bool ipv4 = wb_option(call, "ipv4") || strchr(call->operands.at[2], '.');
	struct wb_host_addresses from, to;

	wb_fabric_addresses(fabric, src, &from);
	wb_fabric_addresses(fabric, dst, &to);
	for (enum wb_family family = ipv4 ? WB_IPV4 : WB_IPV6; family < WB_FAMILIES; family++) {
		const struct wb_prefix *a = address_in(&from, family), *b = address_in(&to, family);

		if (a && b)
			return json_object_update_new(request,
						      json_pack("{ss ss}", "src",
								wb_ip_text(a->ip, family).s, "dst",
								wb_ip_text(b->ip, family).s)) == 0;
	}
	return wb_fail(call->err, "h%u and h%u have no %s in common; give both one", src, dst,
		       ipv4 ? "IPv4" : "address family");
}

/* Every EV that is cabled. With none, the first will show where it ends. */
static void list_evs(const struct wb_fabric *fabric, uint32_t src, uint32_t dst, uint32_t paths,
		     json_t *evs)
{
	for (uint32_t ev = 0; ev < paths; ev++) {
		struct wb_walk walk = wb_clos_walk(&fabric->clos, src, dst, ev);

		if (!wb_walk_is_unplugged(fabric, &walk))
			json_array_append_new(evs, json_integer(ev));
	}
	if (json_array_size(evs) == 0)
		json_array_append_new(evs, json_integer(0));
}

/* To ask for an EV is to be a NIC that chooses for itself, by its UDP source port. */
static bool choose_evs(struct wb_call *call, struct wb_fabric *fabric, uint32_t src, uint32_t dst,
		       json_t *ports)
{
	uint32_t paths = wb_clos_paths(&fabric->clos, wb_clos_distance(&fabric->clos, src, dst));
	uint32_t ev = USUAL_SOURCE_PORT;
	struct wb_walk walk;

	if (wb_option(call, "all") && wb_option(call, "ev"))
		return wb_fail(call->err, "--ev and --all exclude each other; keep one");
	if (!wb_option_number(call, "ev", 0, paths - 1, &ev))
		return false;
	if (wb_option(call, "all") || wb_option(call, "ev"))
		fabric->placement = WB_PLACE_ENTROPY;
	if (wb_option(call, "all"))
		list_evs(fabric, src, dst, paths, ports);
	else
		json_array_append_new(ports, json_integer(ev));
	walk = wb_clos_walk(&fabric->clos, src, dst, ev);
	if (wb_option(call, "ev") && !wb_walk_is_in_service(fabric, &walk))
		fprintf(stderr,
			"waybill: note: EV %u crosses a link that is %s, so the placer avoids it\n",
			ev, wb_walk_is_unplugged(fabric, &walk) ? "unplugged" : "drained");
	return true;
}

static const char *action_of(const json_t *hop, size_t index)
{
	if (!json_object_get(hop, "out_port"))
		return "drop";
	if (index == 0)
		return "encap";
	if (strcmp(wb_json_text(hop, "out_port"), "nic") == 0)
		return "decap";
	return strcmp(wb_json_text(hop, "address"), wb_json_text(hop, "out_address")) != 0
		       ? "shift"
		       : "route";
}

static void print_trace(const json_t *trace)
{
	const json_t *hops = json_object_get(trace, "hops"), *hop = NULL;
	const char *drop = wb_json_text(trace, "drop");
	struct wb_grid grid = {.align = "llll"};

	wb_grid_row(&grid, "NODE\tDOES\tLEAVES WITH DESTINATION\tON PORT");
	for (size_t i = 0; i < json_array_size(hops); i++) {
		hop = json_array_get(hops, i);
		wb_grid_row(&grid, "%s\t%s\t%s\t%s", wb_json_text(hop, "node"), action_of(hop, i),
			    wb_json_text(hop, "out_address"), wb_json_text(hop, "out_port"));
	}
	wb_grid_print(&grid);
	if (json_is_true(json_object_get(trace, "delivered")))
		printf("Delivered, on EV %d.\n", (int)wb_json_number(trace, "ev"));
	else
		printf("Dropped at %s: %s (%s).\n", wb_json_text(hop, "node"), drop,
		       wb_drop_help(wb_drop_named(drop)));
}

static enum wb_status report(struct wb_call *call, json_t *result)
{
	json_t *traces = json_object_get(result, "traces"), *trace;
	bool delivered = true;
	size_t i;

	json_array_foreach(traces, i, trace) {
		delivered &= json_is_true(json_object_get(trace, "delivered"));
		if (!call->json && i > 0)
			putchar('\n');
		if (!call->json)
			print_trace(trace);
	}
	json_object_set_new(result, "delivered", json_boolean(delivered));
	if (call->json)
		wb_print_json(
			json_incref(wb_option(call, "all") ? result : json_array_get(traces, 0)));
	json_decref(result);
	return delivered ? WB_DONE : WB_NO;
}

static enum wb_status trace(struct wb_call *call, struct wb_config *config)
{
	struct wb_offline offline = {wb_offline_compile, .context = config};
	struct wb_fabric *fabric = &config->fabric;
	uint32_t src, dst, length = DEFAULT_LENGTH;
	json_t *request, *result;

	if (!wb_find_pair(call, config, &src, &dst) ||
	    !wb_option_number(call, "size", 64, WB_MAX_MTU, &length))
		return WB_BAD;
	request = json_pack("{ss ss si s{} s[]}", "job", "trace", "node",
			    wb_id_text(wb_host(src)).s, "length", length, "cuts", "source_ports");
	if (!choose_addresses(call, fabric, src, dst, request) ||
	    !wb_option_cuts(call, &fabric->clos, json_object_get(request, "cuts")) ||
	    !choose_evs(call, fabric, src, dst, json_object_get(request, "source_ports"))) {
		json_decref(request);
		return WB_BAD;
	}
	result = wb_offline_run(&offline, call, request);
	return result ? report(call, result) : WB_BAD;
}

const struct wb_verb wb_trace_verb = {
	.name = "trace",
	.usage = "FABRIC SRC DST",
	.summary = "Send a packet through the real dataplane, and show each hop",
	.example = "waybill trace conf/two-plane.yaml h0 h7 --ev 3 --cut p1-leaf0:p1-spine1",
	.least = 3,
	.most = 3,
	.options =
		(const struct wb_option[]){
			{"ev", "N", "take this path, not that of the host's first queue pair"},
			{"all", NULL, "take every path in turn"},
			{"cut", "A:B", "pretend that this link is down; may be repeated",
			 .repeats = true},
			{"ipv4", NULL, "send IPv4"},
			{"size", "BYTES", "the IP packet's length before it is encapsulated (128)"},
			WB_VERBOSE_OPTION,
			{0},
		},
	.with_config = trace,
};
