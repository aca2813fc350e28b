#include "replay_report.h"

#include <stdio.h>

#include <waybill/channel.h>
#include <waybill/drops.h>

#include "control/report/print.h"

#define MOST_ROWS 40
#define BAR_WIDTH 24

/* Gives a flow the names of its hosts, and the hops of its EV. */
static void name_flow(const struct wb_fabric *fabric, json_t *flow)
{
	struct wb_prefix src, dst;
	struct wb_walk walk;
	uint32_t from, to;

	if (!json_object_get(flow, "ev") || !wb_prefix_parse(wb_json_text(flow, "src"), &src) ||
	    !wb_prefix_parse(wb_json_text(flow, "dst"), &dst) ||
	    !wb_fabric_owner(fabric, &src, &from) || !wb_fabric_owner(fabric, &dst, &to))
		return;
	walk = wb_clos_walk(&fabric->clos, from, to, (uint32_t)wb_json_number(flow, "ev"));
	json_object_set_new(flow, "hops", wb_walk_json(&walk));
}

/* The items of a list, most of `key` first, and otherwise in their order. The caller frees it. */
struct ranked {
	const json_t *item;
	json_int_t weight;
	size_t index;
};

static int by_weight(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	if (x->weight != y->weight)
		return x->weight < y->weight ? 1 : -1;
	return x->index < y->index ? -1 : 1;
}

static struct ranked *rank(const json_t *list, const char *key)
{
	struct ranked *ranked = wb_alloc(json_array_size(list), sizeof(*ranked));

	for (size_t i = 0; i < json_array_size(list); i++)
		ranked[i] = (struct ranked){json_array_get(list, i),
					    wb_json_number(json_array_get(list, i), key), i};
	qsort(ranked, json_array_size(list), sizeof(*ranked), by_weight);
	return ranked;
}

static void finish_table(struct wb_grid *grid, size_t rows, const char *what)
{
	if (rows)
		putchar('\n');
	wb_grid_finish(grid, rows > 0);
	if (rows > MOST_ROWS)
		printf("... and %s more %s, which --json lists\n",
		       wb_count_text(rows - MOST_ROWS).s, what);
}

static void add_flow_row(struct wb_grid *grid, const json_t *flow, bool icrc, bool fabric)
{
	bool several = json_is_true(json_object_get(flow, "several_evs"));
	char *path = wb_join_hops(json_object_get(flow, "hops"));
	struct wb_text qp = {"not RoCE"}, ev = {""};

	if (json_is_integer(json_object_get(flow, "qp")))
		snprintf(qp.s, sizeof(qp.s), "%#x", (unsigned)wb_json_number(flow, "qp"));
	if (json_object_get(flow, "ev") && !several)
		ev = wb_count_text(wb_json_number(flow, "ev"));
	wb_grid_row(grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s", wb_json_text(flow, "src"),
		    wb_json_text(flow, "dst"), qp.s,
		    wb_count_text(wb_json_number(flow, "packets")).s,
		    icrc ? wb_count_text(wb_json_number(flow, "icrc_errors")).s : "", ev.s,
		    several              ? "several"
		    : path[0] || !fabric ? path
					 : "none");
	free(path);
}

static void print_flows(const json_t *result, bool fabric)
{
	const json_t *flows = json_object_get(result, "flows");
	bool icrc = json_object_get(result, "icrc_errors") != NULL;
	struct ranked *ranked =
		rank(flows, wb_json_number(result, "icrc_errors") ? "icrc_errors" : "bytes");
	struct wb_grid grid = {.align = "llrrrrl"};

	wb_grid_row(&grid, "SOURCE\tDESTINATION\tQP\tPACKETS\t%s\t%s", icrc ? "BAD ICRC" : "",
		    fabric ? "EV\tPATH" : "");
	for (size_t i = 0; i < json_array_size(flows) && i < MOST_ROWS; i++)
		add_flow_row(&grid, ranked[i].item, icrc, fabric);
	finish_table(&grid, json_array_size(flows), "flows");
	free(ranked);
}

static void print_links(const json_t *links)
{
	struct ranked *ranked = rank(links, "bytes");
	struct wb_grid grid = {.align = "lrrl"};

	wb_grid_row(&grid, "LINK\tPACKETS\tBYTES\tLOAD");
	for (size_t i = 0; i < json_array_size(links) && i < MOST_ROWS; i++) {
		const json_t *link = ranked[i].item;
		int bar = (int)((ranked[i].weight * BAR_WIDTH + ranked[0].weight / 2) /
				WB_MAX(ranked[0].weight, 1));

		wb_grid_row(&grid, "%s > %s\t%s\t%s\t%.*s", wb_json_text(link, "from"),
			    wb_json_text(link, "to"),
			    wb_count_text(wb_json_number(link, "packets")).s,
			    wb_bytes_text(ranked[i].weight).s, WB_MAX(bar, 1),
			    bar ? "########################" : ".");
	}
	finish_table(&grid, json_array_size(links), "links");
	free(ranked);
}

static void print_ports(const json_t *ports)
{
	struct wb_grid grid = {.align = "lrrrr"};
	size_t rows = 0, i;
	json_t *port;

	wb_grid_row(&grid, "PORT\tIN\tBYTES\tOUT\tBYTES");
	json_array_foreach(ports, i, port)
		if ((wb_json_number(port, "rx_packets") || wb_json_number(port, "tx_packets")) &&
		    ++rows <= MOST_ROWS)
			wb_grid_row(&grid, "%s\t%s\t%s\t%s\t%s", wb_json_text(port, "name"),
				    wb_count_text(wb_json_number(port, "rx_packets")).s,
				    wb_bytes_text(wb_json_number(port, "rx_bytes")).s,
				    wb_count_text(wb_json_number(port, "tx_packets")).s,
				    wb_bytes_text(wb_json_number(port, "tx_bytes")).s);
	finish_table(&grid, rows, "ports");
}

static void print_drops(json_t *drops)
{
	struct wb_grid grid = {.align = "lrl"};
	const char *reason;
	json_t *count;

	wb_grid_row(&grid, "DROP\tPACKETS\tMEANING");
	json_object_foreach(drops, reason, count)
		wb_grid_row(&grid, "%s\t%s\t%s", reason, wb_count_text(json_integer_value(count)).s,
			    wb_drop_help(wb_drop_named(reason)));
	finish_table(&grid, json_object_size(drops), "reasons");
}

static void print_assigned(json_t *assigned)
{
	struct wb_grid grid = {.align = "ll"};
	const char *address;
	size_t rows = 0;
	json_t *host;

	wb_grid_row(&grid, "ADDRESS\tASSIGNED TO");
	json_object_foreach(assigned, address, host)
		if (++rows <= MOST_ROWS)
			wb_grid_row(&grid, "%s\t%s", address, json_string_value(host));
	finish_table(&grid, rows, "addresses");
}

static void print_summary(struct wb_call *call, json_t *result, json_int_t dropped, bool fabric)
{
	static const char *const extras[][2] = {{"generated", "made by nodes"},
						{"consumed", "taken by nodes"}};
	const char *out = wb_option(call, "out");

	printf("%s packet%s in, %s out, %s dropped", wb_count_text(wb_json_number(result, "in")).s,
	       wb_plural(wb_json_number(result, "in")),
	       wb_count_text(wb_json_number(result, "out")).s, wb_count_text(dropped).s);
	for (size_t i = 0; i < WB_COUNT(extras); i++)
		if (wb_json_number(result, extras[i][0]))
			printf(", %s %s", wb_count_text(wb_json_number(result, extras[i][0])).s,
			       extras[i][1]);
	puts(".");
	if (json_object_get(result, "icrc_errors"))
		printf("ICRC: %s corrupt, %s cut too short to check.\n",
		       wb_count_text(wb_json_number(result, "icrc_errors")).s,
		       wb_count_text(wb_json_number(result, "icrc_unchecked")).s);
	print_assigned(json_object_get(result, "assigned"));
	print_flows(result, fabric);
	print_links(json_object_get(result, "links"));
	print_ports(json_object_get(result, "ports"));
	print_drops(json_object_get(result, "drops"));
	if (fabric)
		printf("\nWrote %s/delivered.pcap and %s/links.pcapng.\n", out, out);
	else
		printf("\nWrote %s/PORT.pcap for each port.\n", out);
}

/* False if the capture has addresses that no host owns. */
static bool all_owned(struct wb_call *call, const json_t *result, const char *lead)
{
	const json_t *unowned = json_object_get(result, "unowned");
	const char *second = json_string_value(json_array_get(unowned, 1));

	return json_array_size(unowned) == 0 ||
	       wb_fail(call->err, "%s: no host of the fabric owns %s%s%s%s; %s", lead,
		       json_string_value(json_array_get(unowned, 0)), second ? " or " : "",
		       second ? second : "", json_array_size(unowned) > 2 ? ", among others" : "",
		       wb_option(call, "assign")
			       ? "--assign has reached its limits"
			       : "add --assign, or list the addresses under 'hosts'");
}

enum wb_status wb_replay_report(struct wb_call *call, const struct wb_config *config,
				json_t *result)
{
	json_int_t dropped = 0, most = 0;
	const char *reason, *commonest = NULL;
	json_t *item;
	size_t i;

	json_object_foreach(json_object_get(result, "drops"), reason, item) {
		dropped += json_integer_value(item);
		commonest = json_integer_value(item) > most ? reason : commonest;
		most = WB_MAX(most, json_integer_value(item));
	}
	if (config->is_fabric)
		json_array_foreach(json_object_get(result, "flows"), i, item)
			name_flow(&config->fabric, item);
	if (call->json)
		wb_print_json(json_incref(result));
	else
		print_summary(call, result, dropped, config->is_fabric);

	/*
	 * The drops include errors that nodes made, and a packet may be taken without coming out.
	 */
	if (wb_json_number(result, "delivered") || dropped < wb_json_number(result, "in")) {
		if (!all_owned(call, result, "warning"))
			wb_error_print(call->err, "waybill");
		return WB_DONE;
	}
	if (!commonest)
		wb_fail(call->err, "nothing was delivered: %s holds no packets",
			wb_option(call, "in"));
	else if (all_owned(call, result, "nothing was delivered"))
		wb_fail(call->err, "nothing was delivered: the commonest drop is %s (%s)",
			commonest, wb_drop_help(wb_drop_named(commonest)));
	return WB_NO;
}
