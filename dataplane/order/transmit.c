#include "transmit.h"

#include "dataplane/path/placer.h"
#include "messages.h"

#define ADDED_BYTES (WB_OUTER_BYTES + WB_SEQUENCE_BYTES)
/* A packet that fails so often, while others arrive, is too large or otherwise undeliverable. */
#define MOST_SENDS 8
#define HELLO_PATHS 2

/* The destination's paths. A new table may have changed their number. */
WB_INLINE const struct wb_path *paths_of(const struct wb_sending *sending)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	const struct wb_table *table = sending->burst->node.table;
	struct wb_span paths = wb_paths_of(table, sending->target)->paths;

	if (unlikely(paths.count != sequencer->spray.total))
		wb_spray_reset(&sequencer->spray, paths.count,
			       wb_hash_pair(sequencer->sequence.key, 0), sequencer->next);
	if (unlikely(sending->burst->now >= sequencer->spray.session_due))
		wb_spray_find_session(&sequencer->spray, sending->burst, sending->target,
				      &sequencer->destination);
	return &table->image.paths.at[paths.first];
}

WB_INLINE bool fits(const struct wb_burst *burst, const struct wb_path *path,
		    const struct rte_mbuf *m)
{
	return m->pkt_len + ADDED_BYTES <= burst->node.table->egress[path->port].max_frame;
}

/* The frame has room for the two headers, before its payload. */
WB_INLINE void encap(const struct wb_sending *sending, struct rte_mbuf *m,
		     const struct wb_path *path, uint32_t ev, uint8_t class, uint8_t protocol,
		     uint32_t word)
{
	struct wb_burst *burst = sending->burst;
	const struct wb_placer placer = {wb_vector_load(&burst->node.table->address)};
	struct wb_frame *frame = wb_frame(m);
	uint32_t bytes = m->pkt_len;

	wb_burst_send(burst, path->port, m, bytes);
	wb_write_outer(&frame->ip.v6, &placer, path, sending->target, ev, class,
		       bytes - WB_ETHER_BYTES - WB_OUTER_BYTES, IPPROTO_DSTOPTS);
	*(struct wb_sequence_header *)(&frame->ip.v6 + 1) =
		(struct wb_sequence_header){{protocol},
					    WB_SEQUENCE_OPTION,
					    sizeof(word),
					    htobe32(word | sending->sequencer->channel_word)};
	wb_tx_batch_address(wb_tx_batch_of(burst, path->port), &frame->ether);
	frame->ether.ether_type = wb_ether_type(WB_IPV6);
}

/* Of the frame from `offset` on, as a frame of its own. NULL if there is no buffer. */
static struct rte_mbuf *copy_from(struct wb_burst *burst, const struct rte_mbuf *m, unsigned offset)
{
	unsigned bytes = m->data_len - offset;
	struct rte_mbuf *copy = m->next ? NULL : burst->make(burst->context, m);

	if (!copy || rte_pktmbuf_tailroom(copy) < bytes) {
		rte_pktmbuf_free(copy);
		copy = rte_pktmbuf_copy(m, m->pool, offset, UINT32_MAX);
		if (copy) /* The original may be in a queue, and in its account. */
			copy->ol_flags &= ~WB_MBUF_F_PFC_CHARGED;
		return copy;
	}
	memcpy(wb_frame(copy), rte_pktmbuf_mtod_offset(m, const void *, offset), bytes);
	copy->data_len = (uint16_t)bytes;
	copy->pkt_len = m->pkt_len - offset;
	return copy;
}

/* A device only reads what it sends, so it can share the buffer. The next node of a wire writes. */
WB_INLINE struct rte_mbuf *retain(struct wb_burst *burst, struct rte_mbuf *m, unsigned port)
{
	if (!burst->node.table->ingress[port].sends_read_only)
		return copy_from(burst, m, 0);
	rte_pktmbuf_refcnt_update(m, 1);
	return m;
}

WB_INLINE struct wb_unacked *add_unacked(const struct wb_sending *sending)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	struct wb_ordering *ordering = sending->ordering;
	struct wb_unacked *unacked = ordering->free_unacked;
	uint64_t now = sending->burst->now;

	if (likely(unacked))
		ordering->free_unacked = unacked->next;
	else
		unacked = &ordering->unacked[ordering->unacked_used++];
	*unacked = (struct wb_unacked){.first_sent = now,
				       .sent = now,
				       .number = sequencer->next,
				       .successor = sequencer->next + 1};
	sequencer->next++;
	*sequencer->end = unacked;
	sequencer->end = &unacked->next;
	if (unlikely(sequencer->unacked++ == 0)) {
		sequencer->heard_at = sequencer->progress_at = now;
		wb_sequence_wake(&sequencer->sequence, sending->burst,
				 now + wb_poll_delay(sequencer));
	}
	sequencer->most_unacked = RTE_MAX(sequencer->most_unacked, sequencer->unacked);
	return unacked;
}

struct wb_unacked *wb_unacked_add_empty(const struct wb_sending *sending)
{
	struct wb_unacked *unacked;

	if (!sending->ordering->free_unacked && sending->ordering->unacked_used == WB_MAX_UNACKED)
		return NULL;
	unacked = add_unacked(sending);
	unacked->is_due = true;
	sending->sequencer->due++;
	return unacked;
}

/* Sooner when buffers are short, since an acknowledgement frees some. */
WB_INLINE bool asks_for_ack(const struct wb_sending *sending, const struct rte_mbuf *m)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	uint64_t now = sending->burst->now;

	sequencer->gap +=
		RTE_MIN(now - sequencer->sent_at, WB_ASK_INTERVAL) / 8 - sequencer->gap / 8;
	sequencer->sent_at = now;
	if (likely(++sequencer->unasked < WB_ASK_PACKETS &&
		   now - sequencer->asked_at < WB_ASK_INTERVAL &&
		   sequencer->unasked < wb_ordering_free_buffers(sending->ordering, m) / 4))
		return false;
	sequencer->unasked = 0;
	sequencer->asked_at = now;
	return true;
}

void wb_transmit_new(const struct wb_sending *sending, struct rte_mbuf *m)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	struct wb_burst *burst = sending->burst;
	const struct wb_path *paths = paths_of(sending);
	enum wb_family family = sequencer->destination.family;
	uint32_t inner_bytes = m->pkt_len - WB_ETHER_BYTES, word;
	uint32_t ev = wb_spray_next(&sequencer->spray, burst, paths,
				    inner_bytes < WB_SHORT_DATAGRAM, WB_ANY_EV);
	struct wb_unacked *unacked;

	if (unlikely(!fits(burst, &paths[ev], m)))
		return (void)wb_depart(
			&(struct wb_packet){burst, m, family,
					    .arrived_for = sequencer->destination.ip},
			paths[ev].port, ADDED_BYTES);
	sequencer->class = wb_ip_class(wb_frame_ip(m), family);
	wb_ip_count_hop(wb_frame_ip(m), family);
	if (unlikely(!wb_frame_insert(m, 0, ADDED_BYTES)))
		return wb_burst_discard(burst, m, WB_DROP_NO_BUFFER);
	word = (sequencer->next & WB_NUMBER_MASK) |
	       (asks_for_ack(sending, m) ? WB_SEQUENCE_ACK_NOW : 0);
	encap(sending, m, &paths[ev], ev, sequencer->class, wb_tunnel_protocol(family), word);

	unacked = add_unacked(sending);
	unacked->packet = retain(burst, m, paths[ev].port);
	unacked->inner_bytes = (uint16_t)inner_bytes;
	unacked->ev = (uint16_t)ev;
	unacked->sends = 1;
	sending->ordering->buffers += unacked->packet != NULL;
	sequencer->unacked_bytes += inner_bytes;
	sequencer->sent++;
}

/* It has the data's DSCP, so that it waits in the same queues, but is not ECN-capable. */
static void transmit_empty(const struct wb_sending *sending, const struct wb_path *path,
			   uint32_t ev, uint32_t number, struct wb_empty_payload payload)
{
	struct wb_burst *burst = sending->burst;
	struct rte_mbuf *m = burst->make(burst->context, NULL);

	if (!m)
		return;
	m->pkt_len = m->data_len = WB_ETHER_BYTES + ADDED_BYTES + sizeof(payload);
	memcpy(wb_sequence_header(m) + 1, &payload, sizeof(payload));
	burst->node.counters->generated++;
	encap(sending, m, path, ev, sending->sequencer->class & ~WB_ECN_FIELD, IPPROTO_NONE,
	      (number & WB_NUMBER_MASK) | WB_SEQUENCE_ACK_NOW);
}

/* A copy, since the first transmission may still be in a queue. */
static void transmit_copy(const struct wb_sending *sending, const struct wb_path *path, uint32_t ev,
			  const struct wb_unacked *unacked)
{
	struct wb_burst *burst = sending->burst;
	enum wb_family family = sending->sequencer->destination.family;
	struct rte_mbuf *m =
		copy_from(burst, unacked->packet,
			  unacked->packet->pkt_len - unacked->inner_bytes - WB_ETHER_BYTES);
	uint8_t class;

	if (!m)
		return;
	burst->node.counters->generated++;
	class = wb_ip_class(wb_frame_ip(m), family);
	if (!fits(burst, path, m))
		return wb_burst_discard(burst, m, WB_DROP_TOO_BIG);
	if (!wb_frame_insert(m, 0, ADDED_BYTES))
		return wb_burst_discard(burst, m, WB_DROP_NO_BUFFER);
	encap(sending, m, path, ev, class, wb_tunnel_protocol(family),
	      (unacked->number & WB_NUMBER_MASK) | WB_SEQUENCE_ACK_NOW);
	sending->sequencer->repaired++;
}

void wb_transmit_again(const struct wb_sending *sending, struct wb_unacked *unacked)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	const struct wb_path *paths = paths_of(sending);
	uint32_t ev = unacked->ev;

	if (unacked->sends || !unacked->is_end_marker || ev >= sequencer->spray.total) {
		ev = wb_spray_next(&sequencer->spray, sending->burst, paths, !unacked->packet, ev);
		unacked->is_end_marker = false;
	}
	if (unacked->sends >= MOST_SENDS)
		wb_unacked_drop_packet(sending->ordering, unacked);
	if (unacked->packet) {
		transmit_copy(sending, &paths[ev], ev, unacked);
	} else {
		wb_unacked_give_up(sequencer, unacked, sending->burst->node.counters);
		transmit_empty(sending, &paths[ev], ev, unacked->number,
			       (struct wb_empty_payload){0});
	}
	sequencer->sent_at = unacked->sent = sending->burst->now;
	unacked->successor = sequencer->next;
	unacked->ev = (uint16_t)ev;
	unacked->sends += unacked->sends < MOST_SENDS;
	unacked->is_due = false;
	sequencer->due--;
}

void wb_transmit_poll(const struct wb_sending *sending)
{
	const struct wb_path *paths = paths_of(sending);
	uint32_t ev =
		wb_spray_next(&sending->sequencer->spray, sending->burst, paths, true, WB_ANY_EV);

	transmit_empty(sending, &paths[ev], ev, sending->sequencer->acked,
		       (struct wb_empty_payload){sending->burst->now});
}

void wb_transmit_hello(const struct wb_sending *sending)
{
	struct wb_sequencer *sequencer = sending->sequencer;
	const struct wb_path *paths = paths_of(sending);
	struct wb_hello hello = {{sequencer->sequence.key, sequencer->token, sending->burst->now},
				 sequencer->source};

	for (uint32_t i = 0; i < RTE_MIN((uint32_t)HELLO_PATHS, sequencer->spray.count); i++) {
		hello.ev = (uint16_t)wb_spray_next(&sequencer->spray, sending->burst, paths, true,
						   i ? hello.ev : WB_ANY_EV);
		wb_hello_send(sending->burst, sending->target, &hello);
	}
}

static void note_plain_ev(struct wb_sequencer *sequencer, uint32_t ev)
{
	for (uint32_t i = 0; i < RTE_MIN(sequencer->plain_count, (uint32_t)WB_MOST_END_MARKERS);
	     i++)
		if (sequencer->plain_evs[i] == ev)
			return;
	sequencer->plain_evs[sequencer->plain_count++ % WB_MOST_END_MARKERS] = (uint16_t)ev;
}

void wb_transmit_plain(const struct wb_sending *sending, struct rte_mbuf *m)
{
	const union wb_ip_header *ip = wb_frame_ip(m);
	enum wb_family family = wb_ip_family(ip);
	uint32_t ev = wb_encap_as_placed(
		&(struct wb_packet){sending->burst, m, family,
				    .arrived_for = wb_ip_destination(ip, family)},
		sending->target);

	if (sending->sequencer)
		note_plain_ev(sending->sequencer, ev);
}
