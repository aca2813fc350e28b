/*
 * The fast path: three steps, and the choice among them. This file is compiled once for each
 * instruction set, as WB_FORWARD. A step's constant arguments make several loops of one statement.
 */
#include "dataplane/burst/mbuf_fields.h"
#include "dataplane/burst/vlan.h"
#include "dataplane/net/sequence_header.h"
#include "dataplane/path/placer.h"
#include "dataplane/slow/probe.h"
#include "dataplane/slow/slow.h"
#include "ordinary.h"

#define CACHED_ENTRIES 16384 /* routes and queue pairs whose cache lines fit a core's own cache */

/* uN, uA, both in a row, or transit towards another node's uSID (RFC 9800 section 4.1). */
WB_INLINE bool shift(struct wb_run *run, const struct wb_lane *lane, struct rte_mbuf *m,
		     bool adjacency)
{
	struct wb_frame *frame = wb_frame(m);
	struct rte_ipv6_hdr *ip = &frame->ip.v6;
	uint32_t bytes = m->pkt_len;
	struct wb_tx_batch *batch;
	struct wb_lane_entry entry;
	wb_vector shifted;

	if (!wb_is_ordinary_frame(m, frame, WB_IPV6, WB_IPV6_BYTES) ||
	    !wb_find_entry(lane, ip, &entry))
		return false;
	shifted = wb_vector_shuffle(wb_vector_load(&ip->dst_addr), lane->shuffle);
	/* With nothing after it, a uA is the end of its container. */
	if (adjacency && unlikely(!wb_vector_overlaps(shifted, lane->usids)))
		return false;
	batch = wb_tx_batch_at(run->burst, entry.batch);
	if (!wb_tx_batch_takes(run->burst, batch, bytes))
		return false;

	wb_vector_store(&ip->dst_addr, shifted);
	ip->hop_limits--;
	wb_tx_batch_address(batch, &frame->ether);
	wb_tx_batch_add(batch, m, bytes);
	if (adjacency)
		run->sids[entry.sid]++;
	run->bytes += bytes;
	return true;
}

struct decap_constants {
	struct wb_lane lane;
	struct wb_lpm_level longest;
};

/* uDT6, uDT4 or uDT46, with no extension header (RFC 8986 sections 4.6 to 4.8). */
WB_INLINE bool decap(struct wb_run *run, const struct decap_constants *with, struct rte_mbuf *m,
		     enum wb_family family)
{
	const struct wb_frame *outer = wb_frame(m);
	struct wb_frame *inner = (struct wb_frame *)((char *)outer + WB_OUTER_BYTES);
	uint32_t bytes = m->pkt_len - WB_OUTER_BYTES;
	const struct wb_target *target;
	struct wb_tx_batch *batch;
	struct wb_lane_entry entry;
	unsigned outer_class, inner_class;

	if (!wb_is_ordinary_frame(m, outer, WB_IPV6, WB_OUTER_BYTES + wb_ip_fixed_bytes(family)) ||
	    !wb_find_entry(&with->lane, &outer->ip.v6, &entry) ||
	    unlikely(!(entry.families & 1 << family) ||
		     outer->ip.v6.proto != wb_tunnel_protocol(family)) ||
	    unlikely(!wb_is_ordinary(&inner->ip, family, bytes, 0)))
		return false;
	target = wb_find_target(run->table, &with->longest, &inner->ip, family, WB_NEXT_DELIVERS);
	if (unlikely(!target))
		return false;
	batch = wb_tx_batch_of(run->burst, target->next & WB_NEXT_INDEX);
	if (!wb_tx_batch_takes(run->burst, batch, bytes))
		return false;
	/* The two classes are the same unless a switch has marked the packet. */
	outer_class = wb_ip_class(&outer->ip, WB_IPV6);
	inner_class = wb_ip_class(&inner->ip, family);
	if (unlikely(outer_class != inner_class)) {
		enum wb_ecn ecn = wb_ecn_decap(outer_class, inner_class);

		if (ecn == WB_ECN_DROP ||
		    (run->burst->node.health && wb_is_path_mark(&outer->ip, inner_class)))
			return false;
		wb_ip_set_ecn(&inner->ip, family, ecn);
	}

	wb_frame_grow(m, -(int)WB_OUTER_BYTES);
	wb_ip_count_hop(&inner->ip, family);
	wb_tx_batch_address(batch, &inner->ether);
	inner->ether.ether_type = wb_ether_type(family);
	wb_tx_batch_add(batch, m, bytes);
	run->sids[entry.sid]++;
	run->bytes += bytes + WB_OUTER_BYTES;
	return true;
}

WB_INLINE bool divert(struct wb_run *run, struct rte_mbuf *m, const struct wb_target *target)
{
	wb_burst_divert(run->burst, m, target);
	run->bytes += m->pkt_len;
	return true;
}

/* A sequenced packet for a uDT. It comes back to decap() in its turn. */
WB_INLINE bool sequenced(struct wb_run *run, const struct wb_lane *lane, struct rte_mbuf *m,
			 int unused)
{
	const struct wb_frame *frame = wb_frame(m);
	struct wb_lane_entry entry;

	return wb_is_ordinary_frame(m, frame, WB_IPV6, WB_IPV6_BYTES) &&
	       likely(wb_is_sequenced(m)) && wb_find_entry(lane, &frame->ip.v6, &entry) &&
	       likely(entry.families) && divert(run, m, NULL);
}

/* An acknowledgement or an accept. */
WB_INLINE bool feedback(struct wb_run *run, const struct wb_lane *lane, struct rte_mbuf *m,
			int unused)
{
	const struct wb_frame *frame = wb_frame(m);
	const struct wb_probe *message = (const void *)(&frame->ip.v6 + 1);
	struct wb_lane_entry entry;

	if (!wb_is_ordinary_frame(m, frame, WB_IPV6, WB_IPV6_BYTES + WB_LEAST_FEEDBACK_BYTES) ||
	    frame->ip.v6.proto != WB_PROBE_PROTOCOL ||
	    message->magic != RTE_BE32(WB_FEEDBACK_MAGIC) ||
	    !wb_find_entry(lane, &frame->ip.v6, &entry) || !entry.families)
		return false;
	wb_mbuf_fields(m)->probe.offset = WB_IPV6_BYTES;
	run->sids[entry.sid]++;
	return divert(run, m, NULL);
}

struct place_constants {
	struct wb_placer placer;
	struct wb_lpm_level longest;
	struct wb_source_prefix source;
};

static __rte_noinline bool admits_sender(const struct wb_burst *burst, const union wb_ip_header *ip,
					 enum wb_family family)
{
	const struct wb_table *table = burst->node.table;

	return wb_port_admits(table, &table->image.ports.at[burst->in_port],
			      wb_ip_source(ip, family), family);
}

/* A policy whose path fits one address. */
WB_INLINE bool place(struct wb_run *run, const struct place_constants *with, struct rte_mbuf *m,
		     enum wb_family family)
{
	struct wb_frame *inner = wb_frame(m),
			*outer = (struct wb_frame *)((char *)inner - WB_OUTER_BYTES);
	uint32_t bytes = m->pkt_len + WB_OUTER_BYTES;
	const struct wb_path_set *set;
	const struct wb_target *target;
	const struct wb_path *path;
	uint64_t ev;
	struct wb_tx_batch *batch;

	/* ICMPv6 may be a neighbour's question to a proxy. */
	if (!wb_is_ordinary_frame(m, inner, family, wb_ip_fixed_bytes(family)) ||
	    unlikely(wb_ip_protocol(&inner->ip, family) == IPPROTO_ICMPV6 ||
		     m->data_off < WB_OUTER_BYTES))
		return false;
	if (unlikely(!wb_source_holds(&with->source, &inner->ip, family)) &&
	    !admits_sender(run->burst, &inner->ip, family))
		return false;
	target = wb_find_target(run->table, &with->longest, &inner->ip, family, WB_NEXT_PLACES);
	if (unlikely(!target))
		return false;
	set = &with->placer.sets[target->next & WB_NEXT_INDEX];
	if (unlikely(target->next & WB_NEXT_FULL_CHOICE) ||
	    unlikely(!wb_fast_ev(&with->placer, set, &inner->ip, family, wb_frame_readable(m),
				 false, &ev))) {
		if (wb_is_for_sequence(run->burst, set, &inner->ip, family, wb_frame_readable(m)))
			return divert(run, m, target);
		ev = wb_choose_ev(run->burst, target, &inner->ip, family, wb_frame_readable(m));
	}
	path = &with->placer.paths[set->paths.first + ev];
	batch = wb_tx_batch_of(run->burst, path->port);
	if (!wb_tx_batch_takes(run->burst, batch, bytes))
		return false;

	wb_frame_grow(m, WB_OUTER_BYTES);
	wb_write_outer(&outer->ip.v6, &with->placer, path, target, ev,
		       wb_ip_class(&inner->ip, family), bytes - WB_ETHER_BYTES - WB_OUTER_BYTES,
		       wb_tunnel_protocol(family));
	wb_ip_count_hop(&inner->ip, family);
	wb_tx_batch_address(batch, &outer->ether);
	outer->ether.ether_type = wb_ether_type(WB_IPV6);
	wb_tx_batch_add(batch, m, bytes);
	run->bytes += bytes - WB_OUTER_BYTES;
	return true;
}

static struct wb_lane prepare_shift(const struct wb_burst *burst, const struct wb_lane *lane,
				    int variant)
{
	return *lane;
}

#define prepare_sequenced prepare_shift
#define prepare_feedback prepare_shift

static struct decap_constants prepare_decap(const struct wb_burst *burst,
					    const struct wb_lane *lane, enum wb_family family)
{
	return (struct decap_constants){*lane, *wb_lpm_longest(&burst->node.table->routes[family])};
}

static struct place_constants prepare_place(const struct wb_burst *burst,
					    const struct wb_lane *lane, enum wb_family family)
{
	const struct wb_table *table = burst->node.table;

	return (struct place_constants){wb_placer_of(burst),
					*wb_lpm_longest(&table->routes[family]),
					table->ingress[burst->in_port].source[family]};
}

/* Each loop is a function of its own, so that it has all the registers. */
#define LOOP(name, step, variant, ...)                                                            \
	WB_INLINE bool name##_step(struct wb_run *run, const void *constants, struct rte_mbuf *m) \
	{                                                                                         \
		return step(run, constants, m, variant);                                          \
	}                                                                                         \
	static __rte_noinline unsigned name(struct wb_burst *burst, const struct wb_lane *lane,   \
					    struct rte_mbuf *const *packets, unsigned count)      \
	{                                                                                         \
		const __auto_type constants = prepare_##step(burst, lane, variant);               \
		return wb_run(burst, packets, count, name##_step, &constants,                     \
			      (struct wb_cache_lines){__VA_ARGS__});                              \
	}
LOOP(shift_to_route, shift, false, 0, 0)
LOOP(shift_to_adjacency, shift, true, 0, 0)
LOOP(decap_ipv6, decap, WB_IPV6, 0, 1)
LOOP(decap_ipv4, decap, WB_IPV4, 0, 1)
LOOP(divert_sequenced, sequenced, 0, 0, 1)
LOOP(divert_feedback, feedback, 0, 0, 1)
LOOP(place_ipv6, place, WB_IPV6, -1, 1)
LOOP(place_ipv4, place, WB_IPV4, -1, 0)

/* Guesses the loop from the first packet, and returns how many that took. */
static unsigned run_some(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count)
{
	const struct wb_table *table = burst->node.table;
	const struct wb_frame *frame = wb_frame(packets[0]);
	struct wb_lane_entry entry;

	if (packets[0]->data_len < WB_ETHER_BYTES + WB_IPV6_BYTES ||
	    frame->ether.ether_type == wb_ether_type(WB_IPV4))
		return place_ipv4(burst, NULL, packets, count);
	for (const struct wb_lane *lane = table->lanes;
	     lane->entries && table->ingress[burst->in_port].takes_usids; lane++) {
		unsigned taken;

		if (!wb_find_entry(lane, &frame->ip.v6, &entry) || !entry.batch)
			continue;
		if (lane->kind == WB_LANE_DECAP && burst->node.has_sequences &&
		    frame->ip.v6.proto == IPPROTO_DSTOPTS)
			return divert_sequenced(burst, lane, packets, count);
		if (lane->kind == WB_LANE_DECAP && frame->ip.v6.proto == WB_PROBE_PROTOCOL)
			taken = burst->node.has_sequences
					? divert_feedback(burst, lane, packets, count)
					: 0;
		else if (lane->kind == WB_LANE_DECAP)
			taken = (frame->ip.v6.proto == IPPROTO_IPIP ? decap_ipv4 : decap_ipv6)(
				burst, lane, packets, count);
		else
			taken = (lane->kind == WB_LANE_ROUTE ? shift_to_route : shift_to_adjacency)(
				burst, lane, packets, count);
		if (lane->counts_un)
			wb_sid_counters(burst->node.counters, table->image.ports.count)[lane->un] +=
				taken;
		return taken;
	}
	return place_ipv6(burst, NULL, packets, count);
}

/* Starts a RoCE packet's two lookups. The frame is unchecked, but a wrong guess is harmless. */
WB_INLINE void prefetch_lookups(const struct wb_burst *burst, const struct rte_mbuf *m,
				enum wb_family family)
{
	const struct wb_table *table = burst->node.table;
	const struct wb_lpm_level *longest = wb_lpm_longest(&table->routes[family]);
	const union wb_ip_header *ip = wb_frame_ip(m);
	const struct wb_roce *roce = (const void *)((const char *)ip + wb_ip_fixed_bytes(family));

	if (unlikely(m->data_len < WB_ETHER_BYTES + wb_ip_fixed_bytes(family) + sizeof(*roce)))
		return;
	__builtin_prefetch(
		wb_lpm_home(longest, wb_ip_and(wb_ip_destination(ip, family), longest->mask)));
	__builtin_prefetch(wb_flow_bucket(
		burst->node.flows, wb_pair_key(table->name_hash, ip, family, wb_roce_qp(roce))));
}

/* A placer whose tables have outgrown the cache does better to hash twice than to wait for them. */
static __rte_noinline void prefetch_burst(const struct wb_burst *burst,
					  struct rte_mbuf *const *packets, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (packets[i]->data_len >= WB_ETHER_BYTES &&
		    wb_frame(packets[i])->ether.ether_type == wb_ether_type(WB_IPV4))
			prefetch_lookups(burst, packets[i], WB_IPV4);
		else
			prefetch_lookups(burst, packets[i], WB_IPV6);
	}
	/* gcc holds that a function that only prefetches does nothing, and drops the call. */
	rte_compiler_barrier();
}

static bool has_outgrown_cache(const struct wb_node_view *node)
{
	return node->table->image.routes6.count + node->table->image.routes4.count +
		       WB_READ(node->flows->used) >
	       CACHED_ENTRIES;
}

static void forward(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count)
{
	for (unsigned i = 1; i < count && i < WB_PREFETCH_AHEAD; i++)
		wb_prefetch(packets[i], (struct wb_cache_lines){0, 0});
	if (count > 1 && !burst->node.table->ingress[burst->in_port].takes_usids &&
	    has_outgrown_cache(&burst->node))
		prefetch_burst(burst, packets, count);
	for (unsigned done = 0, taken; done < count; done += taken) {
		taken = run_some(burst, packets + done, count - done);
		if (!taken)
			wb_receive(burst, packets[done + taken++]);
	}
}

wb_forward_fn WB_FORWARD;

void WB_FORWARD(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count)
{
	wb_forward_untagged(burst, packets, count, forward);
}
