#include "opening.h"

#define LEAST_TIME (500 * WB_MICROSECOND)
#define LINK_CROSSINGS 48 /* four round trips over three tiers */
/* Generous, for a flow's hellos, accepts, polls, acknowledgements and first probes. */
#define FLOW_BITS (UINT64_C(8) << 13)

static uint32_t most_flows_of_a_host(const struct wb_sim_request *request)
{
	uint32_t *counts = wb_alloc(request->hosts.count, sizeof(*counts)), most = 0;

	WB_EACH(flow, request->flows) {
		counts[flow->src]++;
		counts[flow->dst]++;
		most = RTE_MAX(most, RTE_MAX(counts[flow->src], counts[flow->dst]));
	}
	free(counts);
	return most;
}

uint64_t wb_opening_time(const struct wb_sim_request *request)
{
	if (!request->opens_sequences)
		return 0;
	return LEAST_TIME + LINK_CROSSINGS * wb_sim_longest_delay(request) +
	       most_flows_of_a_host(request) *
		       (FLOW_BITS * WB_SECOND / wb_sim_lowest_speed(request));
}

static void acknowledge(struct wb_network *network, const struct wb_nic_flow *flow)
{
	struct rte_mbuf *m = wb_flow_packet(flow, WB_OPCODE_ACK, 0, offsetof(struct wb_ack, psns));

	if (m)
		wb_network_send_next(network, flow->dst->port, m);
}

void wb_open_sequences(struct wb_network *network, struct wb_transport *transport)
{
	network->nics = NULL;
	WB_EACH(flow, transport->flows) {
		acknowledge(network, flow);
		acknowledge(network,
			    &(struct wb_nic_flow){flow->transport, flow->dst, flow->src, flow->qp});
	}
	wb_network_run_to_start(network);
	network->nics = transport;
}
