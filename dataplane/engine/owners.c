/* How a packet reaches the worker that owns its stage, and how that worker goes on with it. */
#include "dataplane/slow/probe.h"
#include "worker.h"

static void put(struct wb_worker *worker, unsigned owner, const struct wb_handed *entries,
		unsigned count)
{
	worker->burst->node.counters->queued += count;
	wb_handoff_put(worker->handoff, worker->index, owner, entries, count);
	worker->burst->workers_to_wake |= 1u << owner;
}

static struct wb_port_handle *ingress_of(const struct wb_worker *worker)
{
	return worker->node->tx_ports[worker->burst->in_port].handle;
}

void wb_hand_over(struct wb_worker *worker, struct wb_stage *stage, unsigned port)
{
	struct wb_burst *burst = worker->burst;
	struct wb_tx_batch *batch = wb_tx_batch_of(burst, port);
	unsigned room = wb_handoff_room(worker->handoff, worker->index, stage->owner), count = 0;
	struct wb_handed entries[WB_BURST];

	for (unsigned i = 0; i < batch->count; i++) {
		struct rte_mbuf *m = batch->packets[i];

		if (count + WB_HANDOFF_CONTROL_SLOTS >= room &&
		    (count == room || !wb_is_mac_control(m))) {
			wb_burst_discard(burst, m, WB_DROP_HANDOFF_FULL);
			continue;
		}
		if (stage->ops->reserve)
			stage->ops->reserve(stage, burst, m);
		entries[count++] = (struct wb_handed){m, stage, ingress_of(worker)};
	}
	put(worker, stage->owner, entries, count);
	wb_tx_batch_clear(batch);
}

bool wb_hand_to_prober(struct wb_worker *worker, struct rte_mbuf *m)
{
	if (!wb_handoff_room(worker->handoff, worker->index, WB_PROBER_WORKER))
		return false;
	put(worker, WB_PROBER_WORKER, &(struct wb_handed){m, NULL, ingress_of(worker)}, 1);
	return true;
}

/* Drops a packet that was queued for a port that has gone. Its node counts that, if it remains. */
static void drop_orphan(const struct wb_worker *worker, const struct wb_node *node,
			struct rte_mbuf *m)
{
	if (node) {
		struct wb_counters *counters = wb_node_counters(node, worker->index);

		counters->queued--;
		counters->drops[WB_DROP_LINK_DOWN]++;
	}
	rte_pktmbuf_free(m);
}

/* The stage's place in its port's chain, or -1 if it has none any more. */
static int position_of(const struct wb_stage *stage, struct wb_port_place place)
{
	for (int i = 0; place.exists && place.node->tx_ports[place.port].stages[i]; i++)
		if (wb_stage_for(place.node->tx_ports[place.port].stages[i], stage->owner) == stage)
			return i;
	return -1;
}

/* Enters the port's node, and opens a tx batch that is to start at this stage of the chain. */
static struct wb_tx_batch *resume(struct wb_worker *worker, struct wb_port_place place,
				  uint16_t in_port, int first_stage)
{
	struct wb_tx_batch *batch = wb_tx_batch_of(worker->burst, place.port);

	wb_worker_enter(worker, (struct wb_arrival){place.node, in_port});
	wb_tx_batch_open(worker->burst, batch);
	batch->first_stage = (uint8_t)first_stage;
	return batch;
}

void wb_stage_fire(struct wb_timer *timer, struct wb_worker *worker)
{
	struct wb_stage *stage = container_of(timer, struct wb_stage, timer);
	struct wb_port_place place = stage->port->places[wb_stages_in_use(worker->stages)];
	int position = position_of(stage, place);
	struct rte_mbuf *m;

	if (position >= 0 && stage->ops->expire) {
		resume(worker, place, place.port, position + 1);
		stage->ops->expire(stage, worker->burst, place.port);
		wb_worker_leave(worker);
	}
	while (position < 0 && stage->ops->evict && (m = stage->ops->evict(stage, worker->burst)))
		drop_orphan(worker, place.node, m);
}

/* The packets are all for one stage, and came in on one port. */
static void take_for_stage(struct wb_worker *worker, const struct wb_handed *run, unsigned count)
{
	unsigned in_use = wb_stages_in_use(worker->stages);
	struct wb_stage *stage = run->stage;
	struct wb_port_place place = stage->port->places[in_use], in = run->ingress->places[in_use];
	int position = position_of(stage, place);
	struct wb_tx_batch *batch;

	if (position < 0) {
		for (unsigned i = 0; i < count; i++) {
			if (stage->ops->unreserve)
				stage->ops->unreserve(stage, worker->burst, run[i].packet);
			drop_orphan(worker, place.node, run[i].packet);
		}
		return;
	}
	batch = resume(worker, place, in.exists ? in.port : place.port, position);
	for (unsigned i = 0; i < count; i++)
		wb_tx_batch_add(batch, wb_stage_release(worker->burst, run[i].packet),
				run[i].packet->pkt_len);
	wb_worker_leave(worker);
}

static void take_for_prober(struct wb_worker *worker, const struct wb_handed *run, unsigned count)
{
	struct wb_port_place in = run->ingress->places[wb_stages_in_use(worker->stages)];

	if (!in.exists) {
		for (unsigned i = 0; i < count; i++)
			drop_orphan(worker, in.node, run[i].packet);
		return;
	}
	wb_worker_enter(worker, (struct wb_arrival){in.node, in.port});
	for (unsigned i = 0; i < count; i++)
		wb_take_probe_feedback(worker->burst,
				       wb_stage_release(worker->burst, run[i].packet));
	wb_worker_leave(worker);
}

static unsigned take_from(struct wb_worker *worker, unsigned from)
{
	struct wb_handed entries[WB_BURST];
	unsigned count = wb_handoff_take(worker->handoff, from, worker->index, entries, WB_BURST);

	for (unsigned first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].stage == entries[first].stage &&
		       entries[end].ingress == entries[first].ingress)
			end++;
		if (entries[first].stage)
			take_for_stage(worker, &entries[first], end - first);
		else
			take_for_prober(worker, &entries[first], end - first);
	}
	return count;
}

/* Up to a ringful from each, so that the prober judges no round while its answers wait there. */
unsigned wb_worker_take_handed(struct wb_worker *worker)
{
	unsigned total = 0;

	for (unsigned from = 0; worker->handoff && from < worker->stages->workers; from++) {
		unsigned taken = WB_BURST;

		for (unsigned i = 0; taken == WB_BURST && i < WB_HANDOFF_SLOTS / WB_BURST; i++)
			total += taken = take_from(worker, from);
	}
	wb_stages_take_signals(&worker->stages->holding, worker->burst);
	return total;
}

bool wb_worker_may_sleep(struct wb_worker *worker)
{
	return (!worker->handoff || wb_handoff_may_sleep(worker->handoff, worker->index)) &&
	       !WB_READ(worker->stages->holding.workers[worker->index].woken);
}
