#include "fleet.h"

#include <waybill/channel.h>
#include <waybill/clock.h>

#include "control/report/print.h"

#define MOST_NAMED 8

static void print_progress(const char *line)
{
	puts(line);
	fflush(stdout);
}

static bool refuse_options(struct wb_call *call, const char *const *names, const char *why)
{
	for (; *names; names++)
		if (wb_option(call, *names))
			return wb_fail(call->err, "--%s %s", *names, why);
	return true;
}

enum wb_status wb_call_run_anywhere(struct wb_call *call)
{
	static const char *const for_fleet[] = {"wait", "canary", "canary-time", "replaces", NULL};
	struct wb_fleet fleet = {.timeout = 30 * WB_SECOND,
				 .say = call->json ? NULL : print_progress};
	struct wb_etcd_access access;
	enum wb_status status = WB_BAD;

	if (!wb_option_etcd(call, &access))
		return WB_BAD;
	if (!access.urls)
		return refuse_options(call, for_fleet, "is for a fleet; give --etcd too")
			       ? call->verb->run(call)
			       : WB_BAD;
	if (!wb_option_duration(call, "wait", 3600, &fleet.timeout))
		return WB_BAD;
	if (wb_fleet_open(&fleet, &access, call->err))
		status = call->verb->with_fleet(call, &fleet);
	wb_fleet_close(&fleet);
	return status;
}

void wb_warn_of_nodes(const json_t *names, const char *did)
{
	size_t count = json_array_size(names);

	fflush(stdout);
	for (size_t i = 0; i < WB_MIN(count, MOST_NAMED); i++)
		fprintf(stderr, "%s%s",
			i ? ", " : "waybill: ", json_string_value(json_array_get(names, i)));
	if (count > MOST_NAMED)
		fprintf(stderr, " and %s more", wb_count_text(count - MOST_NAMED).s);
	if (count)
		fprintf(stderr, " %s\n", did);
}

static size_t warn_of_state(const json_t *roll, const char *state, const char *did)
{
	json_t *names = wb_status_names(roll, state);
	size_t count = json_array_size(names);

	wb_warn_of_nodes(names, did);
	json_decref(names);
	return count;
}

/* Warns of the absent nodes that have stopped, or of those that have not. */
static size_t warn_of_absent(const json_t *roll, bool stopped, const char *did)
{
	json_t *names = json_array(), *row;
	size_t i, count;

	json_array_foreach(roll, i, row)
		if (wb_node_is(row, WB_ABSENT) &&
		    json_is_true(json_object_get(row, "stopped")) == stopped)
			json_array_append(names, json_object_get(row, "node"));
	wb_warn_of_nodes(names, did);
	count = json_array_size(names);
	json_decref(names);
	return count;
}

enum wb_status wb_report_rollout(struct wb_call *call, json_t *result)
{
	const json_t *roll = json_object_get(result, "nodes");
	size_t count = json_array_size(roll);
	size_t absent = warn_of_absent(roll, true, "did not report, and will follow on return");
	size_t without =
		warn_of_absent(roll, false,
			       "did not report, and may still be forwarding without this change") +
		warn_of_state(roll, WB_BEHIND,
			      "did not answer in time; `waybill show nodes` tells more") +
		warn_of_state(roll, WB_REFUSED, "refused the file; `waybill show nodes` says why") +
		warn_of_state(roll, WB_DRIFTED, "drifted from it; `waybill show nodes` tells more");

	if (call->json)
		wb_print_json(json_incref(result));
	else if (count)
		printf("The fleet's file is %.12s; %s of %s node%s in step.\n",
		       wb_json_text(result, "digest"), wb_count_text(count - absent - without).s,
		       wb_count_text(count).s, count == 1 ? " is" : "s are");
	else
		printf("The fleet's file is %.12s. No node has joined yet; start `waybilld --etcd` "
		       "on each.\n",
		       wb_json_text(result, "digest"));
	json_decref(result);
	return without ? WB_NO : WB_DONE;
}
