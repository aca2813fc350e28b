#include <signal.h>

#include "launch.h"

static enum wb_status run(struct wb_call *call)
{
	static const char *const placers[] = {"dpdk", "tc", NULL};
	char node[WB_NAME_SIZE];
	struct wb_launch launch;
	uint32_t placer;

	/* A node outlives the terminal that started it. */
	signal(SIGHUP, SIG_IGN);
	if (wb_option_launch(call, &launch) &&
	    wb_source_node(&launch.source, wb_option(call, "node"), node, call->err) &&
	    wb_option_choice(call, "placer", placers, &placer))
		wb_launch_node(&launch, node, call->err);
	wb_source_free(&launch.source);
	return WB_BAD;
}

const struct wb_verb wb_run_verb = {
	.name = "run",
	.usage = "FILE [--node NAME] [-- EAL FLAGS]",
	.summary = "Run a switch or a placer on real ports, in the foreground",
	.example = "waybill run fabric.yaml --node p0-leaf0 --workers 2",
	.max_operands = 1,
	.keeps_rest = true,
	.options =
		(const struct wb_option[]){
			{"node", "NAME",
			 "which node of a fabric; without FILE, restart it on its last table"},
			{"placer", "KIND",
			 "dpdk, or tc to place this machine's own traffic in its kernel"},
			WB_LAUNCH_OPTIONS,
			{0},
		},
	.run = run,
};
