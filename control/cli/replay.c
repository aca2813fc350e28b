#include <unistd.h>

#include "control/replay/report.h"
#include "cut_option.h"
#include "operands.h"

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

static bool add_inputs(struct wb_call *call, const struct wb_config *config,
		       struct wb_replay_request *request)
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
		*WB_APPEND(request->inputs) =
			(struct wb_replay_input){wb_format("%s", path), (uint16_t)port};
	}
	if (piped > 1 || (piped && isatty(STDIN_FILENO)))
		return wb_fail(call->err,
			       "'-' needs a capture on standard input, and can be used once");
	return true;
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
	if (wb_option(call, "placement") && !wb_config_set_placement(config, placement, call->err))
		return false;
	return !wb_option(call, "node") ||
	       wb_config_select(config, wb_option(call, "node"), call->err);
}

static enum wb_status run_replay(struct wb_call *call, struct wb_config *config)
{
	struct wb_replay replay = {.config = config,
				   .config_file = call->operands.at[0],
				   .out = wb_option(call, "out"),
				   .assign = wb_option(call, "assign"),
				   .verbose = wb_option(call, "verbose"),
				   .request.probes = wb_option(call, "probes"),
				   .request.verify_icrc = wb_option(call, "verify-icrc")};
	enum wb_status status = WB_BAD;

	if (take_options(call, config) && add_inputs(call, config, &replay.request) &&
	    wb_option_cuts(call, &config->fabric, false, &replay.request.cuts) &&
	    wb_replay_run(&replay, call->err)) {
		(call->json ? wb_replay_print_json : wb_replay_print)(&replay);
		status = wb_replay_status(&replay, call->err);
	}
	wb_replay_free(&replay);
	return status;
}

const struct wb_verb wb_replay_verb = {
	.name = "replay",
	.usage = "FILE --in [PORT=]CAPTURE --out DIR",
	.summary = "Put a capture through a whole fabric, or through one node",
	.example = "waybill replay conf/two-plane.yaml --in mine.pcap --assign --out out",
	.min_operands = 1,
	.max_operands = 1,
	.options =
		(const struct wb_option[]){
			{"in", "[PORT=]CAPTURE",
			 "pcap or pcapng, or - for standard input; may be repeated",
			 .repeats = true},
			{"out", "DIR",
			 "for delivered.pcap and links.pcapng, or a node's PORT.pcap"},
			{"assign", NULL,
			 "give addresses that the fabric lacks to hosts on different leaves"},
			{"placement", "P", WB_PLACEMENT_LIST "in place of the file's"},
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
