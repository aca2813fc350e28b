#include "fault.h"

#include <waybill/channel.h>

#include "waiting.h"

#define CERTAIN (UINT64_C(1) << 32)

const json_t *wb_link_fault(const struct wb_link *link, const json_t *faults)
{
	if (json_object_size(faults) == 0)
		return NULL;
	return json_object_get(faults, wb_tx_port_direction(link->tx_port).s);
}

static uint64_t chance(const json_t *fault, const char *key)
{
	return (uint64_t)(json_number_value(json_object_get(fault, key)) * CERTAIN);
}

void wb_link_set_fault(struct wb_link *link, const json_t *fault)
{
	WB_WRITE(link->fault.loss, chance(fault, "loss"));
	WB_WRITE(link->fault.corruption, chance(fault, "corrupt"));
	WB_WRITE(link->fault.delay, (uint64_t)wb_json_number(fault, "delay"));
	WB_WRITE(link->fault.mtu, (uint64_t)wb_json_number(fault, "mtu"));
}

static uint32_t roll(struct wb_worker *worker)
{
	return (uint32_t)wb_hash_pair(((struct wb_waiting *)worker->context)->random++,
				      worker->index);
}

/* Flips a bit near the end, as a fault would that the frame check sequence does not cover. */
static void corrupt(struct wb_worker *worker, struct rte_mbuf *m)
{
	struct rte_mbuf *last = rte_pktmbuf_lastseg(m);
	uint8_t *bytes = rte_pktmbuf_mtod(last, uint8_t *);
	uint32_t dice = roll(worker);

	if (last->data_len)
		bytes[last->data_len - 1 - dice / 8 % RTE_MIN(last->data_len, 4)] ^= 1 << dice % 8;
}

static bool is_faulty(const struct wb_link *link)
{
	return WB_READ(link->fault.loss) | WB_READ(link->fault.corruption) |
	       WB_READ(link->fault.delay) | WB_READ(link->fault.mtu);
}

static bool is_too_big(const struct wb_link *link, const struct rte_mbuf *m)
{
	uint64_t mtu = WB_READ(link->fault.mtu);
	unsigned header;

	wb_frame_past_tag(m, &header);
	return mtu && m->pkt_len > header + mtu;
}

/*
 * True if the packet goes on now. If not, it has been taken: to the port, a lost one has been sent,
 * as on a real cable, and a delayed one has not, yet.
 */
static bool survives(struct wb_worker *worker, const struct wb_link *link, struct rte_mbuf *m)
{
	struct wb_port_counters *counters =
		&worker->burst->node.counters->ports[wb_link_port(link)];
	uint64_t delay = WB_READ(link->fault.delay);
	bool lost = roll(worker) < WB_READ(link->fault.loss) || is_too_big(link, m);

	if (roll(worker) < WB_READ(link->fault.corruption))
		corrupt(worker, m);
	if (!lost && !delay)
		return true;
	counters->tx_packets += lost;
	counters->tx_bytes += lost ? m->pkt_len : 0;
	counters->lost += lost;
	if (lost || !wb_waiting_add(worker, link, m, worker->burst->now + delay, false))
		wb_burst_discard(worker->burst, m, lost ? WB_DROP_LINK_FAULT : WB_DROP_QUEUE_FULL);
	return false;
}

void wb_link_degrade(struct wb_tx_port *tx_port, struct wb_worker *worker,
		     struct wb_tx_batch *queue)
{
	const struct wb_link *link = tx_port->context;
	unsigned count = queue->count;

	if (likely(!is_faulty(link)) || !WB_READ(link->up))
		return;
	queue->count = 0;
	for (unsigned i = 0; i < count; i++) {
		if (survives(worker, link, queue->packets[i]))
			queue->packets[queue->count++] = queue->packets[i];
		else
			queue->bytes -= queue->packets[i]->pkt_len;
	}
}

void wb_link_degrade_arrivals(struct wb_worker *worker, const struct wb_link *sender,
			      struct wb_receiver *receiver)
{
	unsigned count = receiver->count;
	struct wb_port_counters *counters;

	if (!is_faulty(sender))
		return;
	wb_worker_enter(worker, wb_link_arrival(sender));
	counters = &worker->burst->node.counters->ports[wb_link_port(sender)];
	receiver->count = 0;
	for (unsigned i = 0; i < count; i++) {
		if (survives(worker, sender, receiver->packets[i])) {
			receiver->packets[receiver->count++] = receiver->packets[i];
		} else {
			/* The sender has counted it already. */
			counters->tx_packets--;
			counters->tx_bytes -= receiver->packets[i]->pkt_len;
		}
	}
	wb_worker_leave(worker);
}
