/* drain and undrain. */
#include "control/deploy/targets.h"
#include "control/fleet/rollout.h"
#include "control/report/print.h"
#include "control/report/report.h"
#include "fleet.h"
#include "verbs.h"
#include "warn.h"

static void print_drains(const struct wb_drain_listing *listing)
{
	if (listing->drained.count == 0)
		puts("Nothing is drained.");
	WB_EACH(name, listing->drained)
		printf("%s is drained.\n", *name);
	WB_EACH(name, listing->moot)
		printf("%s is listed, but the fabric has no such part; undrain it to forget it.\n",
		       *name);
}

static json_t *names_of(const struct wb_call *call)
{
	json_t *names = json_array();

	WB_EACH(name, call->operands)
		json_array_append_new(names, wb_json_bytes(*name));
	return names;
}

static struct wb_daemon_request request_of(const struct wb_call *call)
{
	struct wb_daemon_request request = {
		.kind = call->verb == &wb_drain_verb ? WB_DAEMON_DRAIN : WB_DAEMON_UNDRAIN,
		.force = wb_option(call, "force") != NULL,
	};

	WB_EACH(name, call->operands)
		wb_strings_add(&request.names, *name);
	return request;
}

static enum wb_status change_drains(struct wb_call *call)
{
	struct wb_daemon_request request = request_of(call);
	wb_daemon_results results = {0};
	wb_instances targets;
	bool done = wb_targets_find(&request, NULL, &targets, call->err) &&
		    wb_instances_change(&targets, &request, wb_print_warning, &results, call->err);

	if (done && call->json)
		wb_report_json(&wb_daemon_result_schema, &results.at[results.count - 1]);
	else if (done)
		print_drains(&results.at[results.count - 1].drains.value);
	wb_daemon_results_free(&results);
	wb_instances_free(&targets);
	wb_daemon_request_free(&request);
	return done ? WB_DONE : WB_BAD;
}

static enum wb_status change_fleet_drains(struct wb_call *call, struct wb_fleet *fleet)
{
	json_t *names = names_of(call);
	json_t *result = wb_fleet_drain(fleet, names, call->verb == &wb_drain_verb,
					wb_option(call, "force") != NULL, call->err);

	json_decref(names);
	if (!result)
		return WB_BAD;
	if (!call->json) {
		struct wb_drain_listing listing = {0};

		wb_from_json(&wb_drain_listing_schema, result, &listing);
		print_drains(&listing);
		wb_schema_free(&wb_drain_listing_schema, &listing);
	}
	if (call->operands.count)
		return wb_report_rollout(call, result);
	if (call->json)
		wb_print_json(json_incref(result));
	json_decref(result);
	return WB_DONE;
}

const struct wb_verb wb_drain_verb = {
	.name = "drain",
	.usage = "[LINK|SWITCH|PLANE]...",
	.summary = "Take part of the fabric out of use with no loss, or list what is",
	.example = "waybill drain p0-leaf0:p0-spine1 p1-spine3",
	.most = 1024,
	.options =
		(const struct wb_option[]){
			{"force", NULL, "even if it leaves a host only paths that are dead"},
			WB_FLEET_OPTIONS,
			{0},
		},
	.run = change_drains,
	.with_fleet = change_fleet_drains,
};

const struct wb_verb wb_undrain_verb = {
	.name = "undrain",
	.usage = "LINK|SWITCH|PLANE...",
	.summary = "Put it back into use",
	.example = "waybill undrain p1",
	.least = 1,
	.most = 1024,
	.options = (const struct wb_option[]){WB_FLEET_OPTIONS, {0}},
	.run = change_drains,
	.with_fleet = change_fleet_drains,
};
