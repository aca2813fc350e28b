#include "control/explain/decode.h"

#include "control/args/verb.h"
#include "control/report/report.h"

static enum wb_status decode(struct wb_call *call, struct wb_config *config)
{
	const char *text = call->operands.at[1];
	struct wb_decoded decoded;
	struct wb_prefix address;
	bool is_path;

	if (!wb_prefix_parse(text, &address) || address.family != WB_IPV6)
		return WB_REFUSE(
			call, "'%.64s' is not an IPv6 address; write it like fcbb:bb00:8000:4003::",
			text);
	decoded = wb_decode(config, &address);
	is_path = wb_decoded_is_path(&decoded);
	if (call->json)
		wb_report_json(&wb_decoded_schema, &decoded);
	else if (decoded.block.s[0])
		wb_decoded_print(&decoded);
	if (!decoded.block.s[0])
		wb_fail(call->err, "%s is outside the block %s, so it holds no uSIDs", text,
			wb_prefix_text(wb_nearest_block(config, &address)).s);
	else if (!is_path)
		wb_fail_in(call->err, call->operands.at[0],
			   "the address is not a path that this file knows");
	wb_schema_free(&wb_decoded_schema, &decoded);
	return is_path ? WB_DONE : WB_NO;
}

const struct wb_verb wb_decode_verb = {
	.name = "decode",
	.usage = "FILE ADDRESS",
	.summary = "Say what each uSID of an address means",
	.example = "waybill decode conf/two-plane.yaml fcbb:bb00:a001:6003:e801:fe46::",
	.min_operands = 2,
	.max_operands = 2,
	.with_config = decode,
};
