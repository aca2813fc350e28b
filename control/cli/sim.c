#include <math.h>
#include <unistd.h>

#include <waybill/channel.h>
#include <waybill/clock.h>
#include <waybill/size.h>
#include <waybill/user_file.h>

#include "control/plan/plan.h"
#include "control/report/print.h"
#include "control/sim/scenario.h"
#include "job_options.h"
#include "offline.h"
#include "operands.h"
#include "sim_report.h"

#define LATEST_CUT (3600 * WB_SECOND)

struct experiment {
	struct wb_call *call;
	const struct wb_fabric *fabric;
	struct wb_training_job job;
	struct wb_schedule schedule;
	uint64_t size;
	uint32_t seed;
	double ideal;
	json_t *cuts;
};

/* "A:B" from the start, or "A:B@100us". */
static bool read_cut(struct experiment *experiment, const char *text)
{
	struct wb_error *err = experiment->call->err;
	const char *at = strchr(text, '@');
	char *link = wb_format("%.*s", (int)strcspn(text, "@"), text);
	struct wb_id ends[2];
	uint64_t time = 0;
	bool read =
		wb_clos_find_link(&experiment->fabric->clos, link, ends, err) &&
		(!at ||
		 (wb_time_parse(at + 1, &time) && time <= LATEST_CUT &&
		  (strchr(at, 's') || !time)) ||
		 wb_fail(err, "'%.64s' is not a time; write it like %.64s@100us", at + 1, link));

	if (read)
		json_array_append_new(experiment->cuts,
				      json_pack("{s[ss] sI}", "ends", wb_id_text(ends[0]).s,
						wb_id_text(ends[1]).s, "time", (json_int_t)time));
	free(link);
	return read;
}

static bool prepare(struct experiment *experiment)
{
	struct wb_call *call = experiment->call;
	const char *size = wb_option(call, "size");
	const char *const inputs[] = {call->operands.at[0], wb_option(call, "pairs")};
	uint64_t delay = WB_MICROSECOND;

	for (size_t i = 0; i < WB_COUNT(inputs); i++)
		if (!wb_output_spares(wb_option(call, "report"), inputs[i],
				      "give --report another file", call->err))
			return false;
	if (!size || !wb_size_parse(size, &experiment->size) || !experiment->size ||
	    experiment->size > WB_SIM_MAX_SIZE)
		return wb_fail(
			call->err,
			"give --size the payload of each flow, from 1 byte to 8GiB, as in 4MiB");
	if (!wb_option_duration(call, "delay", 1, &delay) ||
	    !wb_option_job(call, experiment->fabric, &experiment->job, &experiment->seed))
		return false;
	WB_EACH(given, call->options)
		if (strcmp(given->name, "cut") == 0 && !read_cut(experiment, given->value))
			return false;
	experiment->schedule =
		wb_schedule_for(experiment->fabric, &experiment->job, experiment->size, delay);
	return true;
}

static double microseconds(double nanoseconds)
{
	return round(nanoseconds) / 1000;
}

static int in_order(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Turns the dataplane's list of times into flows, and into their spread if all have finished. */
static void add_times(const struct experiment *experiment, json_t *run)
{
	size_t count = experiment->job.flows.count, finished = 0;
	double *times = wb_alloc(count, sizeof(*times)), pace = 0;
	json_t *flows = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct wb_job_flow *flow = &experiment->job.flows.at[i];
		double time = json_number_value(json_array_get(json_object_get(run, "times"), i));

		json_array_append_new(
			flows, json_pack("{ss ss so}", "src", wb_id_text(wb_host(flow->src)).s,
					 "dst", wb_id_text(wb_host(flow->dst)).s, "time_us",
					 time > 0 ? json_real(microseconds(time)) : json_null()));
		times[finished] = time;
		finished += time > 0;
		pace += time > 0 ? fmin(experiment->ideal / time, 1) / (double)count : 0;
	}
	qsort(times, finished, sizeof(*times), in_order);
	json_object_del(run, "times");
	json_object_update_new(
		run, json_pack("{so sf sf sf sI so}", "completion_us",
			       finished == count ? json_real(microseconds(times[count - 1]))
						 : json_null(),
			       "ideal_us", microseconds(experiment->ideal), "efficiency",
			       finished == count ? experiment->ideal / times[count - 1] : 0,
			       "mean_efficiency", pace, "unfinished",
			       (json_int_t)(count - finished), "flows", flows));
	if (finished)
		json_object_set_new(run, "flow_us",
				    json_pack("{sf sf sf sf}", "min", microseconds(times[0]),
					      "median", microseconds(times[finished / 2]), "p99",
					      microseconds(times[finished * 99 / 100]), "max",
					      microseconds(times[finished - 1])));
	free(times);
}

static json_t *simulate(struct experiment *experiment, enum wb_strategy strategy)
{
	struct wb_scenario scenario;
	struct wb_offline offline = {wb_scenario_compile, .context = &scenario,
				     .title = wb_strategy_names[strategy]};
	json_t *request, *run = NULL;

	if (strategy == WB_BY_PLAN)
		wb_plan(experiment->fabric, &experiment->job, experiment->seed);
	wb_scenario_open(&scenario, experiment->fabric, &experiment->job, strategy);
	request = wb_scenario_request(&scenario, &experiment->schedule, experiment->seed,
				      experiment->call->err);
	if (request) {
		json_object_set(request, "cuts", experiment->cuts);
		experiment->ideal =
			wb_ideal_time(experiment->fabric, &experiment->job, &experiment->schedule);
		run = wb_offline_run(&offline, experiment->call, request);
	}
	if (run) {
		json_object_set_new(run, "placement", json_string(wb_strategy_names[strategy]));
		add_times(experiment, run);
	}
	wb_scenario_close(&scenario);
	return run;
}

/* NULL if one of them could not be made. */
static json_t *make_runs(struct experiment *experiment)
{
	struct wb_call *call = experiment->call;
	uint32_t first = 0, last = WB_COMPARED - 1;
	json_t *runs = json_array();

	while (strcmp(wb_strategy_names[first],
		      wb_placement_names[experiment->fabric->placement]) != 0)
		first++;
	if (wb_option(call, "compare") && wb_option(call, "placement"))
		wb_fail(call->err, "--compare runs every placement; drop it, or --placement");
	else if (wb_option_choice(call, "placement", wb_strategy_names, &first)) {
		last = wb_option(call, "compare") ? last : first;
		first = wb_option(call, "compare") ? 0 : first;
		while (first <= last &&
		       json_array_append_new(runs, simulate(experiment, first)) == 0)
			first++;
		if (first > last)
			return runs;
	}
	json_decref(runs);
	return NULL;
}

static enum wb_status present(const struct experiment *experiment, json_t *runs)
{
	struct wb_call *call = experiment->call;
	const struct wb_training_job *job = &experiment->job;
	json_t *result = json_pack(
		"{ss ss si sI sI sI sO sO}", "fabric", experiment->fabric->name, "collective",
		job->collective == WB_PAIRS ? "pairs" : wb_collective_names[job->collective],
		"ranks", job->ranks, "flow_count", (json_int_t)job->flows.count, "size",
		(json_int_t)experiment->size, "seed", (json_int_t)experiment->seed, "cuts",
		experiment->cuts, "runs", runs);
	enum wb_status status = WB_DONE;

	for (size_t i = 0; i < json_array_size(runs); i++)
		if (wb_json_number(json_array_get(runs, i), "unfinished"))
			status = WB_NO;
	if (wb_option(call, "report") &&
	    !wb_sim_write_page(wb_option(call, "report"), experiment->fabric, result, call->err))
		status = WB_BAD;
	if (!call->json)
		wb_sim_print(result);
	/* A single run's keys stand at the top. */
	if (!wb_option(call, "compare") && json_object_update(result, json_array_get(runs, 0)) == 0)
		json_object_del(result, "runs");
	if (call->json)
		wb_print_json(json_incref(result));
	json_decref(result);
	return status;
}

static enum wb_status sim(struct wb_call *call, struct wb_config *config)
{
	struct experiment experiment = {call, &config->fabric, .cuts = json_array()};
	json_t *runs = wb_need_fabric(call, config) && prepare(&experiment) ? make_runs(&experiment)
									    : NULL;
	enum wb_status status = runs ? present(&experiment, runs) : WB_BAD;

	json_decref(runs);
	json_decref(experiment.cuts);
	free(experiment.job.flows.at);
	return status;
}

const struct wb_verb wb_sim_verb = {
	.name = "sim",
	.usage = "FABRIC --collective KIND --size BYTES [--placement KIND | --compare]",
	.summary = "Run a training job in virtual time, through the real core and queues",
	.example = "waybill sim conf/64-hosts.yaml --collective permutation --size 4MiB --compare",
	.least = 1,
	.most = 1,
	.options =
		(const struct wb_option[]){
			WB_JOB_OPTIONS,
			{"size", "BYTES", "the payload of each flow, as in 4MiB"},
			{"placement", "KIND",
			 "plan, qp, hash, spray, flowlet or adaptive (the file's)"},
			{"compare", NULL, "run all six"},
			{"cut", "LINK[@TIME]", "take a link down, as in p0-leaf0:p0-spine1@100us",
			 true},
			{"delay", "TIME", "of each link (1us)"},
			{"report", "FILE",
			 "write a web page of the links' loads and the flows' times"},
			WB_VERBOSE_OPTION,
			{0},
		},
	.with_config = sim,
};
