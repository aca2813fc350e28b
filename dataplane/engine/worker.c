#include "worker.h"

#include "dataplane/base/pages.h"
#include "dataplane/hold/shaper.h"
#include "loss.h"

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

static void show(struct wb_worker *worker, struct wb_trace_event trace_event,
		 struct rte_mbuf *const *packets, unsigned count)
{
	for (unsigned i = 0; unlikely(worker->observe) && i < count; i++) {
		trace_event.packet = packets[i];
		worker->observe(worker, &trace_event);
	}
}

static void send_queue(struct wb_worker *worker, uint16_t port)
{
	struct wb_tx_port *tx_port = &worker->node->tx_ports[port];
	struct wb_tx_batch *queue = wb_tx_batch_of(worker->burst, port);
	unsigned sent;

	if (wb_shaper_of(&worker->burst->node, port))
		wb_shaper_pass(worker->burst, port);
	if (tx_port->hold && queue->count)
		tx_port->hold(tx_port, worker, queue);
	show(worker, (struct wb_trace_event){WB_SENT, {worker->node, port}}, queue->packets,
	     queue->count);
	sent = queue->count ? tx_port->send(tx_port, worker, queue->packets, queue->count) : 0;
	for (unsigned i = sent; i < queue->count; i++) {
		queue->bytes -= queue->packets[i]->pkt_len;
		wb_burst_discard(worker->burst, queue->packets[i], tx_port->refusal);
	}
	queue->count = sent;
}

static void finish_visit(struct wb_worker *worker)
{
	struct wb_burst *burst = worker->burst;

	for (unsigned i = 0; i < burst->port_count; i++)
		send_queue(worker, burst->ports[i]);
	for (unsigned i = 0; i < burst->discard_count; i++) {
		struct wb_discard *discard = &burst->discards[i];

		show(worker,
		     (struct wb_trace_event){WB_DISCARDED,
					     {worker->node, burst->in_port},
					     .reason = discard->reason},
		     &discard->packet, 1);
		if (worker->losses && discard->reason)
			wb_note_loss(worker, (struct wb_arrival){worker->node, burst->in_port},
				     discard->packet, discard->reason);
		rte_pktmbuf_free(discard->packet);
	}
	wb_burst_finish(burst);
}

void wb_worker_enter(struct wb_worker *worker, struct wb_arrival at)
{
	struct wb_burst *burst = worker->burst;

	if (unlikely(worker->clock))
		burst->now = worker->clock();
	worker->node = at.node;
	burst->node.table = at.node->table;
	burst->node.counters = wb_node_counters(at.node, worker->index);
	burst->node.icmp_due = &at.node->icmp_due[worker->index];
	burst->node.shapers = at.node->shapers;
	burst->in_port = at.port;
}

static void arrive(struct wb_worker *worker, struct wb_arrival at, struct rte_mbuf **packets,
		   unsigned count)
{
	wb_worker_enter(worker, at);
	show(worker, (struct wb_trace_event){WB_RECEIVED, at}, packets, count);
	worker->forward(worker->burst, packets, count);
}

void wb_worker_leave(struct wb_worker *worker)
{
	finish_visit(worker);
	while (worker->head != worker->tail) {
		unsigned first = worker->head % WB_WIRE_SLOTS, count = 1;
		unsigned most = RTE_MIN(worker->tail - worker->head, WB_WIRE_SLOTS - first);
		struct wb_arrival at = worker->arrivals[first];

		while (count < most && count < WB_BURST &&
		       worker->arrivals[first + count].node == at.node &&
		       worker->arrivals[first + count].port == at.port)
			count++;
		arrive(worker, at, &worker->packets[first], count);
		worker->head += count;
		finish_visit(worker);
	}
}

void wb_worker_receive(struct wb_worker *worker, struct wb_arrival at, struct rte_mbuf **packets,
		       unsigned count)
{
	arrive(worker, at, packets, count);
	wb_worker_leave(worker);
}

void wb_worker_drain(struct wb_worker *worker, struct wb_arrival at)
{
	wb_worker_enter(worker, at);
	wb_tx_batch_open(worker->burst, wb_tx_batch_of(worker->burst, at.port));
	wb_worker_leave(worker);
}
