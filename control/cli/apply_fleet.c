#include "apply_fleet.h"

#include <waybill/channel.h>
#include <waybill/clock.h>

#include "control/fleet/rollout.h"
#include "control/report/print.h"

static bool read_options(struct wb_call *call, struct wb_rollout *rollout)
{
	const char *digest = wb_option(call, "replaces");

	*rollout = (struct wb_rollout){.replaces = digest,
				       .canaries = wb_option(call, "canary"),
				       .trial_time = 10 * WB_SECOND,
				       .force = wb_option(call, "force") != NULL,
				       .dry_run = wb_option(call, "dry-run") != NULL};
	if (wb_option(call, "node"))
		return wb_fail(call->err,
			       "--etcd changes every node; leave out --node, or use --canary");
	if (wb_option(call, "confirm-within"))
		return wb_fail(call->err,
			       "--confirm-within is for one machine; with --etcd, use --canary");
	if (wb_option(call, "canary-time") && !rollout->canaries)
		return wb_fail(call->err, "--canary-time is for a trial; give --canary too");
	if (digest && (strlen(digest) < 8 || digest[strspn(digest, "0123456789abcdef")]))
		return wb_fail(call->err,
			       "--replaces cannot be '%.64s'; give 8 or more digits of what "
			       "sha256sum prints",
			       digest);
	return wb_option_duration(call, "canary-time", 24 * 3600, &rollout->trial_time);
}

void wb_print_change_lines(const struct wb_changes *changes)
{
	WB_EACH(line, changes->lines)
		puts(*line);
	if (changes->count > changes->lines.count)
		printf("... and %s more\n", wb_count_text(changes->count - changes->lines.count).s);
}

static void print_rehearsal(const json_t *result)
{
	json_int_t count = wb_json_number(result, "change_count"),
		   nodes = wb_json_number(result, "nodes_compared");

	wb_print_changes(result);
	printf("%s change%s on %s%lld node%s, not applied.\n", wb_count_text(count).s,
	       wb_plural(count), nodes == WB_MOST_REHEARSED ? "the first " : "", nodes,
	       wb_plural(nodes));
}

enum wb_status wb_apply_to_fleet(struct wb_call *call, struct wb_fleet *fleet)
{
	struct wb_rollout rollout;
	enum wb_status status;
	json_t *result;

	if (!read_options(call, &rollout))
		return WB_BAD;
	if (call->operands.count) {
		rollout.source = wb_source_read(call->operands.at[0], call->err);
		if (!rollout.source)
			return WB_BAD;
	}
	status = wb_fleet_apply(fleet, &rollout, &result, call->err);
	json_decref(rollout.source);
	if (status == WB_NO && call->json)
		wb_print_json(json_pack("{ss so}", "digest", fleet->desired.stable.digest.s,
					"trial_failure", wb_json_bytes(call->err->text)));
	if (status != WB_DONE)
		return status;
	if (!rollout.dry_run)
		return wb_report_rollout(call, result);
	if (call->json)
		wb_print_json(json_incref(result));
	else
		print_rehearsal(result);
	json_decref(result);
	return WB_DONE;
}
