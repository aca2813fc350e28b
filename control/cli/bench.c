#include <stdio.h>

#include <waybill/channel.h>

#include "bench_cases.h"
#include "control/config/suggest.h"
#include "control/report/print.h"
#include "offline.h"

static bool add_case(struct wb_call *call, const char *name, json_t *cases)
{
	struct wb_suggestion suggestion = {.word = name};

	for (const struct wb_bench_case *bench = wb_bench_cases; bench->name; bench++) {
		if (strcmp(bench->name, name) == 0)
			return json_array_append_new(cases, wb_bench_request(bench)) == 0;
		wb_suggestion_add(&suggestion, bench->name);
	}
	return wb_fail(call->err, "unknown case '%.64s'; %s", name,
		       wb_suggestion_text(&suggestion));
}

static double real(const json_t *object, const char *key)
{
	return json_real_value(json_object_get(object, key));
}

static void print_cases(const json_t *result)
{
	const json_t *cases = json_object_get(result, "cases");
	struct wb_grid grid = {.align = "lrrrr"};
	double floor = 0;
	json_t *bench;
	size_t i;

	json_array_foreach(cases, i, bench)
		if (strcmp(wb_json_text(bench, "name"), "floor") == 0)
			floor = real(bench, "cycles_per_packet");
	wb_grid_row(&grid, "CASE\tCYCLES/PACKET\t10%% TO 90%%\tMPPS\t%s",
		    floor > 0 ? "TIMES FLOOR" : "");
	json_array_foreach(cases, i, bench) {
		struct wb_text ratio = {""};

		if (floor > 0)
			snprintf(ratio.s, sizeof(ratio.s), "%.2f",
				 real(bench, "cycles_per_packet") / floor);
		wb_grid_row(&grid, "%s\t%.1f\t%.1f to %.1f\t%.1f\t%s", wb_json_text(bench, "name"),
			    real(bench, "cycles_per_packet"), real(bench, "cycles_low"),
			    real(bench, "cycles_high"), real(bench, "mpps"), ratio.s);
	}
	wb_grid_print(&grid);
	printf("\nMedians of interleaved rounds on one core, with no I/O; variant %s, TSC at %.2f "
	       "GHz.\n",
	       wb_json_text(result, "variant"), (double)wb_json_number(result, "tsc_hz") / 1e9);
}

static enum wb_status run_bench(struct wb_call *call)
{
	struct wb_offline offline = {wb_bench_compile};
	const char *variant = wb_option(call, "variant");
	json_t *cases = json_array(), *result = NULL;
	uint32_t rounds = 51;
	bool sound = wb_option_number(call, "rounds", 1, 100000, &rounds);

	WB_EACH(name, call->operands)
		sound = sound && add_case(call, *name, cases);
	for (const struct wb_bench_case *bench = wb_bench_cases;
	     !call->operands.count && bench->name; bench++)
		if (bench->by_default || wb_option(call, "all"))
			add_case(call, bench->name, cases);
	if (sound)
		result = wb_offline_run(&offline, call,
					json_pack("{ss si sO si so}", "job", "bench", "workers", 1,
						  "cases", cases, "rounds", rounds, "variant",
						  wb_json_bytes(variant ? variant : "")));
	json_decref(cases);
	if (!result)
		return WB_BAD;
	if (call->json)
		wb_print_json(json_incref(result));
	else
		print_cases(result);
	json_decref(result);
	return WB_DONE;
}

const struct wb_verb wb_bench_verb = {
	.name = "bench",
	.usage = "[CASE]...",
	.summary = "Time the forwarding core: floor, un, ua, place and decap",
	.example = "waybill bench floor un",
	.most = 64,
	.options =
		(const struct wb_option[]){
			{"all", NULL, "add the cases that put it under pressure"},
			{"rounds", "N", "how many times to time each case (51)"},
			{"variant", "NAME",
			 "avx2, sse4, portable or general, in place of the fastest"},
			WB_VERBOSE_OPTION,
			{0},
		},
	.run = run_bench,
};
