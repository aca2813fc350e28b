/* lab cut and lab mend. */
#include "control/args/verb.h"
#include "control/instance/instance.h"
#include "control/instance/snapshot.h"
#include "control/report/print.h"

/*
 * Gives the fault, which is null to mend, to both directions of the link "A:B", or of all a node's
 * links.
 */
static bool add_links(struct wb_call *call, const struct wb_snapshot *lab, const char *name,
		      json_t *fault, json_t *faults)
{
	bool found = false;

	for (uint32_t i = 0; i < lab->state->node_count; i++) {
		const struct wb_node_state *node = &lab->state->nodes[i];

		for (uint32_t at = 0; at < node->ports; at++) {
			const struct wb_port_state *port = &wb_state_ports(lab->state, node)[at];
			char *link = wb_format("%s:%s", node->name, port->peer_node);
			char *ways[] = {wb_format("%s>%s", node->name, port->peer_node),
					wb_format("%s>%s", port->peer_node, node->name)};
			bool named = port->peer_node[0] &&
				     strcmp(port->device, WB_NO_DEVICE) != 0 &&
				     (strcmp(name, link) == 0 || strcmp(name, node->name) == 0);

			for (size_t way = 0; way < WB_COUNT(ways); way++) {
				if (named)
					json_object_set(faults, ways[way], fault);
				free(ways[way]);
			}
			free(link);
			found |= named;
		}
	}
	return found || wb_fail(call->err,
				"the lab has no link '%.80s'; name a switch, or both ends, like "
				"p0-leaf0:p0-spine0",
				name);
}

/* Takes the fault over. With no link named, it mends them all. */
static enum wb_status send_faults(struct wb_call *call, json_t *fault)
{
	struct wb_instance lab = wb_instance_get(WB_LAB);
	json_t *faults = json_object(), *result = NULL;
	struct wb_snapshot snapshot = {0};
	bool ready = (lab.dataplane ||
		      wb_fail(call->err, "no lab is up; start one with `waybill lab up FABRIC`")) &&
		     wb_snapshot_take(&snapshot, &lab, call->err);

	WB_EACH(link, call->operands)
		ready = ready && add_links(call, &snapshot, *link, fault, faults);
	if (ready)
		result = wb_role_ask(lab.dir, WB_DATAPLANE,
				     json_pack("{ss sO*}", "request", "faults", "faults",
					       call->operands.count ? faults : NULL),
				     NULL, call->err);
	if (result && call->json)
		wb_print_json(json_pack("{sO}", "faults", faults));
	for (size_t i = 0; result && !call->json && i < WB_MAX(call->operands.count, 1); i++)
		printf("%s: %s\n", call->operands.count ? call->operands.at[i] : "every link",
		       json_is_null(fault) ? "mended" : wb_json_text(fault, "text"));
	wb_snapshot_free(&snapshot);
	json_decref(result);
	json_decref(faults);
	json_decref(fault);
	free(lab.dir);
	return result ? WB_DONE : WB_BAD;
}

/* "5%", "5" or "0.05": a bare number below 1 is a fraction. The answer says how it was read. */
static bool read_share(struct wb_call *call, const char *name, double *share)
{
	const char *text = wb_option(call, name);
	double percent;
	char *end;

	if (!text)
		return true;
	percent = strtod(text, &end);
	*share = *end || percent >= 1 ? percent / 100 : percent;
	return (percent > 0 && percent <= 100 && (!*end || strcmp(end, "%") == 0)) ||
	       wb_fail(call->err, "--%s cannot be '%.32s'; give a share such as 5%%", name, text);
}

static enum wb_status cut(struct wb_call *call)
{
	bool carrier = wb_option(call, "carrier");
	double loss = 0, corrupt = 0;
	uint64_t delay = 0;
	uint32_t mtu = 0;
	char text[128] = "";
	int end = 0;

	if (!read_share(call, "loss", &loss) || !read_share(call, "corrupt", &corrupt) ||
	    !wb_option_duration(call, "delay", 10, &delay) ||
	    !wb_option_number(call, "mtu", 576, 16000, &mtu))
		return WB_BAD;
	if (carrier && (loss > 0 || corrupt > 0 || delay || mtu))
		return WB_REFUSE(call, "a link with no carrier carries nothing to degrade; drop "
				       "--carrier or the rest");
	if (loss > 0)
		end += snprintf(text + end, sizeof(text) - end, ", loses %.4g%%", 100 * loss);
	if (corrupt > 0)
		end += snprintf(text + end, sizeof(text) - end, ", corrupts %.4g%%", 100 * corrupt);
	if (delay)
		end += snprintf(text + end, sizeof(text) - end, ", delays %.4g ms",
				(double)delay / 1e6);
	if (mtu)
		end += snprintf(text + end, sizeof(text) - end, ", passes up to %u bytes", mtu);
	return send_faults(call, json_pack("{ss sb sf sf sI si}", "text",
					   carrier ? "no carrier"
					   : end   ? text + 2
						   : "cut silently",
					   "carrier", carrier, "loss", end ? loss : 1, "corrupt",
					   corrupt, "delay", (json_int_t)delay, "mtu", mtu));
}

static enum wb_status mend(struct wb_call *call)
{
	return send_faults(call, json_null());
}

const struct wb_verb wb_lab_cut_verb = {
	.name = "lab cut",
	.usage = "LINK|SWITCH...",
	.summary = "Make a link of the lab drop its packets silently, or degrade it",
	.example = "waybill lab cut p0-leaf0:p0-spine0 --loss 5% --delay 2ms",
	.least = 1,
	.most = 4096,
	.options =
		(const struct wb_option[]){
			{"carrier", NULL, "take it down as well, so that both ends know"},
			{"loss", "SHARE", "only lose this share, as in 5% or 0.05"},
			{"delay", "TIME", "only delay packets, as in 500us or 2ms"},
			{"corrupt", "SHARE", "only flip a bit in this share"},
			{"mtu", "BYTES", "only lose IP packets that are larger than this"},
			{0},
		},
	.run = cut,
};

const struct wb_verb wb_lab_mend_verb = {
	.name = "lab mend",
	.usage = "[LINK|SWITCH]...",
	.summary = "Undo `lab cut`, for the links named or for all",
	.example = "waybill lab mend p0-leaf0:p0-spine0",
	.most = 4096,
	.run = mend,
};
