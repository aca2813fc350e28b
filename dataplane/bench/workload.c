#include "workload.h"

#include <rte_cycles.h>

#include <waybill/clock.h>
#include <waybill/memory.h>

#include "dataplane/base/pages.h"
#include "dataplane/fast/variants.h"
#include "dataplane/net/craft.h"
#include "dataplane/path/flows.h"
#include "dataplane/port/pool.h"

#define HEADER_BYTES 168 /* that a frame can have here, and a few of its payload */

static struct wb_addresses read_addresses(const json_t *list)
{
	struct wb_addresses addresses = {wb_alloc(json_array_size(list), sizeof(union wb_ip)),
					 json_array_size(list)};
	struct wb_prefix address;

	for (size_t i = 0; i < addresses.count; i++)
		if (wb_prefix_parse(json_string_value(json_array_get(list, i)), &address))
			addresses.at[i] = address.ip;
	return addresses;
}

static wb_forward_fn *floor_for(const struct wb_variant *variant)
{
#ifdef RTE_ARCH_X86_64
	if (strcmp(variant->name, "avx2") == 0)
		return wb_floor_avx2;
	if (strcmp(variant->name, "sse4") == 0)
		return wb_floor_sse4;
#endif
	return wb_floor_portable;
}

/* In the order of a pool that has been in use for long: no order that a prefetcher could follow. */
static void shuffle(struct rte_mbuf **packets, unsigned count)
{
	for (unsigned i = count - 1; i > 0; i--) {
		unsigned other = wb_spread(wb_hash_pair(i, count), i + 1);
		struct rte_mbuf *m = packets[i];

		packets[i] = packets[other];
		packets[other] = m;
	}
}

bool wb_workload_open(struct wb_workload *w, struct wb_job *job, const json_t *request,
		      const struct wb_variant *variant)
{
	struct wb_table *table = wb_job_table(job, wb_json_text(request, "name"), NULL);
	struct wb_prefix source = {0};

	wb_prefix_parse(wb_json_text(request, "source"), &source);
	*w = (struct wb_workload){.name = wb_json_text(request, "name"),
				  .is_floor = json_is_true(json_object_get(request, "floor")),
				  .count = (unsigned)wb_json_number(request, "mbufs"),
				  .frame = (unsigned)wb_json_number(request, "frame"),
				  .outer = read_addresses(json_object_get(request, "outer")),
				  .inner = read_addresses(json_object_get(request, "inner")),
				  .source = source.ip,
				  .table = table,
				  .first_qp = 2,
				  .round = (uint64_t)wb_json_number(request, "round"),
				  .pairs = (uint32_t)wb_json_number(request, "pairs")};
	if (!table)
		return false;
	w->node = wb_node_new(table, (struct wb_tx_port){0});
	wb_node_invent_macs(w->node);
	w->forward = w->is_floor ? floor_for(variant) : variant->forward;
	w->flows = w->own_flows = wb_pages_dense(sizeof(*w->flows));
	w->rcu = wb_pages_dense(rte_rcu_qsbr_get_memsize(1));
	w->packets = wb_alloc(w->count, sizeof(struct rte_mbuf *));
	w->pool = wb_pool_new(
		(struct wb_pool_shape){w->count,
				       RTE_MAX(w->frame, (unsigned)RTE_MBUF_DEFAULT_DATAROOM),
				       .socket = SOCKET_ID_ANY},
		job->err);
	if (!w->pool)
		return false;
	if (!w->flows || !w->rcu || rte_rcu_qsbr_init(w->rcu, 1) != 0 ||
	    rte_rcu_qsbr_thread_register(w->rcu, 0) != 0 ||
	    rte_pktmbuf_alloc_bulk(w->pool, w->packets, w->count) != 0)
		return wb_fail(job->err, "there is no memory for the case %s", w->name);
	if (w->count > WB_BURST)
		shuffle(w->packets, w->count);
	return true;
}

void wb_workload_close(struct wb_workload *w)
{
	rte_mempool_free(w->pool);
	wb_pages_free(w->own_flows);
	wb_pages_free(w->rcu);
	wb_node_free(w->node);
	free(w->packets);
	free(w->outer.at);
	free(w->inner.at);
}

void wb_workload_restore(struct wb_workload *w)
{
	unsigned length = w->frame - WB_ETHER_BYTES - (w->outer.count ? WB_OUTER_BYTES : 0);

	for (unsigned i = 0; i < w->count; i++, w->made++) {
		uint32_t pair = (uint32_t)(w->made % w->pairs);
		/* Frames arrive at the same offset, whether or not they have an outer header. */
		unsigned offset = w->outer.count ? WB_OUTER_BYTES : 0;
		struct rte_mbuf *m = w->packets[i];

		m->data_off = (uint16_t)(RTE_PKTMBUF_HEADROOM + offset);
		wb_craft_roce(m, &(struct wb_roce_packet){
					 WB_IPV6, w->source, w->inner.at[pair % w->inner.count],
					 (uint16_t)(0xc000 | pair), w->first_qp + pair, length});
		if (w->outer.count)
			wb_craft_encap(m, WB_IPV6, w->source, w->outer.at[pair % w->outer.count]);
	}
}

static void enter(const struct wb_workload *w, struct wb_burst *burst)
{
	burst->node =
		(struct wb_node_view){__atomic_load_n(&w->table, __ATOMIC_ACQUIRE),
				      wb_node_counters(w->node, 0), w->flows, w->node->icmp_due};
	burst->in_port = 0;
}

uint64_t wb_workload_pass(struct wb_workload *w, struct wb_burst *burst)
{
	uint64_t start, cycles;

	rte_rcu_qsbr_thread_online(w->rcu, 0);
	enter(w, burst);
	burst->now = wb_now();
	w->forwarded += w->count;
	start = rte_rdtsc_precise();
	for (unsigned i = 0; i < w->count; i += WB_BURST) {
		w->forward(burst, w->packets + i, WB_BURST);
		wb_burst_finish(burst);
	}
	cycles = rte_rdtsc_precise() - start;
	rte_rcu_qsbr_thread_offline(w->rcu, 0);
	return cycles;
}

/* What came of one packet. */
struct outcome {
	unsigned port, length;
	uint8_t bytes[HEADER_BYTES];
};

static unsigned record(struct wb_workload *w, struct wb_burst *burst, wb_forward_fn *forward,
		       struct outcome outcomes[WB_BURST])
{
	unsigned sent = 0;

	forward(burst, w->packets, WB_BURST);
	for (unsigned port = 0; port < w->node->table->image.ports.count; port++) {
		for (unsigned i = 0; i < wb_tx_batch_of(burst, port)->count; i++) {
			const struct rte_mbuf *m = wb_tx_batch_of(burst, port)->packets[i];

			outcomes[sent] = (struct outcome){port, m->pkt_len};
			memcpy(outcomes[sent++].bytes, wb_frame(m),
			       RTE_MIN(m->data_len, HEADER_BYTES));
		}
	}
	sent -= burst->discard_count;
	wb_burst_finish(burst);
	return sent;
}

/* The floor is right if it has written the MAC addresses of each packet's port. */
static void expect_floor(struct wb_burst *burst, struct rte_mbuf *const *packets, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		const struct wb_egress *egress = &burst->node.table->egress[wb_floor_port(i)];

		memcpy(wb_frame(packets[i]), &egress->macs, sizeof(egress->macs));
		wb_burst_send(burst, wb_floor_port(i), packets[i], packets[i]->pkt_len);
	}
}

bool wb_workload_verify(struct wb_workload *w, struct wb_burst *burst, struct wb_error *err)
{
	struct outcome *got = wb_alloc(2 * (size_t)WB_BURST, sizeof(*got)),
		       *wanted = got + WB_BURST;
	const struct wb_counters *counters = wb_node_counters(w->node, 0);
	const struct wb_variant *general = wb_variants();
	uint64_t lost = counters->flows_unplaced, made = w->made;
	bool right;

	while (general[1].name)
		general++;
	enter(w, burst);
	wb_workload_restore(w);
	right = record(w, burst, w->forward, got) == WB_BURST;
	w->made = made;
	wb_workload_restore(w);
	right &=
		record(w, burst, w->is_floor ? expect_floor : general->forward, wanted) == WB_BURST;
	right &= memcmp(got, wanted, WB_BURST * sizeof(*got)) == 0;
	free(got);
	for (enum wb_drop reason = WB_DROP_NONE; reason < WB_DROP_END; reason++)
		lost += counters->drops[reason];
	return (right && !lost) ||
	       wb_fail(err, "the case %s gave wrong output, so its speed means nothing", w->name);
}
