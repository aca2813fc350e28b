/* Times the cases in turn, round after round, so that the machine's moods fall on all alike. */
#include <rte_cycles.h>

#include <waybill/memory.h>

#include "companion.h"
#include "dataplane/fast/variants.h"
#include "dataplane/path/flows.h"

struct bench_case {
	struct wb_workload workload;
	struct wb_companion companion;
};

static int by_value(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* Cycles a packet, of both workers together if there are two. Each queue pair is warmed first. */
static double time_round(struct bench_case *timed, struct wb_burst *burst)
{
	struct wb_workload *w = &timed->workload;
	uint64_t cycles = 0, packets = 0;

	for (uint64_t warmed = 0; warmed < w->pairs; warmed += w->count) {
		wb_workload_restore(w);
		wb_workload_pass(w, burst);
	}
	wb_companion_start(&timed->companion);
	for (; packets < w->round; packets += w->count) {
		wb_workload_restore(w);
		cycles += wb_workload_pass(w, burst);
	}
	return 1 / ((double)packets / (double)cycles + wb_companion_stop(&timed->companion));
}

static json_t *summarize(const struct wb_workload *w, double *samples, size_t rounds)
{
	double median;

	qsort(samples, rounds, sizeof(*samples), by_value);
	median = samples[rounds / 2];
	return json_pack("{ss sI sf sf sf sf}", "name", w->name, "packets",
			 (json_int_t)w->forwarded + WB_BURST, "cycles_per_packet", median, "mpps",
			 (double)rte_get_tsc_hz() / median / 1e6, "cycles_low",
			 samples[rounds / 10], "cycles_high", samples[rounds - 1 - rounds / 10]);
}

static json_t *measure(struct wb_job *job, struct bench_case *all, size_t count)
{
	size_t rounds = (size_t)wb_json_number(job->request, "rounds");
	double *samples = wb_alloc(count * rounds, sizeof(*samples));
	json_t *cases = json_array();

	for (size_t round = 0; round < rounds; round++)
		for (size_t i = 0; i < count; i++)
			samples[i * rounds + round] = time_round(&all[i], job->worker->burst);
	for (size_t i = 0; i < count && !job->failed; i++) {
		job->failed = !wb_workload_verify(&all[i].workload, job->worker->burst, job->err);
		json_array_append_new(cases,
				      summarize(&all[i].workload, &samples[i * rounds], rounds));
	}
	free(samples);
	return cases;
}

static const struct wb_variant *find_variant(const char *name, struct wb_error *err)
{
	for (const struct wb_variant *variant = wb_variants(); variant->name; variant++)
		if (!name[0] || strcmp(variant->name, name) == 0)
			return variant;
	wb_fail(err, "this processor has no variant '%.32s'; try %s or portable", name,
		wb_variants()->name);
	return NULL;
}

json_t *wb_bench(struct wb_job *job)
{
	const struct wb_variant *variant =
		find_variant(wb_json_text(job->request, "variant"), job->err);
	const json_t *requests = json_object_get(job->request, "cases");
	struct bench_case *all = wb_alloc(json_array_size(requests), sizeof(*all));
	json_t *cases = NULL;
	size_t count = 0;

	for (job->failed = !variant; !job->failed && count < json_array_size(requests); count++) {
		const json_t *request = json_array_get(requests, count);

		job->failed = !wb_workload_open(&all[count].workload, job, request, variant) ||
			      !wb_companion_open(&all[count].companion, &all[count].workload, job,
						 request, variant);
	}
	if (!job->failed)
		cases = measure(job, all, count);
	while (count-- > 0) {
		wb_companion_close(&all[count].companion);
		wb_workload_close(&all[count].workload);
	}
	free(all);
	if (!job->failed)
		return json_pack("{so ss sI}", "cases", cases, "variant", variant->name, "tsc_hz",
				 (json_int_t)rte_get_tsc_hz());
	json_decref(cases);
	return NULL;
}
