/* Sends single packets across a fabric, and notes what each node did with them. */
#include <waybill/trace.h>

#include "dataplane/net/craft.h"
#include "dataplane/offline/topology.h"
#include "label.h"

struct tracer {
	struct wb_topology topology;
	const struct rte_mbuf *packet; /* NULL once it has been delivered or dropped */
	struct wb_trace_result *result;
	struct wb_trace *trace;   /* its last */
	struct wb_trace_hop *hop; /* its last */
};

static void read_outermost(const struct rte_mbuf *m, struct wb_text *destination,
			   uint8_t *hop_limit)
{
	enum wb_family family;
	const union wb_ip_header *ip = wb_sent_ip(m, &family);

	*destination = wb_ip_text(wb_ip_destination(ip, family), family);
	*hop_limit = (uint8_t)wb_ip_hop_limit(ip, family);
}

static void arrive(struct tracer *tracer, const struct wb_node *node, const char *port)
{
	struct wb_trace_hop *hop = tracer->hop = WB_APPEND(tracer->trace->hops);

	hop->node = wb_text_of(wb_node_name(node));
	hop->in_port = wb_text_of(port);
	read_outermost(tracer->packet, &hop->address, &hop->hop_limit);
}

static void depart(struct tracer *tracer, const struct wb_tx_port *tx_port)
{
	struct wb_trace_hop *hop = tracer->hop;

	hop->out_port = wb_text_of(wb_tx_port_config(tx_port)->name);
	hop->out_hop_limit.present = true;
	read_outermost(tracer->packet, &hop->out_address, &hop->out_hop_limit.value);
}

/* Others are ICMP errors and a sequence's messages, which are forwarded without a record. */
static bool has_traced(const struct tracer *tracer, struct rte_mbuf *const *packets, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		if (packets[i] == tracer->packet)
			return true;
	return false;
}

/* Once a sequenced packet has been dropped, the next that its placer sends is its repair. */
static void follow_repair(struct tracer *tracer, const struct wb_node *placer,
			  const struct rte_mbuf *m)
{
	uint32_t repair = tracer->trace->repair + 1;

	if (!tracer->trace->drop.present || !wb_sent_is_sequenced_data(m))
		return;
	tracer->trace = WB_APPEND(tracer->result->traces);
	tracer->trace->repair = repair;
	tracer->packet = m;
	arrive(tracer, placer, placer->table->image.ports.at[0].name);
}

static unsigned deliver(struct wb_tx_port *tx_port, struct wb_worker *worker,
			struct rte_mbuf **packets, unsigned count)
{
	struct tracer *tracer = worker->context;

	if (has_traced(tracer, packets, count)) {
		depart(tracer, tx_port);
		tracer->trace->delivered = true;
		tracer->packet = NULL;
	}
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

static unsigned cross_link(struct wb_tx_port *tx_port, struct wb_worker *worker,
			   struct rte_mbuf **packets, unsigned count)
{
	struct tracer *tracer = worker->context;
	bool crosses = wb_topology_wire(&tracer->topology, tx_port);

	for (unsigned i = 0; i < count; i++)
		follow_repair(tracer, tx_port->node, packets[i]);
	if (has_traced(tracer, packets, count)) {
		depart(tracer, tx_port);
		/* The first node writes the address, so that is the one to show for it. */
		if (!tracer->trace->ev.present) {
			read_outermost(tracer->packet, &tracer->hop->address,
				       &tracer->hop->hop_limit);
			tracer->trace->ev.value = wb_sent_ev(tracer->packet);
			tracer->trace->ev.present = true;
		}
		if (crosses)
			arrive(tracer, tx_port->peer, wb_tx_port_config(tx_port)->peer_port);
	}
	return crosses ? wb_wire_send(tx_port, worker, packets, count) : 0;
}

static void note_drop(struct tracer *tracer, enum wb_drop reason)
{
	tracer->trace->drop.value = reason;
	tracer->trace->drop.present = true;
	tracer->packet = NULL;
}

static void observe(struct wb_worker *worker, const struct wb_trace_event *trace_event)
{
	struct tracer *tracer = worker->context;

	if (trace_event->event == WB_DISCARDED && trace_event->packet == tracer->packet)
		note_drop(tracer, trace_event->reason);
}

static void send_one(struct tracer *tracer, const struct wb_trace_request *request,
		     struct wb_node *sender, uint16_t source_port)
{
	struct wb_worker *worker = tracer->topology.job->worker;
	struct rte_mbuf *m = rte_pktmbuf_alloc(worker->pool);
	const struct wb_port *nic = &sender->table->image.ports.at[0];

	wb_craft_roce(m, &(struct wb_roce_packet){request->src.family, request->src.ip,
						  request->dst.ip, source_port, .qp = 2,
						  request->length});
	wb_craft_tag(m, nic->vlan);
	tracer->packet = m;
	arrive(tracer, sender, nic->name);
	if (wb_port_is_unplugged(nic)) {
		note_drop(tracer, WB_DROP_LINK_DOWN);
		rte_pktmbuf_free(m);
	} else {
		wb_worker_receive(worker, (struct wb_arrival){sender, 0}, &m, 1);
		while (wb_worker_step(worker))
			;
	}
}

bool wb_trace(struct wb_job *job, const void *trace_request, void *trace_result)
{
	const struct wb_trace_request *request = trace_request;
	struct wb_trace_result *result = trace_result;
	struct tracer tracer = {.result = result};
	struct wb_node *sender;

	job->worker->context = &tracer;
	job->worker->observe = observe;
	wb_topology_open(&tracer.topology, job, cross_link, deliver);
	tracer.topology.cuts = request->cuts;
	sender = wb_topology_get(&tracer.topology, request->node.s);
	result->delivered = true;
	for (size_t i = 0; !job->failed && i < request->source_ports.count; i++) {
		tracer.trace = WB_APPEND(result->traces);
		send_one(&tracer, request, sender, request->source_ports.at[i]);
		result->delivered &= tracer.trace->delivered;
	}
	wb_topology_close(&tracer.topology);
	job->worker->context = NULL;
	return !job->failed;
}
