#include "companion.h"

#include <rte_launch.h>

#include <waybill/clock.h>

#include "dataplane/base/pages.h"

#define LCORE 1
#define SWAP_INTERVAL (10 * WB_MILLISECOND)

bool wb_companion_open(struct wb_companion *companion, struct wb_workload *timed,
		       struct wb_job *job, const json_t *request, const struct wb_variant *variant)
{
	*companion = (struct wb_companion){.timed = timed};
	if (json_is_true(json_object_get(request, "swaps")))
		companion->company = WB_TABLE_SWAPPER;
	if (!json_is_true(json_object_get(request, "twin")))
		return true;
	companion->company = WB_SECOND_WORKER;
	companion->burst = wb_burst_new(NULL, NULL);
	if (!companion->burst)
		return wb_fail(job->err, "there is no memory for a second worker");
	if (!wb_workload_open(&companion->twin, job, request, variant))
		return false;
	companion->twin.table = timed->table;
	companion->twin.flows = timed->flows;
	companion->twin.first_qp += timed->pairs;
	return true;
}

void wb_companion_close(struct wb_companion *companion)
{
	wb_workload_close(&companion->twin);
	wb_pages_free(companion->burst);
}

static void swap_table(struct wb_workload *timed)
{
	struct wb_table *old = timed->table;
	struct wb_error err;
	struct wb_table *new = wb_table_load(old->image.header, old->image.header->length, &err);

	if (!new)
		return;
	timed->node->table = new;
	wb_node_invent_macs(timed->node);
	__atomic_store_n(&timed->table, new, __ATOMIC_RELEASE);
	rte_rcu_qsbr_synchronize(timed->rcu, RTE_QSBR_THRID_INVALID);
	wb_table_free(old);
}

static int accompany(void *argument)
{
	struct wb_companion *companion = argument;
	uint64_t due = wb_now();

	while (!WB_READ(companion->stopping)) {
		if (companion->company == WB_SECOND_WORKER) {
			wb_workload_restore(&companion->twin);
			companion->cycles += wb_workload_pass(&companion->twin, companion->burst);
			companion->packets += companion->twin.count;
		} else {
			struct timespec next = wb_timespec(due += SWAP_INTERVAL);

			swap_table(companion->timed);
			WB_WRITE(companion->started, true);
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		}
		WB_WRITE(companion->started, true);
	}
	return 0;
}

void wb_companion_start(struct wb_companion *companion)
{
	if (companion->company == WB_ALONE)
		return;
	companion->started = companion->stopping = false;
	companion->cycles = companion->packets = 0;
	rte_eal_remote_launch(accompany, companion, LCORE);
	while (!WB_READ(companion->started))
		rte_pause();
}

double wb_companion_stop(struct wb_companion *companion)
{
	if (companion->company == WB_ALONE)
		return 0;
	WB_WRITE(companion->stopping, true);
	rte_eal_wait_lcore(LCORE);
	return companion->cycles ? (double)companion->packets / (double)companion->cycles : 0;
}
