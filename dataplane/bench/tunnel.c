#include "tunnel.h"

#include <waybill/clock.h>

#include "dataplane/base/pages.h"
#include "dataplane/net/craft.h"
#include "dataplane/net/roce.h"
#include "dataplane/net/sequence_header.h"
#include "dataplane/port/pool.h"

#define POOL_SIZE 8191
#define PORTS 4 /* of either placer, at most */
#define OPENING_PASSES 4

struct end {
	struct wb_node *node;
	struct wb_worker *worker;
	bool is_timed;
	struct sent {
		unsigned count;
		struct rte_mbuf *packets[2 * WB_BURST];
	} ports[PORTS];
};

struct wb_tunnel {
	const struct wb_bench_workload *described;
	struct rte_mempool *pool;
	struct end sender, receiver;
	uint32_t *next_psns; /* of each queue pair, at the receiver */
	uint64_t made, sequenced, delivered, cycles;
};

static unsigned collect(struct wb_tx_port *tx_port, struct wb_worker *worker,
			struct rte_mbuf **packets, unsigned count)
{
	struct sent *sent = tx_port->context;

	count = RTE_MIN(count, (unsigned)WB_COUNT(sent->packets) - sent->count);
	memcpy(&sent->packets[sent->count], packets, count * sizeof(struct rte_mbuf *));
	sent->count += count;
	return count;
}

static bool open_end(struct end *end, struct wb_tunnel *tunnel, struct wb_job *job,
		     const struct wb_variant *variant, bool is_timed)
{
	const struct wb_bench_workload *as = tunnel->described;
	struct wb_table *table = wb_job_table(job, is_timed ? as->name.s : as->far_end.s, NULL);
	struct wb_flows *flows;

	if (!table)
		return false;
	end->is_timed = is_timed;
	end->node = wb_node_new(table, (struct wb_tx_port){collect, WB_DROP_QUEUE_FULL});
	wb_node_invent_macs(end->node);
	for (size_t i = 0; i < table->image.ports.count; i++) {
		end->node->tx_ports[i].context = &end->ports[i];
		table->ingress[i].sends_read_only = true;
	}
	flows = wb_pages_sparse(sizeof(*flows));
	end->worker = wb_worker_new(0, tunnel->pool, flows, job->err);
	if (!end->worker) {
		wb_pages_free(flows);
		return false;
	}
	end->worker->forward = variant->forward;
	end->worker->burst->now = WB_SECOND;
	end->worker->stages = wb_stages_new(1);
	wb_stages_attach(end->worker->stages, end->node);
	return true;
}

static void close_end(struct end *end)
{
	if (end->worker) {
		wb_stages_free(end->worker->stages);
		wb_pages_free(end->worker->burst->node.flows);
	}
	wb_worker_free(end->worker);
	wb_node_free(end->node);
}

struct wb_tunnel *wb_tunnel_open(struct wb_job *job, const struct wb_bench_workload *described,
				 const struct wb_variant *variant)
{
	struct wb_tunnel *tunnel = wb_alloc(1, sizeof(*tunnel));
	bool times_sender = !described->outer.count;

	tunnel->described = described;
	tunnel->next_psns = wb_alloc(described->pairs, sizeof(*tunnel->next_psns));
	tunnel->pool = wb_pool_new((struct wb_pool_shape){POOL_SIZE, RTE_MBUF_DEFAULT_DATAROOM,
							  .socket = SOCKET_ID_ANY},
				   job->err);
	if (!tunnel->pool || !open_end(&tunnel->sender, tunnel, job, variant, times_sender) ||
	    !open_end(&tunnel->receiver, tunnel, job, variant, !times_sender)) {
		wb_tunnel_close(tunnel);
		return NULL;
	}
	for (unsigned i = 0; i < OPENING_PASSES; i++)
		wb_tunnel_pass(tunnel);
	return tunnel;
}

void wb_tunnel_close(struct wb_tunnel *tunnel)
{
	if (!tunnel)
		return;
	close_end(&tunnel->sender);
	close_end(&tunnel->receiver);
	rte_mempool_free(tunnel->pool);
	free(tunnel->next_psns);
	free(tunnel);
}

/* The clock stands still, so the only timers that fire are those of the opening. */
static void receive(struct wb_tunnel *tunnel, struct end *end, unsigned port,
		    struct rte_mbuf **packets, unsigned count)
{
	struct wb_arrival at = {end->node, (uint16_t)port};

	if (end->is_timed && count)
		tunnel->cycles += wb_timed_receive(end->worker, at, packets, count);
	for (unsigned i = 0; !end->is_timed && i < count; i += WB_BURST)
		wb_worker_receive(end->worker, at, packets + i,
				  RTE_MIN(count - i, (unsigned)WB_BURST));
	wb_worker_advance(end->worker, end->worker->burst->now);
}

/* Copies a packet and frees it, as a device would, and shifts to the last SID, as switches do. */
static struct rte_mbuf *cross(struct wb_tunnel *tunnel, struct rte_mbuf *m, const struct end *to)
{
	struct rte_mbuf *copy = rte_pktmbuf_copy(m, tunnel->pool, 0, UINT32_MAX);

	RTE_VERIFY(copy);
	rte_pktmbuf_free(m);
	memcpy(&wb_frame_ip(copy)->v6.dst_addr, &to->node->table->image.sids.at[0].prefix.ip,
	       sizeof(union wb_ip));
	tunnel->sequenced += wb_is_sequenced(copy);
	return copy;
}

static unsigned next_uplink(const struct end *end, unsigned port)
{
	const struct wb_image_view *image = &end->node->table->image;

	while (port < image->ports.count && image->ports.at[port].role == WB_ROLE_NIC)
		port++;
	return port;
}

/* The two ends' uplinks are joined in order. */
static void cross_fabric(struct wb_tunnel *tunnel, struct end *from, struct end *to)
{
	for (unsigned out = next_uplink(from, 0), in = next_uplink(to, 0);
	     out < from->node->table->image.ports.count;
	     out = next_uplink(from, out + 1), in = next_uplink(to, in + 1)) {
		struct sent *sent = &from->ports[out];

		for (unsigned i = 0; i < sent->count; i++)
			sent->packets[i] = cross(tunnel, sent->packets[i], to);
		receive(tunnel, to, in, sent->packets, sent->count);
		sent->count = 0;
	}
}

static struct wb_roce *roce_of(const struct rte_mbuf *m)
{
	return (struct wb_roce *)(&wb_frame_ip(m)->v6 + 1);
}

/* Queue pairs to one address share a sequence, so their PSNs count that address's packets. */
static void send_burst(struct wb_tunnel *tunnel)
{
	const struct wb_bench_workload *as = tunnel->described;
	struct rte_mbuf *packets[WB_BURST];

	RTE_VERIFY(rte_pktmbuf_alloc_bulk(tunnel->pool, packets, WB_BURST) == 0);
	for (unsigned i = 0; i < WB_BURST; i++, tunnel->made++) {
		uint32_t pair = (uint32_t)(tunnel->made % as->pairs);

		wb_craft_roce(packets[i],
			      &(struct wb_roce_packet){WB_IPV6, as->source.ip,
						       as->inner.at[pair % as->inner.count].ip,
						       (uint16_t)(0xc000 | pair), 2 + pair,
						       as->frame - WB_ETHER_BYTES});
		roce_of(packets[i])->bth.psn =
			rte_cpu_to_be_32((uint32_t)(tunnel->made / as->inner.count));
	}
	receive(tunnel, &tunnel->sender, tunnel->sender.node->table->nic_port, packets, WB_BURST);
}

static void take_delivered(struct wb_tunnel *tunnel, struct sent *sent)
{
	for (unsigned i = 0; i < sent->count; i++) {
		const struct wb_roce *roce = roce_of(sent->packets[i]);
		uint32_t address = (wb_roce_qp(roce) - 2) % tunnel->described->inner.count;

		tunnel->delivered +=
			rte_be_to_cpu_32(roce->bth.psn) == tunnel->next_psns[address]++;
	}
	rte_pktmbuf_free_bulk(sent->packets, sent->count);
	sent->count = 0;
}

uint64_t wb_tunnel_pass(struct wb_tunnel *tunnel)
{
	struct end *receiver = &tunnel->receiver;

	tunnel->cycles = 0;
	send_burst(tunnel);
	cross_fabric(tunnel, &tunnel->sender, receiver);
	cross_fabric(tunnel, receiver, &tunnel->sender);
	for (unsigned port = 0; port < receiver->node->table->image.ports.count; port++)
		take_delivered(tunnel, &receiver->ports[port]);
	return tunnel->cycles;
}

bool wb_tunnel_verify(const struct wb_tunnel *tunnel, struct wb_error *err)
{
	return (tunnel->delivered == tunnel->made && tunnel->sequenced == tunnel->made) ||
	       wb_wrong_output(tunnel->described, err);
}
