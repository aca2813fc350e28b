#include "lopsided.h"

#include "control/balance/survey.h"

void wb_find_lopsided(json_t *lopsided, struct wb_snapshot *snapshot)
{
	struct wb_evenness evenness;
	struct wb_error ignored;

	if (!wb_snapshot_add_flows(snapshot, &ignored))
		return;
	evenness = wb_survey_evenness(snapshot, NULL);
	WB_EACH(placer, evenness.placers) {
		char *text = wb_lopsided_text(placer);

		if (text)
			json_array_append_new(
				lopsided, json_pack("{ss ss}", "node", placer->node, "text", text));
		free(text);
	}
	wb_evenness_free(&evenness);
}
