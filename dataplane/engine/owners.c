/* Handoff to the worker that owns a packet's stage or sequence, and what that worker then does. */
#include "dataplane/burst/vlan.h"
#include "dataplane/hold/shaper.h"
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
			stage->ops->reserve(stage->holding, burst, m);
		entries[count++] = (struct wb_handed){m, WB_FOR_STAGE, stage, ingress_of(worker)};
	}
	put(worker, stage->owner, entries, count);
	wb_tx_batch_clear(batch);
}

bool wb_hand_to_prober(struct wb_worker *worker, struct rte_mbuf *m)
{
	if (!wb_handoff_room(worker->handoff, worker->index, WB_PROBER_WORKER))
		return false;
	put(worker, WB_PROBER_WORKER,
	    &(struct wb_handed){m, WB_FOR_PROBE_SESSION, NULL, ingress_of(worker)}, 1);
	return true;
}

/* Those for one owner. A packet from the NIC is charged to its PFC account meanwhile. */
static void hand_to_sequences(struct wb_worker *worker, unsigned owner, const uint8_t *owners)
{
	struct wb_burst *burst = worker->burst;
	unsigned room = wb_handoff_room(worker->handoff, worker->index, owner), count = 0;
	struct wb_handed entries[WB_BURST];

	for (unsigned i = 0; i < burst->diverted_count; i++) {
		struct wb_diverted diverted = burst->diverted[i];

		if (owners[i] != owner)
			continue;
		if (count + WB_HANDOFF_CONTROL_SLOTS >= room) {
			wb_burst_discard(burst, diverted.packet, WB_DROP_HANDOFF_FULL);
			continue;
		}
		if (diverted.target)
			wb_shaper_charge(&worker->stages->holding, burst, diverted.packet);
		entries[count++] = (struct wb_handed){diverted.packet, WB_FOR_SEQUENCE, NULL,
						      ingress_of(worker)};
	}
	put(worker, owner, entries, count);
}

void wb_hand_over_diverted(struct wb_worker *worker)
{
	struct wb_burst *burst = worker->burst;
	uint8_t owners[WB_BURST] = {0};
	uint32_t others = 0;
	unsigned kept = 0;

	for (unsigned i = 0; i < burst->diverted_count; i++) {
		owners[i] =
			(uint8_t)wb_order_owner(burst, burst->diverted[i], worker->stages->workers);
		others |= 1u << owners[i];
	}
	for (others &= ~(1u << worker->index); others; others &= others - 1)
		hand_to_sequences(worker, rte_bsf32(others), owners);
	for (unsigned i = 0; i < burst->diverted_count; i++)
		if (owners[i] == worker->index)
			burst->diverted[kept++] = burst->diverted[i];
	burst->diverted_count = kept;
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

static void fire_stage(struct wb_timer *timer, struct wb_worker *worker)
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

static void fire_sequence(struct wb_timer *timer, struct wb_worker *worker)
{
	struct wb_sequence *sequence = container_of(timer, struct wb_sequence, timer);
	struct wb_ordering *ordering = worker->stages->orderings[worker->index];
	struct wb_port_place in = sequence->ingress->places[wb_stages_in_use(worker->stages)];

	if (!in.node || !in.node->has_sequences)
		return wb_order_evict(ordering, worker->burst, sequence,
				      in.node ? wb_node_counters(in.node, worker->index) : NULL);
	wb_worker_enter(worker, (struct wb_arrival){in.node, in.port});
	wb_order_expire(ordering, worker->burst, sequence);
	wb_tag_tx_batches(worker->burst);
	wb_worker_leave(worker);
}

struct wb_stages *wb_stages_new(unsigned workers)
{
	return wb_stages_make(workers, fire_stage, fire_sequence);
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
				stage->ops->unreserve(stage->holding, worker->burst, run[i].packet);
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

static void take_for_sequence(struct wb_worker *worker, const struct wb_handed *run, unsigned count)
{
	struct wb_port_place in = run->ingress->places[wb_stages_in_use(worker->stages)];
	struct rte_mbuf *packets[WB_BURST];

	for (unsigned i = 0; i < count; i++) {
		packets[i] = run[i].packet;
		wb_shaper_credit(&worker->stages->holding, worker->burst, packets[i]);
		if (!in.exists)
			drop_orphan(worker, in.node, packets[i]);
	}
	if (!in.exists)
		return;
	wb_node_counters(in.node, worker->index)->queued -= count;
	wb_worker_recirculate(worker, (struct wb_arrival){in.node, in.port}, packets, count);
}

static unsigned take_from(struct wb_worker *worker, unsigned from)
{
	struct wb_handed entries[WB_BURST];
	unsigned count = wb_handoff_take(worker->handoff, from, worker->index, entries, WB_BURST);

	for (unsigned first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end].owner == entries[first].owner &&
		       entries[end].stage == entries[first].stage &&
		       entries[end].ingress == entries[first].ingress)
			end++;
		if (entries[first].stage)
			take_for_stage(worker, &entries[first], end - first);
		else if (entries[first].owner == WB_FOR_SEQUENCE)
			take_for_sequence(worker, &entries[first], end - first);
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
