#include <waybill/path_state.h>

#include "control/health/probe_test.h"
#include "control/instance/liveness.h"
#include "control/report/print.h"
#include "operands.h"

#define DEFAULT_COUNT 20

static struct wb_text milliseconds(const json_t *path, const char *key)
{
	struct wb_text text = {"-"};

	if (json_object_get(path, key))
		snprintf(text.s, sizeof(text.s), "%.3f", (double)wb_json_number(path, key) / 1e6);
	return text;
}

static void print_paths(const json_t *paths)
{
	struct wb_grid grid = {.align = "rlrrrrrl"};

	wb_grid_row(&grid, "EV\tSTATE\tSENT\tLOSS\tMIN (MS)\tMEAN\tMAX\tPATH");
	for (size_t i = 0; i < json_array_size(paths); i++) {
		const json_t *path = json_array_get(paths, i);
		char *hops = wb_join_hops(json_object_get(path, "hops"));

		wb_grid_row(&grid, "%lld\t%s\t%lld\t%.0f%%\t%s\t%s\t%s\t%s",
			    wb_json_number(path, "ev"), wb_json_text(path, "state"),
			    wb_json_number(path, "sent"),
			    100 * json_real_value(json_object_get(path, "loss")),
			    milliseconds(path, "rtt_min_ns").s, milliseconds(path, "rtt_mean_ns").s,
			    milliseconds(path, "rtt_max_ns").s,
			    hops[0] ? hops : wb_json_text(path, "address"));
		free(hops);
	}
	wb_grid_print(&grid);
}

/* The two ends: hosts of a fabric, or a node file's node and an address. */
struct ends {
	struct wb_config config;
	uint32_t src, dst;
	struct wb_text node, destination;
};

static bool find_ends(struct wb_call *call, const wb_instances *instances, struct ends *ends)
{
	const struct wb_instance *chosen = instances->at;
	struct wb_host_addresses addresses;
	struct wb_prefix address;

	WB_EACH(instance, *instances)
		chosen = strcmp(instance->name, call->operands.at[0]) == 0 ? instance : chosen;
	if (!wb_instance_config(chosen, &ends->config, call->err))
		return false;
	snprintf(ends->node.s, sizeof(ends->node.s), "%s", call->operands.at[0]);
	snprintf(ends->destination.s, sizeof(ends->destination.s), "%s", call->operands.at[1]);
	if (!ends->config.is_fabric)
		return wb_prefix_parse(call->operands.at[1], &address) ||
		       wb_fail(call->err,
			       "%s runs from a node file, which has no hosts; give an address",
			       chosen->name);
	if (!wb_find_hosts(&ends->config.fabric, call->operands.at, &ends->src, &ends->dst,
			   call->err))
		return false;
	wb_fabric_addresses(&ends->config.fabric, ends->dst, &addresses);
	ends->node = wb_id_text(wb_host(ends->src));
	if (!wb_prefix_parse(call->operands.at[1], &address))
		ends->destination =
			wb_ip_text(addresses.at->address.ip, addresses.at->address.family);
	return true;
}

/* What the table does not show: probes can come back where full-size traffic would not arrive. */
static void print_faults(const struct ends *ends, const json_t *paths, const char *unreachable)
{
	struct wb_text far = ends->config.is_fabric ? wb_id_text(wb_host(ends->dst))
						    : (struct wb_text){"the far placer"};
	json_t *path;
	size_t i;

	json_array_foreach(paths, i, path)
		if (wb_json_number(path, "mtu"))
			printf("EV %lld passes packets of only %lld bytes.\n",
			       wb_json_number(path, "ev"), wb_json_number(path, "mtu"));
	if (strcmp(unreachable, wb_reachability_name(WB_NIC_DOWN)) == 0)
		printf("Port nic of %s has no carrier, so nothing reaches %s.\n", far.s,
		       ends->destination.s);
	else if (strcmp(unreachable, wb_reachability_name(WB_WRONG_HOST)) == 0)
		printf("The address %s is unknown to %s; check that both ends run the same file.\n",
		       ends->destination.s, far.s);
}

static bool is_frozen(const wb_instances *instances, const struct ends *ends, struct wb_error *err)
{
	WB_EACH(instance, *instances) {
		struct wb_liveness liveness = wb_liveness_of(instance);

		if (liveness.status == WB_FROZEN && (strcmp(instance->name, ends->node.s) == 0 ||
						     strcmp(instance->name, WB_LAB) == 0))
			return !wb_fail(err, "the dataplane of %s is frozen: %s",
					wb_instance_title(instance), liveness.why);
	}
	return false;
}

static enum wb_status report(struct wb_call *call, const struct ends *ends, const json_t *session)
{
	const json_t *all = json_object_get(session, "paths");
	json_t *unreachable = json_object_get(session, "unreachable");
	uint32_t only = 0, faults = unreachable != NULL;
	json_t *paths, *path;
	size_t ev;

	if (!all)
		return WB_REFUSE(
			call,
			"no placer here probes from %s to %s; check that `waybill show ports` "
			"lists it, "
			"that 'probe_interval' is not off, and that the two are of one tenant",
			ends->node.s, call->operands.at[1]);
	if (!wb_option_number(call, "ev", 0, (uint32_t)json_array_size(all) - 1, &only))
		return WB_BAD;
	paths = json_array();
	json_array_foreach(all, ev, path) {
		double answered = (double)wb_json_number(path, "answered"),
		       sent = (double)wb_json_number(path, "sent");

		if (wb_option(call, "ev") && ev != only)
			continue;
		json_object_set_new(path, "loss",
				    json_real(answered < sent ? 1 - answered / sent : 0));
		if (ends->config.is_fabric) {
			struct wb_walk walk = wb_clos_walk(&ends->config.fabric.clos, ends->src,
							   ends->dst, (uint32_t)ev);

			json_object_set_new(path, "hops", wb_walk_json(&walk));
		}
		json_array_append(paths, path);
		/* A drained path is known to be out of service, unless it is the one asked about.
		 */
		if (wb_option(call, "ev") ||
		    strcmp(wb_json_text(path, "state"), wb_state_name(WB_DENIED)) != 0)
			faults += answered == 0 || wb_json_number(path, "mtu");
	}
	if (call->json) {
		wb_print_json(json_pack("{sO sO*}", "paths", paths, "unreachable", unreachable));
	} else {
		print_paths(paths);
		print_faults(ends, paths, wb_json_text(session, "unreachable"));
	}
	json_decref(paths);
	return faults ? WB_NO : WB_DONE;
}

static enum wb_status ping(struct wb_call *call)
{
	uint32_t count = DEFAULT_COUNT;
	enum wb_status status = WB_BAD;
	wb_instances instances = {0};
	struct ends ends = {0};
	json_t *sessions = NULL;

	if (wb_option(call, "all") && wb_option(call, "ev"))
		return WB_REFUSE(call, "--ev and --all exclude each other; keep one");
	if (wb_option_number(call, "count", 1, 10000, &count) &&
	    wb_instances_find(&instances, call->err) && find_ends(call, &instances, &ends))
		sessions = wb_run_probe_test(&instances,
					     json_pack("{so ss si}", "node",
						       wb_json_bytes(ends.node.s), "destination",
						       ends.destination.s, "rounds", count),
					     call->err);
	if (sessions && !is_frozen(&instances, &ends, call->err))
		status = report(call, &ends, json_array_get(sessions, 0));
	json_decref(sessions);
	wb_config_free(&ends.config);
	wb_instances_free(&instances);
	return status;
}

const struct wb_verb wb_ping_verb = {
	.name = "ping",
	.usage = "SRC DST",
	.summary = "Measure loss and round-trip time on each path from a running placer",
	.example = "waybill ping h0 h7 --count 100",
	.least = 2,
	.most = 2,
	.options =
		(const struct wb_option[]){
			{"all", NULL, "show every path, as it does by default"},
			{"ev", "N", "show only this path"},
			{"count", "N", "probes on each path (20)"},
			{0},
		},
	.run = ping,
};
