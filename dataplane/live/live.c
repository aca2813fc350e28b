#include "live.h"

#include <waybill/clock.h>

/* A sleeping worker is offline, and a busy one is quiescent after each pass of its loop. */
void wb_live_synchronize(struct wb_live *live)
{
	uint64_t token = rte_rcu_qsbr_start(live->rcu);

	while (!rte_rcu_qsbr_check(live->rcu, token, false))
		wb_sleep(20 * WB_MICROSECOND);
}
