#include "fault.h"

#include "dataplane/hold/delay_line.h"

struct faulty_link {
	struct wb_stage stage;
	struct wb_delay_line line;
};

static const struct wb_link *link_of(const struct wb_burst *burst, unsigned port)
{
	return burst->worker->node->tx_ports[port].context;
}

static uint32_t *worker_total(const struct wb_stage *stage)
{
	return &stage->holding->workers[stage->owner].delayed;
}

static bool happens(struct wb_stage *stage, uint64_t chance)
{
	return (uint32_t)wb_stage_random(stage) < chance;
}

/* Flips a bit near the end, as a fault would that the frame check sequence does not cover. */
static void corrupt(struct wb_stage *stage, struct rte_mbuf *m)
{
	struct rte_mbuf *last = rte_pktmbuf_lastseg(m);
	uint8_t *bytes = rte_pktmbuf_mtod(last, uint8_t *);
	uint32_t dice = (uint32_t)wb_stage_random(stage);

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

/* `sign` is 1 to count a packet as sent, and -1 to take that back. */
static void count_sent(struct wb_burst *burst, unsigned port, uint32_t bytes, int64_t sign)
{
	burst->node.counters->ports[port].tx_packets += sign;
	burst->node.counters->ports[port].tx_bytes += sign * bytes;
}

static void delay(struct wb_stage *stage, struct wb_burst *burst, struct rte_mbuf *m, uint64_t time)
{
	struct wb_delay_line *line = &((struct faulty_link *)stage)->line;

	if (*worker_total(stage) == WB_MAX_DELAYED)
		return wb_burst_discard(burst, m, WB_DROP_QUEUE_FULL);
	++*worker_total(stage);
	wb_stage_keep(burst);
	wb_delay_line_add(line, m, wb_deadline_at(&burst->timers, burst->now + time));
	wb_delay_line_arm(line, &burst->timers, &stage->timer);
}

/*
 * True if the packet goes on now. If not, it has been taken: to the port, a lost one has been sent,
 * as on a real cable, and a delayed one has not, yet.
 */
static bool survives(struct wb_stage *stage, struct wb_burst *burst, const struct wb_link *link,
		     struct rte_mbuf *m)
{
	uint64_t time = WB_READ(link->fault.delay);
	bool lost = happens(stage, WB_READ(link->fault.loss)) || is_too_big(link, m);

	if (happens(stage, WB_READ(link->fault.corruption)))
		corrupt(stage, m);
	if (lost) {
		count_sent(burst, wb_link_port(link), m->pkt_len, 1);
		burst->node.counters->ports[wb_link_port(link)].lost++;
		wb_burst_discard(burst, m, WB_DROP_LINK_FAULT);
	} else if (time) {
		delay(stage, burst, m, time);
	}
	return !lost && !time;
}

static void pass(struct wb_stage *stage, struct wb_burst *burst, unsigned port)
{
	const struct wb_link *link = link_of(burst, port);
	struct wb_tx_batch *batch = wb_tx_batch_of(burst, port);
	unsigned count = batch->count;

	/* What a tc placer sends meets the fault on arrival. */
	if (likely(!is_faulty(link)) || !WB_READ(link->up) || wb_tx_port_config(link->tx_port)->tc)
		return;
	wb_tx_batch_clear(batch);
	for (unsigned i = 0; i < count; i++)
		if (survives(stage, burst, link, batch->packets[i]))
			wb_tx_batch_add(batch, batch->packets[i], batch->packets[i]->pkt_len);
}

void wb_fault_apply_on_arrival(struct wb_worker *worker, const struct wb_link *sender,
			       struct wb_receiver *receiver)
{
	struct wb_stage *const *stage = sender->tx_port->stages;
	unsigned count = receiver->count;

	if (!is_faulty(sender))
		return;
	while ((*stage)->ops != &wb_fault_stage)
		stage++;
	wb_worker_enter(worker, wb_link_arrival(sender));
	receiver->count = 0;
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *m = receiver->packets[i];

		if (survives(wb_stage_for(*stage, worker->index), worker->burst, sender, m))
			receiver->packets[receiver->count++] = m;
		else /* The kernel has counted it already. */
			count_sent(worker->burst, wb_link_port(sender), m->pkt_len, -1);
	}
	wb_worker_leave(worker);
}

static struct rte_mbuf *take(struct wb_stage *stage, uint64_t time)
{
	struct rte_mbuf *m = wb_delay_line_take(&((struct faulty_link *)stage)->line, time);

	*worker_total(stage) -= m != NULL;
	return m;
}

/* A tc placer's packet has been through its device once, so it goes straight to the far node. */
static void resume_arrival(struct wb_burst *burst, const struct wb_link *link, struct rte_mbuf *m)
{
	if (link->tx_port->peer && WB_READ(link->up) &&
	    wb_wire_send(link->tx_port, burst->worker, &m, 1))
		count_sent(burst, wb_link_port(link), m->pkt_len, 1);
	else
		wb_burst_discard(burst, m, WB_DROP_LINK_DOWN);
}

static void expire(struct wb_stage *stage, struct wb_burst *burst, unsigned port)
{
	const struct wb_link *link = link_of(burst, port);
	struct rte_mbuf *m;

	for (unsigned i = 0; i < WB_BURST && (m = take(stage, burst->now)); i++) {
		wb_stage_release(burst, m);
		if (wb_tx_port_config(link->tx_port)->tc)
			resume_arrival(burst, link, m);
		else
			wb_tx_batch_add(wb_tx_batch_of(burst, port), m, m->pkt_len);
	}
	wb_delay_line_arm(&((struct faulty_link *)stage)->line, &burst->timers, &stage->timer);
}

static struct rte_mbuf *evict(struct wb_stage *stage, struct wb_burst *burst)
{
	return take(stage, WB_NEVER);
}

const struct wb_stage_ops wb_fault_stage = {
	.size = sizeof(struct faulty_link),
	.per_worker = true,
	.pass = pass,
	.expire = expire,
	.evict = evict,
};
