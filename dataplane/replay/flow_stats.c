#include "flow_stats.h"

#include <rte_errno.h>
#include <rte_hash.h>

#include "dataplane/net/craft.h"
#include "dataplane/net/icrc.h"
#include "dataplane/path/placer.h"

/* An IP header, and how much can be read from there. */
struct view {
	const union wb_ip_header *ip;
	enum wb_family family;
	unsigned readable;
};

bool wb_flow_stats_open(struct wb_flow_stats *flow_stats, bool verify_icrc, struct wb_error *err)
{
	*flow_stats = (struct wb_flow_stats){
		.index = rte_hash_create(&(struct rte_hash_parameters){
			.name = "flow_stats",
			.entries = WB_FLOW_STATS_FLOWS,
			.key_len = sizeof(struct wb_flow_stat_key),
			.socket_id = SOCKET_ID_ANY,
			.extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE}),
		.flows = wb_alloc(WB_FLOW_STATS_FLOWS, sizeof(*flow_stats->flows)),
		.verify_icrc = verify_icrc};
	return flow_stats->index || wb_fail(err, "cannot count flows: %s", rte_strerror(rte_errno));
}

void wb_flow_stats_close(struct wb_flow_stats *flow_stats)
{
	rte_hash_free(flow_stats->index);
	for (size_t i = 0; i < flow_stats->count; i++)
		free(flow_stats->flows[i].evs.words.at);
	free(flow_stats->flows);
}

static bool view_header(const void *start, unsigned readable, enum wb_family family,
			struct view *view)
{
	if (readable < wb_ip_fixed_bytes(family) ||
	    wb_ip_header_bytes(start, family) < wb_ip_fixed_bytes(family))
		return false;
	*view = (struct view){start, family, readable};
	return true;
}

static bool find_innermost(const struct rte_mbuf *m, struct view *view)
{
	unsigned at;
	rte_be16_t type = wb_frame_past_tag(m, &at);
	enum wb_family family = wb_ether_family(type);

	if (type != wb_ether_type(family) ||
	    !view_header(rte_pktmbuf_mtod_offset(m, void *, at), m->data_len - at, family, view))
		return false;
	for (;;) {
		uint8_t protocol;

		at = wb_upper_layer(view->ip, view->family, view->readable, &protocol);
		family = protocol == IPPROTO_IPIP ? WB_IPV4 : WB_IPV6;
		if (!at || at > view->readable || protocol != wb_tunnel_protocol(family) ||
		    !view_header((const char *)view->ip + at, view->readable - at, family, view))
			return true;
	}
}

static void verify(struct wb_flow_stat *flow, struct view view)
{
	unsigned length = wb_ip_length(view.ip, view.family);
	rte_le32_t icrc;

	if (length > view.readable) {
		flow->unchecked++;
	} else if (length < wb_ip_header_bytes(view.ip, view.family) + sizeof(struct wb_roce) +
				    sizeof(icrc)) {
		flow->corrupt++;
	} else {
		icrc = wb_icrc(view.ip, view.family);
		flow->corrupt += memcmp(&icrc, (const char *)view.ip + length - sizeof(icrc),
					sizeof(icrc)) != 0;
	}
}

static struct wb_flow_stat *find_flow(struct wb_flow_stats *flow_stats,
				      const struct wb_flow_stat_key *key)
{
	struct wb_flow_stat *flow = &flow_stats->flows[flow_stats->count];
	void *known;

	if (rte_hash_lookup_data(flow_stats->index, key, &known) >= 0)
		return known;
	if (flow_stats->count == WB_FLOW_STATS_FLOWS ||
	    rte_hash_add_key_data(flow_stats->index, key, flow) < 0)
		return &flow_stats->others;
	flow_stats->count++;
	flow->key = *key;
	return flow;
}

uint32_t wb_flow_stats_count(struct wb_flow_stats *flow_stats, const struct rte_mbuf *m)
{
	struct wb_flow_stat *flow;
	const struct wb_roce *roce;
	struct view view;

	if (!find_innermost(m, &view))
		return 0;
	roce = wb_find_roce(view.ip, view.family, view.readable);
	flow = find_flow(flow_stats, &(struct wb_flow_stat_key){
					     wb_ip_source(view.ip, view.family),
					     wb_ip_destination(view.ip, view.family), view.family,
					     roce ? wb_roce_qp(roce) : WB_NOT_ROCE});
	flow->packets++;
	flow->bytes += m->pkt_len;
	/*
	 * A queue pair may move once at its first bulk packet. The path of its data is what counts.
	 */
	if (roce && !flow->carries_bulk && wb_roce_class(roce) == WB_FLOW_BULK) {
		flow->carries_bulk = true;
		flow->evs.words.count = flow->ev_count = 0;
	}
	if (roce && flow_stats->verify_icrc)
		verify(flow, view);
	return flow == &flow_stats->others ? 0 : (uint32_t)(flow - flow_stats->flows) + 1;
}

void wb_flow_stats_placed(struct wb_flow_stats *flow_stats, uint32_t number,
			  const struct rte_mbuf *encapsulated)
{
	struct wb_flow_stat *flow = &flow_stats->flows[number - 1];
	uint32_t ev = wb_sent_ev(encapsulated);

	if (flow->ev_count == 0)
		flow->ev = ev;
	flow->ev_count += wb_bits_add(&flow->evs, ev);
}

static struct wb_replay_flow describe(const struct wb_flow_stat *flow, bool verified)
{
	const struct wb_flow_stat_key *key = &flow->key;

	return (struct wb_replay_flow){.src = wb_host_prefix(key->src, key->family),
				       .dst = wb_host_prefix(key->dst, key->family),
				       .qp = {key->qp, key->qp != WB_NOT_ROCE},
				       .packets = flow->packets,
				       .bytes = flow->bytes,
				       .icrc_errors = {flow->corrupt, verified},
				       .icrc_unchecked = {flow->unchecked, verified},
				       .ev = {flow->ev, flow->ev_count > 0},
				       .several_evs = {flow->ev_count > 1, flow->ev_count > 0},
				       .paths = {flow->ev_count, flow->ev_count > 0}};
}

void wb_flow_stats_report(const struct wb_flow_stats *flow_stats, struct wb_replay_result *result)
{
	const struct wb_flow_stat *others = &flow_stats->others;
	struct wb_replay_flows *all = &result->flow_stats.value;
	bool verified = flow_stats->verify_icrc;

	result->flow_stats.present = flow_stats->index != NULL;
	*all = (struct wb_replay_flows){.packets_in_unlisted_flows = others->packets,
					.icrc_errors = {others->corrupt, verified},
					.icrc_unchecked = {others->unchecked, verified}};
	for (size_t i = 0; i < flow_stats->count; i++) {
		*WB_APPEND(all->flows) = describe(&flow_stats->flows[i], verified);
		all->icrc_errors.value += flow_stats->flows[i].corrupt;
		all->icrc_unchecked.value += flow_stats->flows[i].unchecked;
	}
}
