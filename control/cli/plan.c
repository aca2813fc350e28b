#include <stdio.h>

#include <waybill/user_file.h>

#include "control/config/fabric_file.h"
#include "control/plan/pins.h"
#include "control/plan/plan.h"
#include "control/report/print.h"
#include "job_options.h"
#include "operands.h"

static const char *const link_names[] = {"host-leaf", "leaf-spine", "spine-super"};

static unsigned link_tiers(const struct wb_fabric *fabric)
{
	return fabric->clos.super_spines ? 3 : 2;
}

static const char *job_name(const struct wb_training_job *job)
{
	return job->collective == WB_PAIRS ? "pairs" : wb_collective_names[job->collective];
}

/* Printed as it goes, since millions of flows would take gigabytes as a tree. */
static void print_json(const struct wb_fabric *fabric, const struct wb_training_job *job,
		       const struct wb_plan_review *review)
{
	printf("{\"collective\": \"%s\", \"ranks\": %u, \"max_link_load\": %u, \"lower_bound\": "
	       "%u, "
	       "\"hash_max_link_load\": %u, \"tiers\": [",
	       job_name(job), job->ranks, wb_loads_max(review->planned),
	       wb_loads_max(review->bound), wb_loads_max(review->hashed));
	for (unsigned tier = WB_HOST; tier < link_tiers(fabric); tier++)
		printf("%s{\"links\": \"%s\", \"max_link_load\": %u, \"lower_bound\": %u, "
		       "\"hash_max_link_load\": %u}",
		       tier == WB_HOST ? "" : ", ", link_names[tier], review->planned.tier[tier],
		       review->bound.tier[tier], review->hashed.tier[tier]);
	fputs("], \"flows\": [", stdout);
	WB_EACH(flow, job->flows)
		printf("%s{\"src\": \"h%u\", \"dst\": \"h%u\", \"ev\": %u}",
		       flow == job->flows.at ? "" : ", ", flow->src, flow->dst, flow->ev);
	puts("]}");
}

static void add_row(struct wb_grid *grid, const char *name, uint32_t planned, uint32_t bound,
		    uint32_t hashed)
{
	wb_grid_row(grid, "%s\t%s\t%s\t%s", name, wb_count_text(planned).s, wb_count_text(bound).s,
		    wb_count_text(hashed).s);
}

static void print_loads(const struct wb_fabric *fabric, const struct wb_training_job *job,
			const struct wb_plan_review *review)
{
	uint32_t planned = wb_loads_max(review->planned), bound = wb_loads_max(review->bound);
	struct wb_grid grid = {.align = "lrrr"};

	printf("%s on %s: %s ranks, %s flow%s\n\n", job_name(job), fabric->name,
	       wb_count_text(job->ranks).s, wb_count_text(job->flows.count).s,
	       wb_plural(job->flows.count));
	wb_grid_row(&grid, "FLOWS ON THE BUSIEST LINK\tPLANNED\tLOWER BOUND\tHASHED");
	for (unsigned tier = WB_HOST; tier < link_tiers(fabric); tier++)
		add_row(&grid, link_names[tier], review->planned.tier[tier],
			review->bound.tier[tier], review->hashed.tier[tier]);
	add_row(&grid, "all", planned, bound, wb_loads_max(review->hashed));
	wb_grid_print(&grid);
	if (planned == bound)
		puts("\nThe plan is optimal: its busiest link is at the lower bound.");
	else
		printf("\nThe busiest link is %s flow%s above the lower bound, which may be out of "
		       "any plan's reach.\n",
		       wb_count_text(planned - bound).s, wb_plural(planned - bound));
}

static bool write_pins(struct wb_call *call, const struct wb_fabric_source *source,
		       const struct wb_fabric *fabric, const struct wb_training_job *job)
{
	const char *out = wb_option(call, "out");
	struct wb_pins_outcome outcome = {0};

	if (out && !wb_pins_write(out, source, fabric, job, &outcome, call->err))
		return false;
	if (outcome.lost_layout)
		fputs("waybill: warning: the fabric was written afresh as block YAML, without "
		      "comments\n",
		      stderr);
	if (outcome.replaced_others)
		fprintf(stderr,
			"waybill: warning: %s held other settings, comments or text than %s; it "
			"was replaced\n",
			out, call->operands.at[0]);
	if (outcome.replaced)
		fprintf(stderr,
			"waybill: warning: the earlier pins of %s pair%s in %s were replaced or "
			"removed, starting with %s\n",
			wb_count_text(outcome.replaced).s, wb_plural(outcome.replaced), out,
			outcome.example.s);
	if (outcome.kept)
		fprintf(stderr,
			"waybill: note: the pins of %s pair%s of other hosts were kept; the plan's "
			"loads do not count them\n",
			wb_count_text(outcome.kept).s, wb_plural(outcome.kept));
	return true;
}

static bool plan_job(struct wb_call *call, const struct wb_fabric *fabric,
		     const struct wb_fabric_source *source, struct wb_training_job *job)
{
	const char *out = wb_option(call, "out");
	struct wb_plan_review review;
	uint32_t seed;

	if (!wb_output_spares(out, wb_option(call, "pairs"), "give --out another file",
			      call->err) ||
	    !wb_option_job(call, fabric, job, &seed))
		return false;
	wb_plan(fabric, job, seed);
	if (!write_pins(call, source, fabric, job))
		return false;
	review = wb_plan_review(fabric, job, seed);
	(call->json ? print_json : print_loads)(fabric, job, &review);
	if (out && !call->json)
		printf("Its pins are in %s; `waybill apply %s` loads them.\n", out, out);
	if (fabric->placement != WB_PLACE_QP)
		fprintf(stderr,
			"waybill: warning: pins apply only with 'placement: qp', and this fabric "
			"has '%s'\n",
			wb_placement_names[fabric->placement]);
	return true;
}

/* Old pins are not read: a fabric that has changed under them is a reason to plan again. */
static bool read_fabric(struct wb_call *call, const struct wb_fabric_source *source,
			struct wb_config *config)
{
	const struct wb_yaml *root = source->document.root;
	struct wb_yaml rest;
	bool read;

	if (!wb_yaml_get(root, "pins") || !wb_yaml_get(root, "clos"))
		return wb_config_parse(call->operands.at[0], source->text, source->size, config,
				       call->err);
	rest = wb_without_pins(root);
	*config = (struct wb_config){.is_fabric = true};
	read = wb_fabric_read(&rest, &config->fabric, call->err);
	free(rest.items.at);
	if (!read)
		wb_config_free(config);
	return read;
}

static enum wb_status plan(struct wb_call *call)
{
	struct wb_training_job job = {0};
	struct wb_fabric_source source;
	struct wb_config config;
	bool done = false;

	if (wb_fabric_source_read(call->operands.at[0], &source, call->err) &&
	    read_fabric(call, &source, &config)) {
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
	.least = 1,
	.most = 1,
	.options = options,
	.run = plan,
};
