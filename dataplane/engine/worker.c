#include "worker.h"

#include "dataplane/base/pages.h"

static struct rte_mbuf *make_packet(void *context, const struct rte_mbuf *cause)
{
	const struct wb_worker *worker = context;
	struct rte_mbuf *m = rte_pktmbuf_alloc(worker->pool);

	if (m && cause)
		memcpy(rte_mbuf_to_priv(m), cause + 1, RTE_MIN(m->priv_size, cause->priv_size));
	else if (m)
		memset(rte_mbuf_to_priv(m), 0, m->priv_size);
	return m;
}

struct wb_worker *wb_worker_new(unsigned index, struct rte_mempool *pool, struct wb_flows *flows,
				struct wb_error *err)
{
	struct wb_worker *worker = wb_pages_dense(sizeof(*worker));
	struct wb_burst *burst = wb_burst_new(make_packet, worker);

	if (!worker || !burst || !flows) {
		wb_pages_free(worker);
		wb_pages_free(burst);
		wb_fail(err, "there is no memory for a worker");
		return NULL;
	}
	worker->index = index;
	worker->burst = burst;
	worker->forward = wb_variants()->forward;
	worker->pool = pool;
	burst->worker = worker;
	burst->worker_index = index;
	burst->node.flows = flows;
	return worker;
}

void wb_worker_free(struct wb_worker *worker)
{
	if (worker)
		wb_pages_free(worker->burst);
	wb_pages_free(worker);
}

unsigned wb_wire_send(struct wb_tx_port *tx_port, struct wb_worker *worker,
		      struct rte_mbuf **packets, unsigned count)
{
	count = RTE_MIN(count, WB_WIRE_SLOTS - (worker->tail - worker->head));
	for (unsigned i = 0; i < count; i++) {
		unsigned slot = worker->tail++ % WB_WIRE_SLOTS;

		worker->packets[slot] = packets[i];
		worker->arrivals[slot] = (struct wb_arrival){tx_port->peer, tx_port->peer_port};
	}
	return count;
}

static void fire_first(struct wb_worker *worker)
{
	struct wb_timer *timer = worker->burst->timers.first;

	wb_timer_cancel(timer);
	timer->fire(timer, worker);
}

bool wb_worker_step(struct wb_worker *worker)
{
	struct wb_burst *burst = worker->burst;

	if (!burst->timers.first)
		return false;
	burst->now = RTE_MAX(burst->now, wb_timers_due(&burst->timers));
	fire_first(worker);
	return true;
}

void wb_worker_advance(struct wb_worker *worker, uint64_t time)
{
	while (wb_timers_due(&worker->burst->timers) <= time && wb_worker_step(worker))
		;
	worker->burst->now = time;
}

void wb_worker_run_timers(struct wb_worker *worker)
{
	const struct wb_timers *timers = &worker->burst->timers;
	uint64_t now = worker->burst->now, serial = timers->serial;

	while (wb_timers_due(timers) <= now && timers->first->deadline.serial < serial)
		fire_first(worker);
}
