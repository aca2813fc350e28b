#include "flow_stats.h"

#include <rte_errno.h>
#include <rte_hash.h>

#include <waybill/channel.h>
#include <waybill/memory.h>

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
			.name = "census",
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
	free(flow_stats->flows);
}

static bool look(const void *start, unsigned readable, enum wb_family family, struct view *view)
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
	    !look(rte_pktmbuf_mtod_offset(m, void *, at), m->data_len - at, family, view))
		return false;
	for (;;) {
		uint8_t protocol;

		at = wb_upper_layer(view->ip, view->family, view->readable, &protocol);
		family = protocol == IPPROTO_IPIP ? WB_IPV4 : WB_IPV6;
		if (!at || at > view->readable || protocol != wb_tunnel_protocol(family) ||
		    !look((const char *)view->ip + at, view->readable - at, family, view))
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

struct wb_flow_stat *wb_flow_stats_count(struct wb_flow_stats *flow_stats, const struct rte_mbuf *m)
{
	struct wb_flow_stat *flow;
	const struct wb_roce *roce;
	struct view view;

	if (!find_innermost(m, &view))
		return NULL;
	roce = wb_find_roce(view.ip, view.family, view.readable);
	flow = find_flow(flow_stats, &(struct wb_flow_stat_key){
					     wb_ip_source(view.ip, view.family),
					     wb_ip_destination(view.ip, view.family), view.family,
					     roce ? wb_roce_qp(roce) : WB_NOT_ROCE});
	flow->packets++;
	flow->bytes += m->pkt_len;
	/* A queue pair may move once at its first bulk packet. The path of its data is what counts.
	 */
	if (roce && !flow->carries_bulk && wb_roce_class(roce) == WB_FLOW_BULK) {
		flow->carries_bulk = true;
		flow->several_evs = false;
		flow->placed = 0;
	}
	if (roce && flow_stats->verify_icrc)
		verify(flow, view);
	return flow;
}

void wb_flow_stats_placed(struct wb_flow_stat *flow, const struct rte_mbuf *encapsulated)
{
	uint32_t ev = wb_sent_ev(encapsulated);

	if (flow->placed++ == 0)
		flow->ev = ev;
	flow->several_evs |= ev != flow->ev;
}

static void add_icrc(json_t *object, const struct wb_flow_stat *flow)
{
	wb_json_add(object, "icrc_errors", (json_int_t)flow->corrupt);
	wb_json_add(object, "icrc_unchecked", (json_int_t)flow->unchecked);
}

void wb_flow_stats_report(const struct wb_flow_stats *flow_stats, json_t *result)
{
	json_t *flows = json_array();

	for (const struct wb_flow_stat *flow = flow_stats->flows;
	     flow < flow_stats->flows + flow_stats->count; flow++) {
		const struct wb_flow_stat_key *key = &flow->key;
		json_t *entry = json_pack(
			"{ss ss so sI sI}", "src", wb_ip_text(key->src, key->family).s, "dst",
			wb_ip_text(key->dst, key->family).s, "qp",
			key->qp == WB_NOT_ROCE ? json_null() : json_integer(key->qp), "packets",
			(json_int_t)flow->packets, "bytes", (json_int_t)flow->bytes);

		if (flow->placed)
			json_object_update_new(entry, json_pack("{si sb}", "ev", flow->ev,
								"several_evs", flow->several_evs));
		if (flow_stats->verify_icrc) {
			add_icrc(entry, flow);
			add_icrc(result, flow);
		}
		json_array_append_new(flows, entry);
	}
	if (flow_stats->verify_icrc)
		add_icrc(result, &flow_stats->others);
	json_object_set_new(result, "flows", flows);
	wb_json_add(result, "packets_in_unlisted_flows", (json_int_t)flow_stats->others.packets);
}
