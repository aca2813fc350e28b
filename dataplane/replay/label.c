#include "label.h"

#include "dataplane/net/craft.h"
#include "dataplane/net/sequence_header.h"
#include "dataplane/order/messages.h"

/* NULL if it has none. */
static const struct wb_sequence_header *sequence_header_of(const struct rte_mbuf *m)
{
	enum wb_family family;
	const struct rte_ipv6_hdr *outer = &wb_sent_ip(m, &family)->v6;
	size_t at = (const char *)outer - rte_pktmbuf_mtod(m, const char *);

	return family == WB_IPV6 && wb_has_sequence_header(outer, m->data_len - at)
		       ? (const void *)(outer + 1)
		       : NULL;
}

bool wb_sent_is_sequenced_data(const struct rte_mbuf *m)
{
	const struct wb_sequence_header *header = sequence_header_of(m);

	return header && header->extension.next_header != IPPROTO_NONE;
}

/* Of a packet that a node has made of its own accord, and which is therefore whole. */
static const char *message_name(const struct rte_mbuf *m)
{
	const struct wb_sequence_header *header = sequence_header_of(m);
	enum wb_family family;
	const struct rte_ipv6_hdr *outer = &wb_sent_ip(m, &family)->v6;
	const struct wb_feedback *feedback = (const void *)(outer + 1);
	const struct wb_probe *probe = (const void *)(outer + 1);

	if (header)
		return ((const struct wb_empty_payload *)(header + 1))->poll ? "poll"
									     : "empty packet";
	if (family != WB_IPV6 || outer->proto != WB_PROBE_PROTOCOL)
		return "error about a placer's own packet";
	if (feedback->magic == RTE_BE32(WB_FEEDBACK_MAGIC))
		return feedback->kind == WB_ACCEPT ? "accept" : "acknowledgement";
	return probe->state.size == WB_HELLO_SIZE ? "hello" : "probe";
}

struct wb_text wb_packet_label(struct rte_mbuf *m)
{
	const struct wb_stamp *stamp = wb_stamp(m);
	const char *what = stamp->is_repair ? "repair of " : "";
	struct wb_text label;

	if (!stamp->number)
		return wb_text_of(message_name(m));
	snprintf(label.s, sizeof(label.s), "%spacket %" PRIu64,
		 stamp->original == m ? what : "error about ", stamp->number);
	return label;
}
