#include "network.h"

#include "dataplane/base/pages.h"
#include "dataplane/hold/shaper.h"
#include "dataplane/port/pool.h"

#define NIC 0
#define ROOM 256 /* for any headers, and for a probe */
#define FIRST_POOL 8191

/* One port's end of a link. It is its tx port's context. */
struct wb_cable {
	struct wb_shaper shaper;
	struct wb_network *network;
	struct wb_arrival end;
};

/* Pools cannot grow, so each new one is as large as all before it. */
struct rte_mbuf *wb_network_packet(struct wb_network *network)
{
	struct wb_job *job = network->topology.job;
	struct rte_mempool *pool;

	for (size_t tried = 0; tried < network->pools.count; tried++) {
		struct rte_mbuf *m = rte_pktmbuf_alloc(network->pools.at[network->pool]);

		if (m)
			return m;
		network->pool = (network->pool + 1) % network->pools.count;
	}
	pool = wb_pool_new((struct wb_pool_shape){FIRST_POOL << network->pools.count, ROOM,
						  .socket = SOCKET_ID_ANY},
			   job->err);
	job->failed |= !pool;
	return pool ? rte_pktmbuf_alloc(*WB_APPEND(network->pools) = pool) : NULL;
}

static struct rte_mbuf *make(void *network, const struct rte_mbuf *cause)
{
	return wb_network_packet(network);
}

static void drain(void *subject, struct rte_mbuf *unused)
{
	struct wb_cable *cable = subject;

	if (cable->shaper.due <= cable->network->events.now)
		wb_worker_drain(cable->network->topology.job->worker, cable->end);
}

static void remind(struct wb_shaper *shaper)
{
	struct wb_cable *cable = (struct wb_cable *)shaper;

	wb_events_add(&cable->network->events, shaper->due, drain, cable, NULL);
}

static struct wb_node *equip(struct wb_network *network, struct wb_node *node)
{
	struct wb_cable *cables;

	if (!node || node->tx_ports[0].context)
		return node;
	cables = *WB_APPEND(network->cables) =
		wb_alloc(node->table->image.ports.count, sizeof(*cables));
	for (uint32_t port = 0; port < node->table->image.ports.count; port++) {
		cables[port] = (struct wb_cable){
			{remind,
			 .random = wb_hash_pair(node->table->name_hash + port, network->seed),
			 .due = UINT64_MAX},
			network,
			{node, port}};
		node->tx_ports[port].context = &cables[port];
		if (node->table->image.ports.at[port].queues.rate)
			wb_node_set_shaper(node, port, &cables[port].shaper);
	}
	return node;
}

struct wb_node *wb_network_node(struct wb_network *network, const char *name)
{
	return equip(network, wb_topology_get(&network->topology, name));
}

static void arrive(void *subject, struct rte_mbuf *m)
{
	struct wb_cable *cable = subject;

	wb_worker_receive(cable->network->topology.job->worker, cable->end, &m, 1);
}

/* Store and forward: a frame arrives when its last bit does. */
static unsigned cross_link(struct wb_tx_port *tx_port, struct wb_worker *worker,
			   struct rte_mbuf **packets, unsigned count)
{
	struct wb_cable *cable = tx_port->context;
	struct wb_network *network = cable->network;

	for (unsigned i = 0; tx_port->node->table->is_placer && i < count; i++)
		network->depart(network->nics, tx_port->node, packets[i]);
	if (tx_port->node->table->ingress[cable->end.port].down ||
	    !wb_topology_wire(&network->topology, tx_port))
		return 0;
	equip(network, tx_port->peer);
	for (unsigned i = 0; i < count; i++)
		wb_events_add(&network->events,
			      cable->shaper.free_at + (cable->shaper.excess > 0) + network->delay,
			      arrive, tx_port->peer->tx_ports[tx_port->peer_port].context,
			      packets[i]);
	return count;
}

static unsigned deliver(struct wb_tx_port *tx_port, struct wb_worker *worker,
			struct rte_mbuf **packets, unsigned count)
{
	const struct wb_network *network = ((struct wb_cable *)tx_port->context)->network;

	for (unsigned i = 0; i < count; i++)
		network->deliver(network->nics, tx_port->node, packets[i]);
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

void wb_network_send(struct wb_network *network, struct wb_node *host, struct rte_mbuf *m)
{
	arrive(host->tx_ports[NIC].context, m);
}

void wb_network_send_next(struct wb_network *network, struct wb_node *host, struct rte_mbuf *m)
{
	wb_events_add(&network->events, 0, arrive, host->tx_ports[NIC].context, m);
}

static void lose_carrier(void *ingress, struct rte_mbuf *unused)
{
	((struct wb_ingress *)ingress)->down = true;
}

void wb_network_cut(struct wb_network *network, const char *from, const char *to, uint64_t time)
{
	const struct wb_node *node = wb_network_node(network, from);

	for (size_t i = 0; node && i < node->table->image.ports.count; i++)
		if (strcmp(node->table->image.ports.at[i].peer_node, to) == 0)
			wb_events_add(&network->events, time, lose_carrier,
				      &node->table->ingress[i], NULL);
}

static void only_move_the_clock(void *subject, struct rte_mbuf *unused)
{
}

bool wb_network_step(struct wb_network *network)
{
	struct wb_worker *worker = network->topology.job->worker;
	struct wb_event event;

	if (!wb_events_next(&network->events, &event))
		return false;
	worker->burst->now = event.time;
	event.happen(event.subject, event.packet);
	if (wb_prober_is_due(network->prober, event.time)) {
		wb_prober_run(network->prober, worker, wb_topology_find, &network->topology);
		if (network->prober->due != network->prober_due &&
		    network->prober->due != UINT64_MAX)
			wb_events_add(&network->events, network->prober->due, only_move_the_clock,
				      NULL, NULL);
		network->prober_due = network->prober->due;
	}
	return true;
}

bool wb_network_open(struct wb_network *network, struct wb_job *job)
{
	struct wb_burst *burst = job->worker->burst;

	*network = (struct wb_network){{WB_SIM_START},
				       .delay = (uint64_t)wb_json_number(job->request, "delay"),
				       .seed = (uint64_t)wb_json_number(job->request, "seed")};
	wb_topology_open(&network->topology, job, cross_link, deliver);
	network->prober = wb_prober_new((uint64_t[]){network->seed, 1});
	if (!network->prober)
		return wb_fail(job->err, "there is no memory for the prober");
	burst->node.health = &network->prober->health;
	burst->make = make;
	burst->context = network;
	return true;
}

void wb_network_close(struct wb_network *network)
{
	wb_topology_close(&network->topology);
	WB_EACH(cables, network->cables)
		free(*cables);
	WB_EACH(pool, network->pools)
		rte_mempool_free(*pool);
	free(network->cables.at);
	free(network->pools.at);
	free(network->events.heap.at);
	wb_pages_free(network->prober);
}

static void report_port(const struct wb_node *node, size_t index, json_t *report)
{
	const struct wb_port *port = &node->table->image.ports.at[index];
	const struct wb_port_counters *count = &wb_node_counters(node, 0)->ports[index];

	wb_json_add(report, "marks", (json_int_t)count->marked);
	wb_json_add(report, "pauses", (json_int_t)count->pauses_sent);
	wb_json_add(report, "trimmed", (json_int_t)count->trimmed);
	if (port->role != WB_ROLE_NIC && count->tx_packets)
		json_array_append_new(json_object_get(report, "links"),
				      json_pack("{ss ss sI sI sI sI}", "from", wb_node_name(node),
						"to", port->peer_node, "packets",
						(json_int_t)count->tx_packets, "bytes",
						(json_int_t)count->tx_bytes, "marks",
						(json_int_t)count->marked, "paused",
						(json_int_t)count->pauses_received));
}

json_t *wb_network_report(const struct wb_network *network)
{
	json_t *report = json_pack("{s{} s[]}", "drops", "links");

	WB_EACH(member, network->topology.members) {
		wb_counters_to_json(wb_node_counters(member->node, 0), report);
		for (size_t i = 0; i < member->node->table->image.ports.count; i++)
			report_port(member->node, i, report);
	}
	return report;
}
