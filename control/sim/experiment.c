#include "experiment.h"

#include <math.h>

#include "control/fabric/names.h"
#include "control/offline/runner.h"
#include "control/plan/plan.h"

int wb_compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double microseconds(double nanoseconds)
{
	return round(nanoseconds) / 1000;
}

/* `times` has one for each of the job's flows. They and `ideal` are in nanoseconds. */
static void add_times(const struct wb_experiment *experiment, const uint64_t *times, double ideal,
		      struct wb_sim_run *run)
{
	const struct wb_fabric *fabric = experiment->fabric;
	const struct wb_training_job *job = &experiment->job;
	size_t count = job->flows.count, finished = 0;
	double *sorted = wb_alloc(count, sizeof(*sorted));

	for (size_t i = 0; i < count; i++) {
		double time = (double)times[i];

		*WB_APPEND(run->flows) = (struct wb_flow_time){
			wb_name_of_host(fabric, job->flows.at[i].src),
			wb_name_of_host(fabric, job->flows.at[i].dst),
			{microseconds(time), time > 0},
			wb_scenario_uses_qp(&experiment->options, job->flows.at[i].src)};
		if (time > 0) {
			sorted[finished++] = time;
			run->mean_efficiency += fmin(ideal / time, 1) / (double)count;
		}
	}
	qsort(sorted, finished, sizeof(*sorted), wb_compare_doubles);
	run->ideal_us = microseconds(ideal);
	run->unfinished = count - finished;
	run->flow_us.present = finished > 0;
	if (finished)
		run->flow_us.value = (struct wb_time_spread){
			microseconds(sorted[0]), microseconds(sorted[finished / 2]),
			microseconds(sorted[finished * 99 / 100]),
			microseconds(sorted[finished - 1])};
	run->completion_us.present = finished == count;
	if (finished == count) {
		run->completion_us.value = run->flow_us.value.max;
		run->efficiency = ideal / sorted[count - 1];
	}
	free(sorted);
}

bool wb_experiment_run(struct wb_experiment *experiment, wb_strategy strategy, struct wb_error *err)
{
	const struct wb_fabric *fabric = experiment->fabric;
	struct wb_training_job *job = &experiment->job;
	struct wb_scenario scenario;
	struct wb_runner runner = {wb_scenario_compile, NULL, &scenario,
				   wb_strategy_names[strategy], experiment->verbose};
	struct wb_sim_request request = {
		.schedule = wb_schedule_for(fabric, job, experiment->size, experiment->delay),
		.seed = experiment->seed};
	struct wb_sim_result result = {0};
	bool done;

	if (strategy == WB_STRATEGY_PLAN)
		wb_plan(fabric, job, experiment->seed);
	wb_scenario_open(&scenario, fabric, job, strategy, &experiment->options);
	done = wb_placement_fits_mtu(scenario.fabric.placement, fabric->mtu, err) &&
	       wb_scenario_fill_request(&scenario, &request, err) &&
	       wb_runner_run(&runner, &wb_sim_job, &request, &result, err);
	if (done) {
		struct wb_sim_run *run = WB_APPEND(experiment->runs);

		*run = (struct wb_sim_run){wb_strategy_names[strategy], .counts = result.counts};
		result.counts = (struct wb_sim_counts){0};
		add_times(experiment, result.times.at,
			  wb_ideal_time(fabric, job, &request.schedule), run);
	}
	wb_schema_free(wb_sim_job.result, &result);
	free(request.hosts.at);
	free(request.flows.at);
	wb_scenario_close(&scenario);
	return done;
}

bool wb_experiment_compare(struct wb_experiment *experiment, struct wb_error *err)
{
	/* The simulated NICs do not choose paths for themselves. */
	for (wb_strategy strategy = 0; wb_strategy_names[strategy]; strategy++)
		if (!wb_placement_is(wb_placement_of(strategy), WB_NIC_CHOOSES) &&
		    !wb_experiment_run(experiment, strategy, err))
			return false;
	return true;
}

void wb_experiment_free(struct wb_experiment *experiment)
{
	WB_EACH(run, experiment->runs) {
		free(run->flows.at);
		wb_schema_free(&wb_sim_counts_schema, &run->counts);
	}
	free(experiment->runs.at);
	free(experiment->options.conditions.cuts.at);
	free(experiment->options.conditions.links.at);
	free(experiment->job.flows.at);
}
