#include "neighbour_wait.h"

#include <waybill/clock.h>

#include "dataplane/burst/vlan.h"
#include "dataplane/slow/neighbour.h"
#include "delay_line.h"

#define TIMEOUT WB_SECOND
#define RECHECK WB_MILLISECOND /* another worker may receive the neighbour's answer */

struct neighbour_wait {
	struct wb_stage stage;
	struct wb_delay_line line;      /* a packet's deadline is when it is given up */
	const struct rte_mbuf *unasked; /* the first to have come since the last solicitation */
};

static uint32_t *worker_total(const struct neighbour_wait *wait)
{
	return &wait->stage.holding->workers[wait->stage.owner].unresolved;
}

/* A dynamic threshold: a silent neighbour leaves room for the packets that wait for others. */
static void keep(struct neighbour_wait *wait, struct wb_burst *burst, struct rte_mbuf *m)
{
	if (wait->line.count + *worker_total(wait) >= 2 * WB_UNRESOLVED_SHARE)
		return wb_burst_discard(burst, m, WB_DROP_NO_NEIGHBOUR);
	wb_delay_line_add(&wait->line, m, wb_deadline_at(&burst->timers, burst->now + TIMEOUT));
	++*worker_total(wait);
	wb_stage_keep(burst);
	wait->unasked = wait->unasked ? wait->unasked : m;
	wb_stage_wake(&wait->stage, burst, burst->now);
}

static struct rte_mbuf *take(struct neighbour_wait *wait, uint64_t time)
{
	struct rte_mbuf *m = wb_delay_line_take(&wait->line, time);

	*worker_total(wait) -= m != NULL;
	wait->unasked = NULL;
	return m;
}

/* Once one packet waits, later ones to the neighbour wait behind it, so that none overtakes. */
static void pass(struct wb_stage *stage, struct wb_burst *burst, unsigned port)
{
	struct neighbour_wait *wait = (struct neighbour_wait *)stage;
	struct wb_tx_batch *batch = wb_tx_batch_of(burst, port);
	struct wb_mac peer = wb_egress_peer(&burst->node.table->egress[port]);
	unsigned count = batch->count;

	if (!count || WB_READ(burst->node.table->ingress[port].down))
		return;
	/* The answer may have come within this burst, but then the first packet is without it. */
	if (likely(!wait->line.count && !wb_mac_is_zero(peer) && burst->in_port != port &&
		   !rte_is_zero_ether_addr(&wb_frame(batch->packets[0])->ether.dst_addr)))
		return;
	wb_tx_batch_clear(batch);
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *m = batch->packets[i];
		const struct rte_ether_addr *to = &wb_frame(m)->ether.dst_addr;

		if (rte_is_zero_ether_addr(to) ||
		    (wait->line.count && memcmp(to, &peer, sizeof(peer)) == 0))
			keep(wait, burst, m);
		else
			wb_tx_batch_add(batch, m, m->pkt_len);
	}
}

void wb_solicit_configured(struct wb_burst *burst)
{
	const struct wb_image_view *image = &burst->node.table->image;
	const struct wb_port *port = &image->ports.at[burst->in_port];
	bool asked[WB_FAMILIES] = {false};

	if (port->peer.length)
		wb_solicit(burst, port->peer.ip, port->peer.family);
	for (uint32_t i = 0; !port->peer.length && i < port->sources.count; i++) {
		const struct wb_prefix *source = &image->prefixes.at[port->sources.first + i];

		if (!asked[source->family] && source->length == wb_family_bits(source->family)) {
			wb_solicit(burst, source->ip, source->family);
			asked[source->family] = true;
		}
	}
	wb_tag_tx_batches(burst);
}

/* With no `peer`, the neighbour is whoever has the destination of a packet that is for it. */
static void solicit_for(struct wb_burst *burst, const struct rte_mbuf *m)
{
	const union wb_ip_header *ip;
	unsigned at;

	if (burst->node.table->image.ports.at[burst->in_port].peer.length)
		return wb_solicit_configured(burst);
	wb_frame_past_tag(m, &at);
	ip = rte_pktmbuf_mtod_offset(m, const void *, at);
	wb_solicit(burst, wb_ip_destination(ip, wb_ip_family(ip)), wb_ip_family(ip));
	wb_tag_tx_batches(burst);
}

static void expire(struct wb_stage *stage, struct wb_burst *burst, unsigned port)
{
	struct neighbour_wait *wait = (struct neighbour_wait *)stage;
	struct wb_tx_batch *batch = wb_tx_batch_of(burst, port);
	struct wb_mac peer = wb_egress_peer(&burst->node.table->egress[port]);
	bool is_resolved = !wb_mac_is_zero(peer);
	struct rte_mbuf *m;

	if (wait->unasked && !is_resolved)
		solicit_for(burst, wait->unasked);
	while (wb_stage_may_release(burst, batch) &&
	       (m = take(wait, is_resolved ? WB_NEVER : burst->now))) {
		memcpy(wb_frame(m), &peer, sizeof(peer));
		if (is_resolved)
			wb_tx_batch_add(batch, wb_stage_release(burst, m), m->pkt_len);
		else
			wb_burst_discard(burst, wb_stage_release(burst, m), WB_DROP_NO_NEIGHBOUR);
	}
	if (wait->line.count)
		wb_stage_wake(stage, burst, is_resolved ? burst->now : burst->now + RECHECK);
}

static struct rte_mbuf *evict(struct wb_stage *stage, struct wb_burst *burst)
{
	return take((struct neighbour_wait *)stage, WB_NEVER);
}

const struct wb_stage_ops wb_neighbour_wait_stage = {
	.size = sizeof(struct neighbour_wait),
	.per_worker = true,
	.pass = pass,
	.expire = expire,
	.evict = evict,
};
