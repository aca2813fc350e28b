#include <stdio.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/user_file.h>

#include "control/fabric/assign.h"
#include "control/fabric/describe.h"
#include "control/report/print.h"
#include "control/table/compile.h"
#include "offline.h"
#include "operands.h"
#include "replay_report.h"
#include "staging.h"

#define UNOWNED_LISTED 8

struct replay {
	struct wb_offline offline;
	struct wb_config *config;
	bool assigning, probing;
	struct wb_assigner assigner;
	json_t *unowned; /* the first few addresses, as keys */
};

static struct wb_image *compile(void *context, const char *name, struct wb_error *err)
{
	const struct replay *replay = context;
	const struct wb_fabric *fabric = &replay->config->fabric;
	struct wb_description node;
	struct wb_image *image;
	struct wb_id id;

	if (!replay->config->is_fabric)
		return wb_config_compile(replay->config, name, err);
	if (!wb_clos_find(&fabric->clos, name, &id, err))
		return NULL;
	node = wb_fabric_describe_for(fabric, id, &replay->offline.peers);
	if (!replay->probing)
		node.loops.count = 0;
	image = wb_compile(&node);
	wb_description_free(&node);
	return image;
}

static json_t *find_owner(void *context, const struct wb_prefix *address,
			  const struct wb_prefix *peer)
{
	struct replay *replay = context;
	struct wb_fabric *fabric = &replay->config->fabric;
	uint32_t host;

	if (wb_fabric_owner(fabric, address, &host) ||
	    (replay->assigning && wb_assign(&replay->assigner, fabric, address, peer, &host)))
		return json_pack("{ss si}", "node", wb_id_text(wb_host(host)).s, "host", host);
	if (wb_fabric_can_own(fabric, address) &&
	    json_object_size(replay->unowned) < UNOWNED_LISTED)
		json_object_set_new(replay->unowned, wb_ip_text(address->ip, address->family).s,
				    json_null());
	return json_object();
}

/* For a node, "PORT=CAPTURE". A bare capture will do if only one port can be meant. */
static bool find_port(struct wb_call *call, const struct wb_description *node, const char **input,
		      int *port)
{
	const char *equals = strchr(*input, '=');
	struct wb_text name;

	if (!equals) {
		*port = 0;
		return node->ports.count == 1 ||
		       wb_fail(call->err,
			       "--in needs a port with a node file; write --in %s=%.200s",
			       node->ports.at[0].name, *input);
	}
	snprintf(name.s, sizeof(name.s), "%.*s", (int)(equals - *input), *input);
	*port = wb_description_port(node, name.s);
	*input = equals + 1;
	return *port >= 0 ||
	       wb_fail(call->err, "%s has no port '%s'; name one of its own, such as %s",
		       node->name, name.s, node->ports.at[0].name);
}

static bool add_inputs(struct wb_call *call, const struct wb_config *config, json_t *inputs)
{
	unsigned piped = 0;

	WB_EACH(given, call->options) {
		const char *path = given->value;
		int port = 0;

		if (strcmp(given->name, "in") != 0)
			continue;
		if (!config->is_fabric && !find_port(call, &config->node, &path, &port))
			return false;
		piped += strcmp(path, "-") == 0;
		json_array_append_new(
			inputs, json_pack("{si so}", "port", port, "path", wb_json_bytes(path)));
	}
	if (piped > 1 || (piped && isatty(STDIN_FILENO)))
		return wb_fail(call->err,
			       "'-' needs a capture on standard input, and can be used once");
	return true;
}

static bool output_spares_inputs(struct wb_call *call, const json_t *inputs, const char *name,
				 const char *extension)
{
	static const char advice[] = "give --out another directory";
	char *output = wb_format("%s/%s.%s", wb_option(call, "out"), name, extension);
	bool spares = wb_output_spares(output, call->operands.at[0], advice, call->err);

	for (size_t i = 0; spares && i < json_array_size(inputs) && access(output, F_OK) == 0;
	     i++) {
		char *input = wb_json_to_bytes(json_object_get(json_array_get(inputs, i), "path"));

		spares = wb_output_spares(output, input, advice, call->err);
		free(input);
	}
	free(output);
	return spares;
}

static bool spares_inputs(struct wb_call *call, const struct wb_config *config,
			  const json_t *inputs)
{
	WB_EACH(port, config->node.ports)
		if (!output_spares_inputs(call, inputs, port->name, "pcap"))
			return false;
	return !config->is_fabric || (output_spares_inputs(call, inputs, "delivered", "pcap") &&
				      output_spares_inputs(call, inputs, "links", "pcapng"));
}

static bool take_options(struct wb_call *call, struct wb_config *config)
{
	uint32_t placement = config->fabric.placement;

	if (!wb_option(call, "in") || !wb_option(call, "out"))
		return wb_fail(call->err, "--in and --out are needed; write: waybill replay %s",
			       call->verb->usage);
	if (!wb_option_choice(call, "placement", wb_placement_names, &placement) ||
	    ((wb_option(call, "assign") || wb_option(call, "probes") || wb_option(call, "cut")) &&
	     !wb_need_fabric(call, config)))
		return false;
	config->fabric.placement = placement;
	if (wb_option(call, "placement"))
		WB_EACH(set, config->node.sets)
			set->placement = placement;
	return !wb_option(call, "node") ||
	       wb_config_select(config, wb_option(call, "node"), call->err);
}

static void add_addresses(json_t *result, const struct replay *replay)
{
	json_t *assigned = json_object(), *unowned = json_array(), *value;
	const char *address;

	WB_EACH(entry, replay->assigner.assigned)
		json_object_set_new(assigned,
				    wb_ip_text(entry->address.ip, entry->address.family).s,
				    json_string(wb_id_text(wb_host(entry->host)).s));
	json_object_foreach(replay->unowned, address, value)
		json_array_append_new(unowned, json_string(address));
	json_object_set_new(result, "assigned", assigned);
	json_object_set_new(result, "unowned", unowned);
}

static json_t *run_staged(struct wb_call *call, struct replay *replay, json_t *request)
{
	struct wb_staging staging;
	json_t *result = NULL;

	/* In this order, since a path may lead somewhere only once its directories are made. */
	if (wb_staging_open(&staging, wb_option(call, "out"), call->err) &&
	    spares_inputs(call, replay->config, json_object_get(request, "inputs"))) {
		json_object_set_new(request, "out", wb_json_bytes(staging.directory));
		result = wb_offline_run(&replay->offline, call, json_incref(request));
	}
	if (result && !wb_staging_commit(&staging, call->err)) {
		json_decref(result);
		result = NULL;
	}
	wb_staging_close(&staging);
	return result;
}

static enum wb_status run_replay(struct wb_call *call, struct wb_config *config)
{
	struct replay replay = {{compile, find_owner, &replay},
				config,
				wb_option(call, "assign") != NULL,
				wb_option(call, "probes") != NULL};
	json_t *request, *result = NULL;
	enum wb_status status = WB_BAD;

	if (!take_options(call, config))
		return WB_BAD;
	replay.unowned = json_object();
	request = json_pack("{ss ss sb s[]}", "job",
			    config->is_fabric ? "replay fabric" : "replay node", "node",
			    config->node.name, "verify_icrc",
			    wb_option(call, "verify-icrc") != NULL, "inputs");
	json_object_update_new(request, json_pack("{sb s{}}", "probes", replay.probing, "cuts"));
	if (add_inputs(call, config, json_object_get(request, "inputs")) &&
	    wb_option_cuts(call, &config->fabric.clos, json_object_get(request, "cuts")))
		result = run_staged(call, &replay, request);
	if (result && config->is_fabric)
		add_addresses(result, &replay);
	if (result)
		status = wb_replay_report(call, config, result);
	json_decref(result);
	json_decref(request);
	json_decref(replay.unowned);
	free(replay.assigner.assigned.at);
	return status;
}

const struct wb_verb wb_replay_verb = {
	.name = "replay",
	.usage = "FILE --in [PORT=]CAPTURE --out DIR",
	.summary = "Put a capture through a whole fabric, or through one node",
	.example = "waybill replay conf/two-plane.yaml --in mine.pcap --assign --out out",
	.least = 1,
	.most = 1,
	.options =
		(const struct wb_option[]){
			{"in", "[PORT=]CAPTURE",
			 "pcap or pcapng, or - for standard input; may be repeated",
			 .repeats = true},
			{"out", "DIR",
			 "for delivered.pcap and links.pcapng, or a node's PORT.pcap"},
			{"assign", NULL,
			 "give addresses that the fabric lacks to hosts on different leaves"},
			{"placement", "P",
			 "override the file's: qp, entropy, hash, spray or flowlet"},
			{"cut", "A:B", "take this link down; may be repeated", .repeats = true},
			{"probes", NULL,
			 "let placers probe their paths, and move flows off dead ones"},
			{"node", "NAME", "replay through this one node of a fabric"},
			{"verify-icrc", NULL, "count each flow's corrupt RoCE packets"},
			WB_VERBOSE_OPTION,
			{0},
		},
	.with_config = run_replay,
};
