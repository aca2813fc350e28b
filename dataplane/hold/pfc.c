#include "pfc.h"

#include <waybill/clock.h>

#define OPCODE 0x0101
#define QUANTUM_BITS 512
#define FRAME_BYTES 60
#define BUDGET_REFILL 16 /* a NIC earns back one part of pause in so many of time */

struct pfc_frame {
	struct rte_ether_hdr ether;
	rte_be16_t opcode;
	rte_be16_t priorities;
	rte_be16_t quanta[WB_PRIORITIES]; /* 0 resumes */
} __rte_packed __rte_aligned(2);

static uint64_t duration(uint16_t quanta, uint64_t rate)
{
	return (uint64_t)quanta * QUANTUM_BITS * WB_SECOND / rate;
}

static struct rte_mbuf *tell(struct wb_burst *burst, struct wb_shaper *shaper, unsigned port)
{
	struct rte_mbuf *m = burst->make(burst->context, NULL);
	struct pfc_frame *frame;

	if (!m)
		return NULL;
	m->pkt_len = m->data_len = FRAME_BYTES;
	frame = memset(wb_frame(m), 0, FRAME_BYTES);
	*frame = (struct pfc_frame){
		{{{0x01, 0x80, 0xc2, 0, 0, 1}}, .ether_type = RTE_BE16(WB_ETHER_TYPE_MAC_CONTROL)},
		RTE_BE16(OPCODE),
		rte_cpu_to_be_16(shaper->pausing | shaper->told)};
	memcpy(&frame->ether.src_addr, &burst->node.table->egress[port].macs.own,
	       sizeof(struct wb_mac));
	for (unsigned priority = 0; priority < WB_PRIORITIES; priority++)
		frame->quanta[priority] = shaper->pausing & 1 << priority ? UINT16_MAX : 0;
	shaper->told = shaper->pausing;
	burst->node.counters->generated++;
	burst->node.counters->ports[port].pauses_sent += shaper->pausing != 0;
	return m;
}

struct rte_mbuf *wb_pfc_make(struct wb_burst *burst, unsigned port)
{
	struct wb_shaper *shaper = burst->node.shapers[port];
	uint64_t rate = burst->node.table->image.ports.at[port].queues.rate;
	struct rte_mbuf *m;

	if (shaper->pausing == shaper->told &&
	    (!shaper->pausing || burst->now < shaper->tell_again))
		return NULL;
	m = tell(burst, shaper, port);
	if (m)
		shaper->tell_again = burst->now + duration(UINT16_MAX / 2, rate);
	return m;
}

struct rte_mbuf *wb_pfc_give_up(struct wb_burst *burst, struct wb_shaper *shaper, unsigned port)
{
	shaper->pausing = 0;
	return shaper->told ? tell(burst, shaper, port) : NULL;
}

/*
 * A neighbour that never lets go would back traffic up through the whole fabric. So once a pause
 * has lasted for the watchdog's time, the port sends regardless for as long again.
 * False while it does.
 */
static bool pause_class(struct wb_class *class, uint64_t now, uint64_t until, uint64_t watchdog)
{
	bool has_outlasted = watchdog && class->paused_until == class->paused_since + watchdog;

	if (has_outlasted && now >= class->paused_until && now < class->paused_until + watchdog)
		return false;
	if (class->paused_until <= now)
		class->paused_since = now;
	class->paused_until = watchdog ? RTE_MIN(until, class->paused_since + watchdog) : until;
	return true;
}

/*
 * Once the queue behind a NIC's pause has reached `xon`, the pause spreads to links that other
 * tenants use. Such pauses draw on a token bucket of the watchdog's time, which a NIC cannot reset
 * by resuming for an instant, as it can the watchdog. Returns when the pause is to end.
 */
static uint64_t charge_pause(struct wb_class *class, const struct wb_queueing *settings,
			     uint64_t now, uint64_t until)
{
	uint64_t depth = settings->watchdog * WB_MICROSECOND, spent;

	/* This frame replaces what was left of the last pause. */
	if (class->charged_until > now)
		class->budget_full_at -= (class->charged_until - now) * BUDGET_REFILL;
	class->charged_until = now;
	if (!depth || class->bytes < settings->xon)
		return until;
	class->budget_full_at = RTE_MAX(class->budget_full_at, now);
	spent = (class->budget_full_at - now) / BUDGET_REFILL;
	class->charged_until = RTE_MIN(until, now + depth - RTE_MIN(spent, depth));
	class->budget_full_at += (class->charged_until - now) * BUDGET_REFILL;
	return class->charged_until;
}

bool wb_pfc_take(struct wb_burst *burst, const struct rte_mbuf *m)
{
	const struct wb_port *port = &burst->node.table->image.ports.at[burst->in_port];
	const struct wb_queueing *settings = &port->queues;
	struct wb_port_counters *counters = &burst->node.counters->ports[burst->in_port];
	struct wb_shaper *shaper = wb_shaper_of(&burst->node, burst->in_port);
	const struct pfc_frame *frame = rte_pktmbuf_mtod(m, const void *);
	bool pauses = false;

	if (!shaper || !settings->pfc || m->data_len < sizeof(*frame) ||
	    frame->opcode != RTE_BE16(OPCODE))
		return false;
	for (unsigned priority = 0; priority < WB_PRIORITIES; priority++) {
		uint16_t quanta = rte_be_to_cpu_16(frame->quanta[priority]);
		uint64_t asked = burst->now + duration(quanta, settings->rate), until = asked;
		struct wb_class *class = &shaper->classes[priority];

		if (!(rte_be_to_cpu_16(frame->priorities) & settings->pfc & 1 << priority))
			continue;
		if (port->role == WB_ROLE_NIC)
			until = charge_pause(class, settings, burst->now, asked);
		if (!pause_class(class, burst->now, until, settings->watchdog * WB_MICROSECOND) ||
		    until < asked)
			counters->pauses_ignored += quanta != 0;
		pauses |= quanta != 0;
	}
	counters->pauses_received += pauses;
	if (shaper->queue.waiting)
		wb_shaper_wake(shaper, RTE_MAX(shaper->free_at, burst->now));
	return true;
}
