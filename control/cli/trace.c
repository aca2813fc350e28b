#include "control/replay/trace.h"

#include "control/report/report.h"
#include "cut_option.h"
#include "operands.h"

#define DEFAULT_LENGTH 128

static bool parse(struct wb_call *call, const struct wb_config *config,
		  struct wb_trace_options *options)
{
	const struct wb_clos *clos = &config->fabric.clos;

	*options = (struct wb_trace_options){.ipv4 = wb_option(call, "ipv4") ||
						     strchr(call->operands.at[2], '.'),
					     .length = DEFAULT_LENGTH,
					     .ev.present = wb_option(call, "ev"),
					     .all_evs = wb_option(call, "all"),
					     .verbose = wb_option(call, "verbose")};
	if (!wb_find_pair(call, config, &options->src, &options->dst) ||
	    !wb_option_number(call, "size", 64, WB_MAX_MTU, &options->length) ||
	    !wb_option_cuts(call, &config->fabric, false, &options->cuts))
		return false;
	if (options->all_evs && options->ev.present)
		return wb_fail(call->err, "--ev and --all exclude each other; keep one");
	return wb_option_number(
		call, "ev", 0,
		wb_clos_paths(clos, wb_clos_distance(clos, options->src, options->dst)) - 1,
		&options->ev.value);
}

static enum wb_status trace(struct wb_call *call, struct wb_config *config)
{
	struct wb_trace_result result = {0};
	struct wb_trace_options options;
	enum wb_status status = WB_BAD;

	if (parse(call, config, &options) && wb_trace_run(config, &options, &result, call->err)) {
		if (!call->json)
			wb_trace_print(&result);
		else if (options.all_evs)
			wb_report_json(wb_trace_job.result, &result);
		else
			wb_report_json(&wb_trace_schema,
				       &result.traces.at[result.traces.count - 1]);
		status = result.delivered ? WB_DONE : WB_NO;
	}
	wb_schema_free(wb_trace_job.result, &result);
	free(options.cuts.at);
	return status;
}

const struct wb_verb wb_trace_verb = {
	.name = "trace",
	.usage = "FABRIC SRC DST",
	.summary = "Send a packet through the real dataplane, and show each hop",
	.example = "waybill trace conf/two-plane.yaml h0 h7 --ev 3 --cut p1-leaf0:p1-spine1",
	.min_operands = 3,
	.max_operands = 3,
	.options =
		(const struct wb_option[]){
			{"ev", "N",
			 "take this path, not the one that the host's first packet gets"},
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
