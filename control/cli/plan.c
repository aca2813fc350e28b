#include <stdio.h>

#include <waybill/user_file.h>

#include "control/plan/report.h"
#include "job_options.h"
#include "operands.h"

static bool plan_job(struct wb_call *call, const struct wb_fabric *fabric,
		     const struct wb_fabric_source *source, struct wb_training_job *job)
{
	const char *out = wb_option(call, "out");
	struct wb_pins_outcome outcome = {0};
	struct wb_plan_loads loads;
	uint32_t seed;

	if (!wb_output_is_not_input(out, wb_option(call, "pairs"), "give --out another file",
				    call->err) ||
	    !wb_option_job(call, fabric, job, &seed))
		return false;
	wb_plan(fabric, job, seed);
	if (out && !wb_pins_write(out, source, fabric, job, &outcome, call->err))
		return false;
	wb_pins_print_warnings(&outcome, call->operands.at[0], out);
	loads = wb_plan_loads(fabric, job, seed);
	(call->json ? wb_plan_print_json : wb_plan_print)(fabric, job, &loads);
	if (out && !call->json)
		printf("Its pins are in %s; `waybill apply %s` loads them.\n", out, out);
	if (!wb_placement_is(fabric->placement, WB_STICKY))
		fprintf(stderr,
			"waybill: warning: pins apply only with 'placement: qp', and this fabric "
			"has '%s'; change that to use the plan\n",
			wb_placement_names[fabric->placement]);
	return true;
}

static enum wb_status plan(struct wb_call *call)
{
	struct wb_training_job job = {0};
	struct wb_fabric_source source;
	struct wb_config config;
	bool done = false;

	if (wb_fabric_source_read(call->operands.at[0], &source, call->err) &&
	    wb_config_without_pins(&source, &config, call->err)) {
		done = wb_need_fabric(call, &config) &&
		       plan_job(call, &config.fabric, &source, &job);
		wb_config_free(&config);
	}
	free(job.flows.at);
	wb_fabric_source_free(&source);
	return done ? WB_DONE : WB_BAD;
}

static const struct wb_option options[] = {
	WB_JOB_OPTIONS,
	{"out", "FILE", "write the fabric with the plan as its pins, for `waybill apply`"},
	{0},
};

const struct wb_verb wb_plan_verb = {
	.name = "plan",
	.usage = "FABRIC --collective KIND | --pairs FILE",
	.summary = "Choose paths for a job's flows, so that the busiest link has the fewest",
	.example = "waybill plan conf/two-plane.yaml --collective all-to-all --out pinned.yaml",
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.run = plan,
};
