#include "counts.h"

#include "dataplane/order/status.h"

static const char *name_node(void *topology, uint64_t name)
{
	return wb_node_name(wb_topology_find(topology, name));
}

/* False if there are no sequences. */
static bool sum_peers(struct wb_network *network, struct wb_sim_placers *sum)
{
	struct wb_peers list = {0};

	wb_list_peers(network->topology.job->worker->stages->orderings, 1, wb_network_now(network),
		      name_node, &network->topology, &list);
	*sum = (struct wb_sim_placers){.unsequenced = list.unsequenced};
	WB_EACH(peer, list.peers) {
		sum->reordered += peer->reordered;
		sum->repaired += peer->repaired;
		sum->duplicates += peer->duplicates;
		sum->given_up += peer->given_up;
		sum->most_held = RTE_MAX(sum->most_held, peer->most_held);
		sum->plain_peers += peer->mode == WB_PEER_REFUSED || peer->mode == WB_PEER_SILENT;
	}
	free(list.peers.at);
	return list.peers.count > 0;
}

/* All but those that say what is held now. */
static void reset_node(const struct wb_node *node)
{
	struct wb_counters *counters = wb_node_counters(node, 0);

	*counters = (struct wb_counters){.queued = counters->queued};
	for (size_t i = 0; i < node->table->image.ports.count; i++)
		counters->ports[i] =
			(struct wb_port_counters){.backlog = counters->ports[i].backlog};
}

struct wb_sim_placers wb_sim_counts_reset(struct wb_network *network)
{
	struct wb_sim_placers placers;

	WB_EACH(member, network->topology.members)
		reset_node(member->node);
	sum_peers(network, &placers);
	return placers;
}

static void add_node(const struct wb_node *node, struct wb_sim_counts *counts)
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

void wb_sim_counts_add(struct wb_network *network, const struct wb_sim_placers *at_reset,
		       struct wb_sim_counts *counts)
{
	struct wb_sim_placers *placers = &counts->placers.value;

	WB_EACH(member, network->topology.members)
		add_node(member->node, counts);
	counts->placers.present = sum_peers(network, placers);
	placers->reordered -= at_reset->reordered;
	placers->repaired -= at_reset->repaired;
	placers->duplicates -= at_reset->duplicates;
	placers->given_up -= at_reset->given_up;
	placers->unsequenced -= at_reset->unsequenced;
}
