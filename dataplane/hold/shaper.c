#include "shaper.h"

#include <waybill/clock.h>

#include "pfc.h"
#include "signals.h"

/* Shares of the free buffers at which an arrival port pauses its neighbour, and resumes it. */
#define XOFF_DIVISOR 4
#define XON_DIVISOR 8

/* One port's pass. */
struct pass {
	struct wb_burst *burst;
	struct wb_shaper *shaper;
	const struct wb_queueing *settings;
	struct wb_port_counters *counters;
};

/* A packet that asks to wait. */
struct arrival {
	struct rte_mbuf *packet;
	struct wb_traffic traffic;
	struct wb_source_queue *source; /* NULL if it has nothing at the port */
};

static struct arrival arrival_of(const struct pass *pass, struct rte_mbuf *m)
{
	struct wb_traffic traffic = wb_frame_classify(m);

	return (struct arrival){m, traffic,
				wb_fair_queue_find(&pass->shaper->queue, traffic.source)};
}

/*
 * No queue may hold more buffers than are free: the dynamic threshold of Choudhury and Hahne
 * (1998), under which some always are. A quarter of the pool is left to the devices' rings.
 */
static uint32_t free_buffers(const struct wb_shaper *shaper, const struct rte_mbuf *m)
{
	uint32_t usable = m->pool->size / 4 * 3;

	return shaper->buffers_in_use ? usable - RTE_MIN(usable, *shaper->buffers_in_use)
				      : UINT32_MAX;
}

/* A buffer that others have filled still has room for a source with less than an even share. */
static bool fits(const struct pass *pass, const struct arrival *arrival, uint32_t used,
		 uint32_t buffer)
{
	uint64_t needed = (uint64_t)used + arrival->packet->pkt_len;
	uint32_t own =
		arrival->source ? arrival->source->fifos[arrival->traffic.priority].bytes : 0;

	return needed <= buffer || (needed <= 2 * (uint64_t)buffer &&
				    own < buffer / (pass->shaper->queue.source_count + 1));
}

static uint32_t packets_of(const struct wb_source_queue *source)
{
	return source ? source->packets : 0;
}

static enum wb_drop append(const struct pass *pass, const struct arrival *arrival,
			   struct wb_shaper *ingress)
{
	struct wb_shaper *shaper = pass->shaper;
	struct wb_source_queue *source = arrival->source;
	struct rte_mbuf *m = arrival->packet;

	if (!source) {
		struct rte_mbuf *storage = pass->burst->make(pass->burst->context, NULL);

		if (!storage)
			return WB_DROP_NO_BUFFER;
		source = wb_fair_queue_add(&shaper->queue, arrival->traffic.source, storage);
	}
	wb_ticket_of(m)->ingress = ingress;
	wb_fair_queue_enqueue(&shaper->queue, source, arrival->traffic.priority, m);
	shaper->classes[arrival->traffic.priority].bytes += m->pkt_len;
	shaper->bytes += m->pkt_len;
	if (shaper->buffers_in_use)
		++*shaper->buffers_in_use;
	pass->burst->node.counters->queued++;
	return WB_DROP_NONE;
}

/* The buffer beyond `xoff` is headroom, for what is on its way when the pause goes out. */
static enum wb_drop admit_lossless(const struct pass *pass, const struct arrival *arrival,
				   struct wb_shaper *ingress, const struct wb_queueing *at_ingress)
{
	unsigned priority = arrival->traffic.priority;
	struct wb_class *account = &ingress->classes[priority];
	uint32_t spare = free_buffers(pass->shaper, arrival->packet);
	enum wb_drop refusal;

	if (!fits(pass, arrival, account->held, at_ingress->buffer) ||
	    RTE_MIN(account->held_packets, packets_of(arrival->source)) >= spare)
		return WB_DROP_QUEUE_FULL;
	refusal = append(pass, arrival, ingress);
	if (refusal)
		return refusal;
	account->held += arrival->packet->pkt_len;
	account->held_packets++;
	if ((account->held > at_ingress->xoff || account->held_packets > spare / XOFF_DIVISOR) &&
	    !(ingress->pausing & 1 << priority)) {
		ingress->pausing |= 1 << priority;
		ingress->xon = at_ingress->xon;
		wb_shaper_wake(ingress, RTE_MAX(ingress->free_at, pass->burst->now));
	}
	return WB_DROP_NONE;
}

static enum wb_drop admit_lossy(const struct pass *pass, const struct arrival *arrival)
{
	if (!fits(pass, arrival, pass->shaper->classes[arrival->traffic.priority].bytes,
		  pass->settings->buffer) ||
	    packets_of(arrival->source) >= free_buffers(pass->shaper, arrival->packet))
		return WB_DROP_QUEUE_FULL;
	return append(pass, arrival, NULL);
}

static enum wb_drop admit(const struct pass *pass, struct rte_mbuf *m)
{
	const struct wb_burst *burst = pass->burst;
	const struct wb_queueing *at_ingress =
		&burst->node.table->image.ports.at[burst->in_port].queues;
	struct wb_shaper *ingress = burst->node.shapers[burst->in_port];
	struct arrival arrival = arrival_of(pass, m);
	enum wb_drop refusal;

	if (ingress && at_ingress->pfc & 1 << arrival.traffic.priority)
		return admit_lossless(pass, &arrival, ingress, at_ingress);
	refusal = admit_lossy(pass, &arrival);
	if (refusal != WB_DROP_QUEUE_FULL || !pass->settings->trim ||
	    arrival.traffic.priority >= WB_FIRST_EXPEDITED || !wb_frame_trim_roce(m))
		return refusal;
	pass->counters->trimmed++;
	arrival = arrival_of(pass, m);
	return admit_lossy(pass, &arrival);
}

static void credit_ingress(struct wb_shaper *ingress, unsigned priority, const struct rte_mbuf *m,
			   uint64_t now)
{
	struct wb_class *account = &ingress->classes[priority];

	account->held -= m->pkt_len;
	account->held_packets--;
	if (ingress->pausing & 1 << priority && account->held <= ingress->xon &&
	    account->held_packets <= free_buffers(ingress, m) / XON_DIVISOR) {
		ingress->pausing &= ~(1 << priority);
		wb_shaper_wake(ingress, RTE_MAX(ingress->free_at, now));
	}
}

static struct wb_dequeued take(struct wb_shaper *shaper, uint8_t open, uint64_t now)
{
	struct wb_dequeued next = wb_fair_queue_dequeue(&shaper->queue, open);
	struct rte_mbuf *m = next.packet;

	if (!m)
		return next;
	shaper->classes[next.priority].bytes -= m->pkt_len;
	shaper->bytes -= m->pkt_len;
	if (shaper->buffers_in_use)
		--*shaper->buffers_in_use;
	if (wb_ticket_of(m)->ingress)
		credit_ingress(wb_ticket_of(m)->ingress, next.priority, m, now);
	return next;
}

struct rte_mbuf *wb_shaper_take(struct wb_shaper *shaper, uint64_t now)
{
	return take(shaper, UINT8_MAX, now).packet;
}

/* A new table may have made the priority lossy since its pause began. */
static uint64_t paused_until(const struct pass *pass, unsigned priority)
{
	return pass->settings->pfc & 1 << priority ? pass->shaper->classes[priority].paused_until
						   : 0;
}

/* The priorities that have packets and are not paused, as a mask. */
static uint8_t open_priorities(const struct pass *pass)
{
	uint8_t open = 0;

	for (unsigned left = pass->shaper->queue.waiting; left; left &= left - 1)
		open |= (paused_until(pass, rte_bsf32(left)) <= pass->burst->now)
			<< rte_bsf32(left);
	return open;
}

/* DCQCN's congestion point: never up to Kmin, up to Pmax at Kmax, and always beyond. */
static bool is_congested(const struct pass *pass, uint64_t behind)
{
	const struct wb_queueing *settings = pass->settings;
	uint64_t dice;

	if (!settings->ecn || behind <= settings->kmin)
		return false;
	if (behind > settings->kmax)
		return true;
	dice = wb_hash_pair(wb_hash_pair(pass->shaper->random++, 0), 0) % WB_CERTAIN;
	return dice * (settings->kmax - settings->kmin) <
	       (uint64_t)settings->pmax * (behind - settings->kmin);
}

/*
 * A packet is marked as it leaves, so that the mark is as fresh as can be. A source is not marked
 * for the backlog of others, or one that ignores its marks would drive the rest off the link.
 */
static struct rte_mbuf *release(const struct pass *pass)
{
	struct wb_dequeued next = take(pass->shaper, open_priorities(pass), pass->burst->now);
	uint64_t depth = pass->shaper->classes[next.priority].bytes;

	if (!next.packet)
		return NULL;
	pass->burst->node.counters->queued--;
	if (is_congested(pass, RTE_MIN(depth, next.scaled_depth)))
		pass->counters->marked += wb_frame_mark(next.packet, pass->settings->last_hop);
	return next.packet;
}

static void occupy(const struct pass *pass, const struct rte_mbuf *m)
{
	struct wb_shaper *shaper = pass->shaper;
	uint64_t now = pass->burst->now, bits = 8 * (uint64_t)(m->pkt_len + WB_WIRE_OVERHEAD);

	if (shaper->free_at + shaper->slack < now) {
		shaper->free_at = now - shaper->slack;
		shaper->excess = 0;
	}
	shaper->excess += bits * WB_SECOND;
	shaper->free_at += shaper->excess / pass->settings->rate;
	shaper->excess %= pass->settings->rate;
}

static uint64_t next_due(const struct pass *pass)
{
	const struct wb_shaper *shaper = pass->shaper;
	uint64_t due = shaper->pausing != shaper->told ? 0
		       : shaper->pausing               ? shaper->tell_again
						       : UINT64_MAX;

	for (unsigned left = shaper->queue.waiting; left; left &= left - 1)
		due = RTE_MIN(due, paused_until(pass, rte_bsf32(left)));
	return RTE_MAX(due, RTE_MAX(shaper->free_at, pass->burst->now));
}

void wb_shaper_pass(struct wb_burst *burst, unsigned port)
{
	const struct pass pass = {burst, burst->node.shapers[port],
				  &burst->node.table->image.ports.at[port].queues,
				  &burst->node.counters->ports[port]};
	struct wb_tx_batch *queue = wb_tx_batch_of(burst, port);

	for (unsigned i = 0; i < queue->count; i++) {
		enum wb_drop refusal = admit(&pass, queue->packets[i]);

		if (refusal)
			wb_burst_discard(burst, queue->packets[i], refusal);
	}
	queue->bytes = queue->count = 0;
	/* The port may refuse all that it is given, and the discards must have room for that. */
	while (pass.shaper->free_at <= burst->now &&
	       queue->count + burst->discard_count < WB_BURST) {
		struct rte_mbuf *m = wb_pfc_make(burst, port);

		if (!m && !(m = release(&pass)))
			break;
		occupy(&pass, m);
		wb_tx_batch_add(queue, m, m->pkt_len);
	}
	pass.counters->backlog += (uint64_t)pass.shaper->bytes - pass.shaper->shown;
	pass.shaper->shown = pass.shaper->bytes;
	if (pass.shaper->due <= burst->now)
		pass.shaper->due = UINT64_MAX;
	wb_shaper_wake(pass.shaper, next_due(&pass));
}

uint64_t wb_shaper_backlog(const struct wb_burst *burst, unsigned port)
{
	const struct wb_shaper *shaper = wb_shaper_of(&burst->node, port);
	uint64_t bytes = burst->queues[1 + port].bytes;

	if (shaper && shaper->free_at > burst->now)
		bytes += (shaper->free_at - burst->now) *
			 burst->node.table->image.ports.at[port].queues.rate / (8 * WB_SECOND);
	return bytes + (shaper ? shaper->bytes : 0);
}
