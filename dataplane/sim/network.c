#include "network.h"

#include "dataplane/base/pages.h"
#include "dataplane/hold/delay_line.h"
#include "dataplane/hold/shaper.h"
#include "dataplane/port/pool.h"

#define NIC 0
#define ROOM WB_LEAST_MBUF_ROOM /* for any headers, and for a probe or an acknowledgement */
#define FIRST_POOL 8191

/* One port's end of a link. It is its tx port's context. */
struct wb_cable {
	struct wb_timer timer;
	struct wb_delay_line line; /* the packets that are on their way to this end */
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

/* One packet at a time, since other events may be due between two. */
static void reach_end(struct wb_timer *timer, struct wb_worker *worker)
{
	struct wb_cable *cable = (struct wb_cable *)timer;
	struct rte_mbuf *m = wb_delay_line_take(&cable->line, WB_NEVER);

	wb_delay_line_arm(&cable->line, &worker->burst->timers, timer);
	wb_worker_receive(worker, cable->end, &m, 1);
}

static void send_to(struct wb_cable *cable, struct rte_mbuf *m, uint64_t arrival)
{
	struct wb_burst *burst = cable->network->events.burst;

	wb_delay_line_add(&cable->line, m,
			  wb_deadline_at(&burst->timers, RTE_MAX(arrival, burst->now)));
	wb_delay_line_arm(&cable->line, &burst->timers, &cable->timer);
}

static struct wb_node *add_cables(struct wb_network *network, struct wb_node *node)
{
	struct wb_cable *cables;

	if (!node || node->tx_ports[0].context)
		return node;
	cables = *WB_APPEND(network->cables) =
		wb_alloc(node->table->image.ports.count, sizeof(*cables));
	for (uint32_t port = 0; port < node->table->image.ports.count; port++) {
		cables[port] = (struct wb_cable){{reach_end}, .network = network, {node, port}};
		node->tx_ports[port].context = &cables[port];
	}
	return node;
}

struct wb_node *wb_network_node(struct wb_network *network, const char *name)
{
	return add_cables(network, wb_topology_get(&network->topology, name));
}

/* Store and forward: a frame arrives when its last bit does. */
static unsigned cross_link(struct wb_tx_port *tx_port, struct wb_worker *worker,
			   struct rte_mbuf **packets, unsigned count)
{
	struct wb_cable *cable = tx_port->context;
	struct wb_network *network = cable->network;
	const struct wb_shaper *shaper = wb_shaper_of(&worker->burst->node, cable->end.port);
	uint64_t sent = shaper ? wb_shaper_sent_by(shaper) : worker->burst->now;

	for (unsigned i = 0; tx_port->node->table->is_placer && i < count; i++)
		network->depart(network->nics, tx_port->node, packets[i]);
	if (tx_port->node->table->ingress[cable->end.port].down ||
	    !wb_topology_wire(&network->topology, tx_port))
		return 0;
	add_cables(network, tx_port->peer);
	for (unsigned i = 0; i < count; i++)
		send_to(tx_port->peer->tx_ports[tx_port->peer_port].context, packets[i],
			sent + network->delay);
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
	wb_worker_receive(network->topology.job->worker, (struct wb_arrival){host, NIC}, &m, 1);
}

void wb_network_send_next(struct wb_network *network, struct wb_node *host, struct rte_mbuf *m)
{
	send_to(host->tx_ports[NIC].context, m, 0);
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

bool wb_network_step(struct wb_network *network)
{
	struct wb_worker *worker = network->topology.job->worker;

	if (!wb_worker_step(worker))
		return false;
	wb_prober_poll(network->prober, worker);
	return true;
}

bool wb_network_open(struct wb_network *network, struct wb_job *job, uint64_t delay, uint64_t seed)
{
	struct wb_burst *burst = job->worker->burst;
	struct wb_stages *stages = job->worker->stages;

	*network = (struct wb_network){{burst}, .delay = delay, .seed = seed};
	burst->now = WB_SIM_START;
	stages->ports_take_no_time = false;
	stages->holding.pool_grows = true;
	stages->seed = stages->holding.secret = network->seed;
	wb_topology_open(&network->topology, job, cross_link, deliver);
	network->prober = wb_prober_new((uint64_t[]){network->seed, 1});
	if (!network->prober)
		return wb_fail(job->err, "there is no memory for the prober");
	wb_prober_start(network->prober, job->worker, wb_topology_find, &network->topology);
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
	wb_events_free(&network->events);
	wb_pages_free(network->prober);
}
