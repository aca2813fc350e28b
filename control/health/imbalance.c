#include "imbalance.h"

#include "control/balance/plan.h"

WB_SCHEMA(wb_imbalance_schema, struct wb_imbalance, WB_PROPERTY(struct wb_imbalance, node),
	  WB_PROPERTY(struct wb_imbalance, text));

void wb_find_imbalances(wb_imbalances *imbalances, struct wb_snapshot *snapshot)
{
	struct wb_balance_plan plan;
	struct wb_error ignored;

	if (!wb_snapshot_add_flows(snapshot, &ignored))
		return;
	plan = wb_balance_plan(snapshot, NULL);
	WB_EACH(placer, plan.placers) {
		char *text = wb_imbalance_text(placer);

		if (text)
			*WB_APPEND(*imbalances) =
				(struct wb_imbalance){wb_text_of(placer->node), text};
	}
	wb_balance_plan_free(&plan);
}

void wb_imbalances_free(wb_imbalances *imbalances)
{
	WB_EACH(imbalance, *imbalances)
		free(imbalance->text);
	free(imbalances->at);
}
