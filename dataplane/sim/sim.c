/* The job "sim", as waybill/sim.h describes it. */
#include "nics.h"

#define WINDOW 4096u            /* packets */
#define PROGRESS_EVENTS 1000000 /* between two reports */

static uint64_t number_of(const struct wb_job *job, const char *key)
{
	return (uint64_t)wb_json_number(job->request, key);
}

static struct wb_nic_host *load_hosts(struct wb_network *network)
{
	const json_t *listed = json_object_get(network->topology.job->request, "hosts");
	struct wb_nic_host *hosts = wb_alloc(json_array_size(listed), sizeof(*hosts));

	for (size_t i = 0; i < json_array_size(listed) && !network->topology.job->failed; i++) {
		struct wb_prefix address;

		wb_prefix_parse(wb_json_text(json_array_get(listed, i), "address"), &address);
		hosts[i] = (struct wb_nic_host){
			wb_network_node(network, wb_json_text(json_array_get(listed, i), "name")),
			address.ip};
	}
	return hosts;
}

static struct wb_nic_flow *flow_in(const struct wb_transport *transport, const json_t *row,
				   size_t column)
{
	json_int_t index = json_integer_value(json_array_get(row, column));

	return index < 0 ? NULL : &transport->flows.at[index];
}

static void add_flow(struct wb_transport *transport, const struct wb_nic_host *hosts,
		     struct wb_nic_flow *flow, const json_t *row)
{
	flow->transport = transport;
	flow->src = &hosts[json_integer_value(json_array_get(row, 0))];
	flow->dst = &hosts[json_integer_value(json_array_get(row, 1))];
	for (size_t i = 0; i < WB_COUNT(flow->after); i++)
		if ((flow->after[i] = flow_in(transport, row, 2 + i)))
			*WB_APPEND(flow->after[i]->followers) = flow;
	flow->mate = flow_in(transport, row, 4);
	flow->qp = WB_FIRST_QP + (uint32_t)((flow->mate && flow->mate < flow ? flow->mate : flow) -
					    transport->flows.at);
	flow->sender.dcqcn = wb_dcqcn_new((double)transport->speed);
	if (transport->window) {
		flow->sender.slots = wb_alloc(transport->window, sizeof(*flow->sender.slots));
		flow->receiver.has = wb_alloc(transport->window, sizeof(*flow->receiver.has));
	}
}

static void open_transport(struct wb_transport *transport, struct wb_network *network,
			   const struct wb_nic_host *hosts)
{
	const struct wb_job *job = network->topology.job;
	const json_t *rows = json_object_get(job->request, "flows");

	*transport =
		(struct wb_transport){{0},
				      {wb_alloc(json_array_size(rows), sizeof(struct wb_nic_flow)),
				       json_array_size(rows)},
				      number_of(job, "chunk"),
				      number_of(job, "speed"),
				      (uint32_t)number_of(job, "mtu"),
				      (uint32_t)number_of(job, "lag"),
				      .last_delivery = WB_SIM_START};
	transport->step_packets =
		(uint32_t)((transport->chunk + transport->mtu - 1) / transport->mtu);
	transport->packets = transport->step_packets * (uint32_t)number_of(job, "steps");
	if (json_is_true(json_object_get(job->request, "selective")))
		transport->window = RTE_MIN(transport->packets + 1, WINDOW);
	for (size_t i = 0; i < transport->flows.count; i++)
		add_flow(transport, hosts, &transport->flows.at[i], json_array_get(rows, i));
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

static void plan_cuts(struct wb_network *network)
{
	json_t *cut;
	size_t i;

	json_array_foreach(json_object_get(network->topology.job->request, "cuts"), i, cut) {
		const json_t *ends = json_object_get(cut, "ends");

		for (size_t end = 0; end < 2; end++)
			wb_network_cut(network, json_string_value(json_array_get(ends, end)),
				       json_string_value(json_array_get(ends, !end)),
				       WB_SIM_START + (uint64_t)wb_json_number(cut, "time"));
	}
}

static void run(struct wb_network *network, struct wb_transport *transport)
{
	struct wb_job *job = network->topology.job;
	uint64_t patience = number_of(job, "patience"),
		 all = transport->flows.count * transport->packets;

	WB_EACH(flow, transport->flows)
		wb_sender_kick(flow);
	for (uint64_t events = 1;
	     transport->finished < transport->flows.count && !job->failed &&
	     network->events.now - transport->last_delivery < patience && wb_network_step(network);
	     events++)
		if (events % PROGRESS_EVENTS == 0)
			wb_channel_send(job->channel,
					json_pack("{sI sI}", "progress",
						  (json_int_t)transport->delivered, "percent",
						  (json_int_t)(100 * transport->delivered / all)));
}

static json_t *report(const struct wb_network *network, const struct wb_transport *transport)
{
	json_t *result = wb_network_report(network), *times = json_array();

	WB_EACH(flow, transport->flows)
		json_array_append_new(
			times,
			flow->receiver.finished
				? json_integer((json_int_t)(flow->receiver.finished - WB_SIM_START))
				: json_null());
	json_object_update_new(result, json_pack("{so sI sI sI sI sI}", "times", times, "delivered",
						 (json_int_t)transport->delivered, "reordered",
						 (json_int_t)transport->reordered, "retransmitted",
						 (json_int_t)transport->retransmitted, "timeouts",
						 (json_int_t)transport->timeouts, "cnps",
						 (json_int_t)transport->cnps));
	return result;
}

json_t *wb_sim(struct wb_job *job)
{
	struct wb_network network;
	struct wb_transport transport;
	struct wb_nic_host *hosts;
	json_t *result;

	job->failed = !wb_network_open(&network, job);
	hosts = load_hosts(&network);
	open_transport(&transport, &network, hosts);
	plan_cuts(&network);
	run(&network, &transport);
	result = job->failed ? NULL : report(&network, &transport);
	close_transport(&transport);
	free(hosts);
	wb_network_close(&network);
	return result;
}
