/* The job "sim", as waybill/sim.h describes it. */
#include <waybill/sim.h>

#include "nics.h"

#define WINDOW 4096u            /* packets */
#define PROGRESS_EVENTS 1000000 /* between two reports */

static struct wb_nic_host *load_hosts(struct wb_network *network,
				      const struct wb_sim_request *request)
{
	struct wb_nic_host *hosts = wb_alloc(request->hosts.count, sizeof(*hosts));

	for (size_t i = 0; i < request->hosts.count && !network->topology.job->failed; i++)
		hosts[i] =
			(struct wb_nic_host){wb_network_node(network, request->hosts.at[i].name.s),
					     request->hosts.at[i].address.ip};
	return hosts;
}

static struct wb_nic_flow *flow_at(const struct wb_transport *transport, uint32_t index)
{
	return index == WB_NO_FLOW ? NULL : &transport->flows.at[index];
}

static void add_flow(struct wb_transport *transport, const struct wb_nic_host *hosts,
		     struct wb_nic_flow *flow, const struct wb_sim_flow_spec *spec)
{
	flow->transport = transport;
	flow->src = &hosts[spec->src];
	flow->dst = &hosts[spec->dst];
	for (size_t i = 0; i < WB_COUNT(flow->after); i++)
		if ((flow->after[i] = flow_at(transport, spec->after[i])))
			*WB_APPEND(flow->after[i]->followers) = flow;
	flow->mate = flow_at(transport, spec->reverse);
	flow->qp = WB_FIRST_QP + (uint32_t)((flow->mate && flow->mate < flow ? flow->mate : flow) -
					    transport->flows.at);
	flow->sender.dcqcn = wb_dcqcn_new((double)transport->speed);
	if (transport->window) {
		flow->sender.slots = wb_alloc(transport->window, sizeof(*flow->sender.slots));
		flow->receiver.has = wb_alloc(transport->window, sizeof(*flow->receiver.has));
	}
}

static void open_transport(struct wb_transport *transport, struct wb_network *network,
			   const struct wb_nic_host *hosts, const struct wb_sim_request *request)
{
	const struct wb_schedule *schedule = &request->schedule;

	*transport = (struct wb_transport){
		{0},
		{wb_alloc(request->flows.count, sizeof(struct wb_nic_flow)), request->flows.count},
		schedule->chunk,
		request->speed,
		schedule->mtu,
		schedule->lag,
		.packets = (uint32_t)wb_schedule_packets(schedule),
		.last_delivery = WB_SIM_START};
	transport->step_packets = transport->packets / schedule->steps;
	if (request->selective)
		transport->window = RTE_MIN(transport->packets + 1, WINDOW);
	for (size_t i = 0; i < transport->flows.count; i++)
		add_flow(transport, hosts, &transport->flows.at[i], &request->flows.at[i]);
	wb_sim_attach_nics(network, transport);
}

static void close_transport(struct wb_transport *transport)
{
	WB_EACH(flow, transport->flows) {
		free(flow->followers.at);
		free(flow->sender.slots);
		free(flow->receiver.has);
	}
	free(transport->flows.at);
}

static void schedule_cuts(struct wb_network *network, const wb_cuts *cuts)
{
	WB_EACH(cut, *cuts)
		for (size_t end = 0; end < 2; end++)
			wb_network_cut(network, cut->ends[end].s, cut->ends[!end].s,
				       WB_SIM_START + cut->time);
}

static void run(struct wb_network *network, struct wb_transport *transport, uint64_t stall_limit)
{
	struct wb_job *job = network->topology.job;
	uint64_t all = transport->flows.count * transport->packets;

	WB_EACH(flow, transport->flows)
		wb_sender_kick(flow);
	for (uint64_t events = 1;
	     transport->finished < transport->flows.count && !job->failed &&
	     wb_network_now(network) - transport->last_delivery < stall_limit &&
	     wb_network_step(network);
	     events++)
		if (events % PROGRESS_EVENTS == 0)
			wb_job_progress(job, (struct wb_job_progress){
						     transport->delivered,
						     {100 * transport->delivered / all, true}});
}

static void report_node(const struct wb_node *node, struct wb_sim_counts *counts)
{
	const struct wb_counters *counters = wb_node_counters(node, 0);

	wb_totals_add(&counts->totals, counters);
	for (size_t i = 0; i < node->table->image.ports.count; i++) {
		const struct wb_port_counters *port = &counters->ports[i];
		struct wb_link_totals link = wb_topology_link_totals(node, i);

		counts->marks += port->marked;
		counts->pauses += port->pauses_sent;
		counts->trimmed += port->trimmed;
		link.marks.value = port->marked;
		link.paused.value = port->pauses_received;
		link.marks.present = link.paused.present = true;
		if (node->table->image.ports.at[i].role != WB_ROLE_NIC && link.packets)
			*WB_APPEND(counts->links) = link;
	}
}

static void report(const struct wb_network *network, const struct wb_transport *transport,
		   struct wb_sim_result *result)
{
	result->counts = (struct wb_sim_counts){.delivered = transport->delivered,
						.reordered = transport->reordered,
						.retransmitted = transport->retransmitted,
						.timeouts = transport->timeouts,
						.cnps = transport->cnps};
	WB_EACH(member, network->topology.members)
		report_node(member->node, &result->counts);
	WB_EACH(flow, transport->flows)
		*WB_APPEND(result->times) =
			flow->receiver.finished ? flow->receiver.finished - WB_SIM_START : 0;
}

bool wb_sim(struct wb_job *job, const void *sim_request, void *result)
{
	const struct wb_sim_request *request = sim_request;
	struct wb_network network;
	struct wb_transport transport;
	struct wb_nic_host *hosts;

	job->failed = !wb_network_open(&network, job, request->schedule.delay, request->seed);
	hosts = load_hosts(&network, request);
	open_transport(&transport, &network, hosts, request);
	schedule_cuts(&network, &request->cuts);
	run(&network, &transport, request->stall_limit);
	if (!job->failed)
		report(&network, &transport, result);
	close_transport(&transport);
	free(hosts);
	wb_network_close(&network);
	return !job->failed;
}
