#include "nics.h"

static void set_timer(void *context, uint64_t time, wb_nic_timer_fn *expire, void *subject)
{
	struct wb_network *network = context;

	wb_events_add(&network->events, time, expire, subject, NULL);
}

static struct rte_mbuf *allocate(void *network)
{
	return wb_network_packet(network);
}

static void send_now(void *network, void *placer, struct rte_mbuf *m)
{
	wb_network_send(network, placer, m);
}

static void send_next(void *network, void *placer, struct rte_mbuf *m)
{
	wb_network_send_next(network, placer, m);
}

static void deliver(void *transport, const struct wb_node *placer, const struct rte_mbuf *m)
{
	wb_transport_receive(transport, placer, m);
}

static void depart(void *transport, const struct wb_node *placer, const struct rte_mbuf *m)
{
	wb_transport_complete(transport, placer, m);
}

void wb_sim_attach_nics(struct wb_network *network, struct wb_transport *transport,
			uint64_t longest_delay)
{
	transport->link = (struct wb_nic_link){.context = network,
					       .now = &network->events.burst->now,
					       .start = network->start,
					       .delay = longest_delay,
					       .seed = network->seed,
					       .set_timer = set_timer,
					       .allocate = allocate,
					       .send = send_now,
					       .reply = send_next};
	network->nics = transport;
	network->deliver = deliver;
	network->depart = depart;
}
