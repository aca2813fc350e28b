#include "waiting.h"

#include <waybill/clock.h>

#include "dataplane/burst/vlan.h"
#include "dataplane/slow/neighbour.h"

#define HOLD_TIME WB_SECOND
#define HOLD_CHECK WB_MILLISECOND /* another worker may hear the neighbour's answer */

/* A dynamic threshold: a silent neighbour leaves room for the packets that wait for others. */
static bool may_hold(const struct wb_waiting *waiting, const struct wb_link *link)
{
	unsigned own = 0;

	for (unsigned i = 0; waiting->held >= WB_MAX_HELD && i < waiting->count; i++)
		own += waiting->at[i].held && waiting->at[i].link == link->key;
	return own + waiting->held < 2 * WB_MAX_HELD;
}

bool wb_waiting_add(struct wb_worker *worker, const struct wb_link *link, struct rte_mbuf *m,
		    uint64_t due, bool held)
{
	struct wb_waiting *waiting = worker->context;

	if (waiting->count == WB_MAX_WAITING || (held && !may_hold(waiting, link)))
		return false;
	waiting->due = RTE_MIN(waiting->count ? waiting->due : UINT64_MAX, held ? 0 : due);
	waiting->at[waiting->count++] =
		(struct wb_waiter){m, link->key, link->tx_port->node->table->name_hash, due, held};
	waiting->held += held;
	worker->burst->node.counters->queued++;
	return true;
}

/* Whether any of the first `count` waiters is the link's. */
static bool is_holding_for(const struct wb_waiting *waiting, unsigned count,
			   const struct wb_link *link)
{
	for (unsigned i = 0; waiting->held && i < count; i++)
		if (waiting->at[i].link == link->key)
			return true;
	return false;
}

/* Once one packet waits, later ones to the neighbour wait behind it, so that none overtakes. */
void wb_link_hold(struct wb_tx_port *tx_port, struct wb_worker *worker, struct wb_tx_batch *queue)
{
	const struct wb_link *link = tx_port->context;
	struct wb_waiting *waiting = worker->context;
	bool behind = !waiting->releasing && is_holding_for(waiting, waiting->count, link);
	unsigned count = queue->count;

	if (!WB_READ(link->up))
		return;
	/* The answer may have come within this burst, but then the first packet is without it. */
	if (likely(!behind &&
		   !rte_is_zero_ether_addr(&wb_frame(queue->packets[0])->ether.dst_addr) &&
		   !wb_mac_is_zero(wb_egress_peer(wb_link_egress(link))) &&
		   worker->burst->in_port != wb_link_port(link)))
		return;
	queue->count = 0;
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *m = queue->packets[i];
		const struct rte_ether_addr *to = &wb_frame(m)->ether.dst_addr;

		if (!rte_is_zero_ether_addr(to) &&
		    (!behind || memcmp(to, wb_link_egress(link), sizeof(*to)) != 0)) {
			queue->packets[queue->count++] = m;
			continue;
		}
		behind = true;
		queue->bytes -= m->pkt_len;
		if (!wb_waiting_add(worker, link, m, worker->burst->now + HOLD_TIME, true))
			wb_burst_discard(worker->burst, m, WB_DROP_NO_NEIGHBOUR);
	}
}

static void solicit_known(struct wb_burst *burst, const struct wb_port *port)
{
	const struct wb_prefix *sources =
		&burst->node.table->image.prefixes.at[port->sources.first];
	bool asked[WB_FAMILIES] = {false};

	if (port->peer.length)
		return wb_solicit(burst, port->peer.ip, port->peer.family);
	for (const struct wb_prefix *source = sources; source < sources + port->sources.count;
	     source++) {
		if (!asked[source->family] && source->length == wb_family_bits(source->family)) {
			wb_solicit(burst, source->ip, source->family);
			asked[source->family] = true;
		}
	}
}

/* With no `peer`, the neighbour is whoever has the destination of a packet that is for it. */
static void solicit_for(struct wb_worker *worker, const struct wb_link *link,
			const struct rte_mbuf *m)
{
	const struct wb_port *port = wb_tx_port_config(link->tx_port);
	const union wb_ip_header *ip = rte_pktmbuf_mtod_offset(
		m, const void *, WB_ETHER_BYTES + (port->vlan ? sizeof(struct rte_vlan_hdr) : 0));
	enum wb_family family = wb_ip_family(ip);

	if (port->peer.length)
		solicit_known(worker->burst, port);
	else
		wb_solicit(worker->burst, wb_ip_destination(ip, family), family);
	wb_tag_tx_batches(worker->burst);
}

void wb_link_solicit(struct wb_worker *worker, const struct wb_link *link)
{
	if (!link->resolves || !WB_READ(link->up))
		return;
	wb_worker_enter(worker, wb_link_arrival(link));
	solicit_known(worker->burst, wb_tx_port_config(link->tx_port));
	wb_tag_tx_batches(worker->burst);
	wb_worker_leave(worker);
}

/* True if the packet goes on waiting, as it must if it is `behind` one that does. */
static bool attend(struct wb_worker *worker, const struct wb_link *link, struct wb_waiter *waiter,
		   bool ask, bool behind)
{
	struct wb_mac peer = wb_egress_peer(wb_link_egress(link));
	struct wb_tx_port *tx_port = link->tx_port;
	struct wb_burst *burst = worker->burst;
	bool resolved = waiter->held && !behind && !wb_mac_is_zero(peer),
	     waits = !resolved && burst->now < waiter->due;

	if (waits && !ask)
		return true;
	wb_worker_enter(worker, wb_link_arrival(link));
	burst->node.counters->queued -= !waits;
	if (waits) {
		solicit_for(worker, link, waiter->packet);
	} else if (resolved) {
		memcpy(wb_frame(waiter->packet), &peer, sizeof(peer));
		wb_burst_send(burst, wb_link_port(link), waiter->packet, waiter->packet->pkt_len);
	} else if (!waiter->held && tx_port->peer && WB_READ(link->up) &&
		   wb_wire_send(tx_port, worker, &waiter->packet, 1)) {
		burst->node.counters->ports[wb_link_port(link)].tx_packets++;
		burst->node.counters->ports[wb_link_port(link)].tx_bytes += waiter->packet->pkt_len;
	} else {
		wb_burst_discard(burst, waiter->packet,
				 waiter->held ? WB_DROP_NO_NEIGHBOUR : WB_DROP_LINK_DOWN);
	}
	wb_worker_leave(worker);
	return waits;
}

void wb_waiting_release(struct wb_worker *worker, const struct wb_generation *generation)
{
	struct wb_waiting *waiting = worker->context;
	unsigned count = waiting->count, kept = 0;
	uint64_t now = worker->burst->now, due = UINT64_MAX, asked_for = 0;

	/* Packets that are sent from here must not queue behind themselves. */
	waiting->releasing = true;
	for (unsigned i = 0; i < waiting->count; i++) {
		struct wb_waiter waiter = waiting->at[i];
		const struct wb_link *link = wb_generation_link(generation, waiter.link);
		bool ask = waiter.held && !waiter.asked && waiter.link != asked_for;
		bool behind = link && waiter.held && is_holding_for(waiting, kept, link);

		waiter.asked = true;
		asked_for = waiter.held ? waiter.link : asked_for;
		if (link && (i >= count || attend(worker, link, &waiter, ask, behind))) {
			waiting->at[kept++] = waiter;
			due = RTE_MIN(due, waiter.held ? now + HOLD_CHECK : waiter.due);
			continue;
		}
		waiting->held -= waiter.held;
		if (!link)
			wb_generation_discard(generation, waiter.node, worker, waiter.packet);
	}
	waiting->releasing = false;
	waiting->count = kept;
	waiting->due = due;
}
