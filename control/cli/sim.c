#include <waybill/size.h>
#include <waybill/user_file.h>

#include "control/sim/page.h"
#include "control/sim/report.h"
#include "job_options.h"
#include "operands.h"
#include "sim_options.h"

static bool parse(struct wb_call *call, struct wb_experiment *experiment, wb_strategy *strategy)
{
	const char *size = wb_option(call, "size");
	const char *const inputs[] = {call->operands.at[0], wb_option(call, "pairs")};

	for (size_t i = 0; i < WB_COUNT(inputs); i++)
		if (!wb_output_is_not_input(wb_option(call, "report"), inputs[i],
					    "give --report another file", call->err))
			return false;
	if (!size || !wb_size_parse(size, &experiment->size) || !experiment->size ||
	    experiment->size > WB_SIM_MAX_SIZE)
		return wb_fail(
			call->err,
			"give --size the payload of each flow, from 1 byte to 8GiB, as in 4MiB");
	if (!wb_option_job(call, experiment->fabric, &experiment->job, &experiment->seed) ||
	    !wb_option_conditions(call, experiment))
		return false;
	if (wb_option(call, "compare") && wb_option(call, "placement"))
		return wb_fail(call->err,
			       "--compare runs every placement; drop it, or --placement");
	*strategy = wb_strategy_of(experiment->fabric->placement);
	return wb_option_choice(call, "placement", wb_strategy_names, strategy);
}

static enum wb_status present(struct wb_call *call, const struct wb_experiment *experiment)
{
	const char *page = wb_option(call, "report");
	enum wb_status status = WB_DONE;

	WB_EACH(run, experiment->runs)
		if (run->unfinished)
			status = WB_NO;
	if (page && !wb_sim_write_page(page, experiment, call->err))
		status = WB_BAD;
	(call->json ? wb_sim_print_json : wb_sim_print)(experiment);
	return status;
}

static enum wb_status sim(struct wb_call *call, struct wb_config *config)
{
	struct wb_experiment experiment = {&config->fabric, .verbose = wb_option(call, "verbose")};
	enum wb_status status = WB_BAD;
	wb_strategy strategy = 0;

	if (wb_need_fabric(call, config) && parse(call, &experiment, &strategy) &&
	    (wb_option(call, "compare") ? wb_experiment_compare(&experiment, call->err)
					: wb_experiment_run(&experiment, strategy, call->err)))
		status = present(call, &experiment);
	wb_experiment_free(&experiment);
	return status;
}

const struct wb_verb wb_sim_verb = {
	.name = "sim",
	.usage = "FABRIC --collective KIND --size BYTES [--placement KIND | --compare]",
	.summary = "Run a training job in virtual time, through the real core and queues",
	.example = "waybill sim conf/64-hosts.yaml --collective permutation --size 4MiB --compare",
	.min_operands = 1,
	.max_operands = 1,
	.options =
		(const struct wb_option[]){
			WB_JOB_OPTIONS,
			{"size", "BYTES", "the payload of each flow, as in 4MiB"},
			{"placement", "KIND", WB_PLACEMENT_LIST "plan or adaptive (the file's)"},
			{"compare", NULL,
			 "run each of them, except where the NIC chooses the path"},
			{"cut", "LINK[@TIME]", "take a link down, as in p0-leaf0:p0-spine1@100us",
			 true},
			{"lossy", "LINK=SHARE",
			 "have a link lose frames, as in p0-leaf0:p0-spine1=1%", true},
			{"slow", "LINK=SPEED", "lower a link's speed, as in p0-leaf0:p0-spine1=25G",
			 true},
			{"delay", "[LINK=]TIME", "of each link (1us), or a longer one for one link",
			 true},
			{"stagger", "TIME", "start each host at a random time within this"},
			{"timeout", "TIME", "after which a NIC sends again (4ms at 100G)"},
			{"qp-hosts", "SHARE",
			 "have this share of the hosts use qp, alongside the rest"},
			{"cold", NULL,
			 "with ordered, include the round trip that opens a sequence"},
			{"report", "FILE",
			 "write a web page of the links' loads and the flows' times"},
			WB_VERBOSE_OPTION,
			{0},
		},
	.with_config = sim,
};
