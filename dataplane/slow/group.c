/* A route with several ports: what switches do when the sender does not choose. */
#include <waybill/clock.h>

#include "dataplane/path/placer.h"
#include "slow.h"

/* RFC 6438 adds the flow label. The node's name keeps tiers from all choosing alike. */
static uint64_t flow_hash(const struct wb_packet *p)
{
	const union wb_ip_header *ip = wb_frame_ip(p->m);
	uint32_t label = p->family == WB_IPV6 ? wb_outer_ev(ip) : 0;

	return wb_hash_pair(wb_tuple_hash(ip, p->family, wb_frame_readable(p->m)) + label,
			    wb_table_of(p)->name_hash);
}

/* The bytes that a new packet would wait for. */
static uint64_t backlog_of(struct wb_burst *burst, unsigned port)
{
	const struct wb_depth *depth = wb_depth_of(&burst->node, port);
	uint64_t bytes = wb_tx_batch_of(burst, port)->bytes;
	uint64_t free_at = depth ? WB_READ(depth->free_at) : 0;

	if (free_at > burst->now)
		bytes += (free_at - burst->now) *
			 burst->node.table->image.ports.at[port].queues.rate / (8 * WB_SECOND);
	return bytes + (depth ? WB_READ(depth->bytes) : 0);
}

/*
 * Rendezvous hashing over the ports that are up, so that only the flows of a port that goes down
 * move. An adaptive group takes the least backlog, and the hash breaks ties.
 */
unsigned wb_choose_port(const struct wb_packet *p, uint32_t index)
{
	const struct wb_table *table = wb_table_of(p);
	const struct wb_group *group = &table->image.groups.at[index];
	const uint32_t *ports = &table->image.numbers.at[group->ports.first];
	bool adaptive = group->balance == WB_BALANCE_ADAPTIVE;
	uint64_t hash =
		adaptive ? wb_hash_pair(p->burst->node.counters->ports[p->burst->in_port].rx_bytes,
					table->name_hash + p->burst->in_port)
			 : flow_hash(p);
	uint64_t least = UINT64_MAX;
	unsigned best = ports[0];

	for (uint32_t i = 0; i < group->ports.count; i++) {
		uint64_t backlog =
			adaptive ? RTE_MIN(backlog_of(p->burst, ports[i]), INT32_MAX * UINT64_C(1))
				 : 0;
		uint64_t cost = backlog << 32 | wb_hash_pair(wb_hash_pair(hash, i), hash) >> 32;

		if (cost < least && !WB_READ(table->ingress[ports[i]].down)) {
			least = cost;
			best = ports[i];
		}
	}
	return best;
}
