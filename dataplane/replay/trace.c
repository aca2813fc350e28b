/* Sends single packets across a fabric, and notes what each node did with them. */
#include "dataplane/net/craft.h"
#include "dataplane/offline/topology.h"

struct trace {
	struct wb_topology topology;
	const struct rte_mbuf *packet; /* NULL once it has met its fate */
	json_t *result, *hop;
};

/* The outermost destination address and hop limit, under the given keys. */
static void note_header(json_t *hop, const struct rte_mbuf *m, const char *address_key,
			const char *limit_key)
{
	enum wb_family family;
	const union wb_ip_header *ip = wb_sent_ip(m, &family);

	json_object_update_new(hop, json_pack("{ss si}", address_key,
					      wb_ip_text(wb_ip_destination(ip, family), family).s,
					      limit_key, wb_ip_hop_limit(ip, family)));
}

static void arrive(struct trace *trace, const struct wb_node *node, const char *port)
{
	trace->hop = json_pack("{ss ss}", "node", wb_node_name(node), "in_port", port);
	note_header(trace->hop, trace->packet, "address", "hop_limit");
	json_array_append_new(json_object_get(trace->result, "hops"), trace->hop);
}

static void depart(struct trace *trace, const struct wb_tx_port *tx_port)
{
	json_object_set_new(trace->hop, "out_port", json_string(wb_tx_port_config(tx_port)->name));
	note_header(trace->hop, trace->packet, "out_address", "out_hop_limit");
}

/* Any other packet is an ICMP error about the traced one, and goes its way unremarked. */
static unsigned deliver(struct wb_tx_port *tx_port, struct wb_worker *worker,
			struct rte_mbuf **packets, unsigned count)
{
	struct trace *trace = worker->context;

	if (packets[0] == trace->packet) {
		depart(trace, tx_port);
		json_object_set_new(trace->result, "delivered", json_true());
		trace->packet = NULL;
	}
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

static unsigned cross_link(struct wb_tx_port *tx_port, struct wb_worker *worker,
			   struct rte_mbuf **packets, unsigned count)
{
	struct trace *trace = worker->context;
	const struct wb_port *port = wb_tx_port_config(tx_port);
	bool crosses = wb_topology_wire(&trace->topology, tx_port);

	if (packets[0] == trace->packet) {
		depart(trace, tx_port);
		/* The first node writes the address, so that is the one to show for it. */
		if (!json_object_get(trace->result, "ev")) {
			note_header(trace->hop, packets[0], "address", "hop_limit");
			wb_json_add(trace->result, "ev", wb_sent_ev(packets[0]));
		}
		if (crosses)
			arrive(trace, tx_port->peer, port->peer_port);
	}
	return crosses ? wb_wire_send(tx_port, worker, packets, count) : 0;
}

static void note_drop(struct wb_worker *worker, const struct wb_trace_event *trace_event)
{
	struct trace *trace = worker->context;

	if (trace_event->event != WB_DISCARDED || trace_event->packet != trace->packet)
		return;
	json_object_set_new(trace->result, "drop", json_string(wb_drop_name(trace_event->reason)));
	trace->packet = NULL;
}

static json_t *send_one(struct trace *trace, struct wb_job *job, struct wb_node *sender,
			uint16_t source_port)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(job->worker->pool);
	const struct wb_port *nic = &sender->table->image.ports.at[0];
	struct wb_prefix src, dst;

	wb_prefix_parse(wb_json_text(job->request, "src"), &src);
	wb_prefix_parse(wb_json_text(job->request, "dst"), &dst);
	wb_craft_roce(m,
		      &(struct wb_roce_packet){src.family, src.ip, dst.ip, source_port, .qp = 2,
					       (unsigned)wb_json_number(job->request, "length")});
	wb_craft_tag(m, nic->vlan);
	trace->packet = m;
	trace->result = json_pack("{sb s[]}", "delivered", false, "hops");
	arrive(trace, sender, nic->name);
	if (wb_port_is_unplugged(nic)) {
		note_drop(job->worker, &(struct wb_trace_event){.event = WB_DISCARDED,
								.packet = m,
								.reason = WB_DROP_LINK_DOWN});
		rte_pktmbuf_free(m);
	} else {
		wb_worker_receive(job->worker, (struct wb_arrival){sender, 0}, &m, 1);
	}
	return trace->result;
}

json_t *wb_trace(struct wb_job *job)
{
	struct trace trace = {0};
	json_t *traces = json_array(), *port;
	struct wb_node *sender;
	size_t i;

	job->worker->context = &trace;
	job->worker->observe = note_drop;
	wb_topology_open(&trace.topology, job, cross_link, deliver);
	sender = wb_topology_get(&trace.topology, wb_json_text(job->request, "node"));
	json_array_foreach(json_object_get(job->request, "source_ports"), i, port)
		if (!job->failed)
			json_array_append_new(traces, send_one(&trace, job, sender,
							       (uint16_t)json_integer_value(port)));
	wb_topology_close(&trace.topology);
	job->worker->context = NULL;
	if (!job->failed)
		return json_pack("{so}", "traces", traces);
	json_decref(traces);
	return NULL;
}
