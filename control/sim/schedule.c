#include "schedule.h"

#include <math.h>

#include <waybill/wire.h>

#define TREE_CHUNK (128u << 10)

/* A ring all-reduce has n - 1 steps that reduce, and as many that gather. A tree is a pipeline. */
struct wb_schedule wb_schedule_for(const struct wb_fabric *fabric,
				   const struct wb_training_job *job, uint64_t size, uint64_t delay)
{
	uint64_t steps = job->collective == WB_RING   ? 2 * (job->ranks - 1)
			 : job->collective == WB_TREE ? (size + TREE_CHUNK - 1) / TREE_CHUNK
						      : 1;

	return (struct wb_schedule){(size + steps - 1) / steps, (uint32_t)steps,
				    job->collective == WB_RING, wb_fabric_roce_mtu(fabric), delay};
}

struct timing {
	const struct wb_training_job *job;
	const struct wb_schedule *schedule;
	double step;                   /* to send one */
	double crossing[WB_DISTANCES]; /* from then until all of it has arrived */
	struct progress {
		uint32_t steps; /* that have been worked out */
		double sent, received, received_before;
		enum wb_distance distance;
	} * flows;
};

/* Each switch stores a whole packet. A short last one may overtake on another path. */
static void time_a_step(struct timing *timing, uint64_t speed)
{
	const struct wb_schedule *schedule = timing->schedule;
	uint64_t full_packets = (schedule->chunk - 1) / schedule->mtu;
	double full = 1e9 * (double)wb_roce_wire_bits(schedule->mtu) / (double)speed;
	double last = 1e9 *
		      (double)wb_roce_wire_bits(schedule->chunk - full_packets * schedule->mtu) /
		      (double)speed;

	timing->step = (double)full_packets * full + last;
	for (enum wb_distance distance = 0; distance < WB_DISTANCES; distance++) {
		double switches = 1 + 2 * distance;

		timing->crossing[distance] =
			(switches + 1) * (double)schedule->delay +
			fmax(switches * last, full_packets ? switches * full - last : 0);
	}
}

/* When a flow has delivered `steps` steps. That is at most one more or one fewer than is known. */
static double delivery(struct timing *timing, uint32_t index, uint32_t steps)
{
	struct progress *flow = &timing->flows[index];
	const uint32_t *after = timing->job->flows.at[index].after;

	if (flow->steps < steps) {
		for (size_t i = 0; i < 2; i++)
			if (after[i] != WB_NO_FLOW)
				flow->sent =
					fmax(flow->sent, delivery(timing, after[i],
								  steps - timing->schedule->lag));
		flow->sent += timing->step;
		flow->received_before = flow->received;
		flow->received = flow->sent + timing->crossing[flow->distance];
		flow->steps = steps;
	}
	return flow->steps == steps ? flow->received : flow->received_before;
}

/* The most flows that one host, leaf or pod sends or receives, for each of its links. */
static double busiest(const struct timing *timing, const struct wb_clos *clos,
		      enum wb_distance level)
{
	uint32_t(*counts)[2] = wb_alloc(wb_clos_count(clos, WB_HOST), sizeof(*counts)), most = 0;

	for (size_t i = 0; i < timing->job->flows.count; i++) {
		const struct wb_job_flow *flow = &timing->job->flows.at[i];

		for (int end = 0; timing->flows[i].distance >= level && end < 2; end++) {
			uint32_t count = ++counts[wb_group_of(clos, end ? flow->dst : flow->src,
							      level)][end];

			most = WB_MAX(most, count);
		}
	}
	free(counts);
	return most ? (double)most / wb_clos_paths(clos, level) : 0;
}

double wb_ideal_time(const struct wb_fabric *fabric, const struct wb_training_job *job,
		     const struct wb_schedule *schedule)
{
	struct timing timing = {job, schedule,
				.flows = wb_alloc(job->flows.count, sizeof(*timing.flows))};
	double ideal = 0;

	time_a_step(&timing, fabric->speed);
	for (size_t i = 0; i < job->flows.count; i++)
		timing.flows[i].distance =
			wb_clos_distance(&fabric->clos, job->flows.at[i].src, job->flows.at[i].dst);
	for (uint32_t steps = 1; steps <= schedule->steps; steps++)
		for (uint32_t i = 0; i < job->flows.count; i++)
			ideal = fmax(ideal, delivery(&timing, i, steps));
	for (enum wb_distance level = 0; level < WB_DISTANCES; level++) {
		double flows = busiest(&timing, &fabric->clos, level);

		if (flows > 0)
			ideal = fmax(ideal, flows * schedule->steps * timing.step +
						    2 * (level + 1) * (double)schedule->delay);
	}
	free(timing.flows);
	return ideal;
}
