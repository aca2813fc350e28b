#include "placers.h"

#include <waybill/clock.h>

#include "dataplane/base/pages.h"
#include "dataplane/net/craft.h"
#include "dataplane/port/pool.h"

#define START (1000 * WB_SECOND)
#define END_MARKER_WAIT (20 * WB_MILLISECOND)
#define NIC 0
#define PORTS 3
#define ROCE_BYTES (8 + 12)         /* UDP and the BTH */
#define FIRST_SEGMENT 96            /* of a chain */
#define QUANTA_AT (14 + 4 + 2 * 3)  /* IEEE 802.1Qbb: the time for priority 3 */
#define MAX_STEPS_AT_ONE_TIME 20000 /* beyond which a timer is spinning */

struct pools {
	struct rte_mempool *of[PLACERS][2]; /* ample, and few */
};

#define EXPECT(net, condition, ...)                       \
	do {                                              \
		if (!(condition)) {                       \
			print_error("%s: ", (net)->name); \
			fail_msg(__VA_ARGS__);            \
			abort();                          \
		}                                         \
	} while (0)

int placers_start(void **state)
{
	struct wb_error err;
	struct pools *pools;

	if (rig_start(state) != 0)
		return -1;
	rte_mempool_free(*state);
	*state = pools = wb_alloc(1, sizeof(*pools));
	for (unsigned i = 0; i < 2 * PLACERS; i++) {
		const struct wb_pool_shape shape = {i % 2 ? FEW_BUFFERS : AMPLE_BUFFERS, 1536,
						    .socket = SOCKET_ID_ANY};

		if (!(pools->of[i / 2][i % 2] = wb_pool_new(shape, &err)))
			return -1;
	}
	return 0;
}

int placers_stop(void **state)
{
	struct pools *pools = *state;

	for (unsigned i = 0; i < 2 * PLACERS; i++)
		rte_mempool_free(pools->of[i / 2][i % 2]);
	free(pools);
	return rig_stop(&(void *){NULL});
}

static unsigned index_of(const struct placer *placer)
{
	return (unsigned)(placer - placer->net->placers);
}

static uint32_t load32(const uint8_t *at)
{
	return (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

static unsigned id_offset(enum wb_family family)
{
	return wb_ip_fixed_bytes(family) + ROCE_BYTES;
}

static union wb_ip host_address(unsigned placer, enum wb_family family)
{
	return wb_ip_load(family == WB_IPV4
				  ? (uint8_t[16]){10, placer, 0, 1}
				  : (uint8_t[16]){0x20, 0x01, 0x0d, 0xb8, 0, placer, [15] = 1},
			  family);
}

/* Its payload is its id, and then bytes that follow from that. */
static void write_packet(struct rte_mbuf *m, const struct packet *packet, uint32_t id)
{
	struct stream stream = packet->stream;
	uint8_t *ip = (uint8_t *)wb_frame_ip(m);
	unsigned at = id_offset(stream.family);

	wb_craft_roce(m, &(struct wb_roce_packet){
				 stream.family, host_address(stream.from, stream.family),
				 host_address(stream.to, stream.family), 49152 + stream.priority,
				 2 + stream.priority, packet->length});
	wb_ip_set_class(wb_frame_ip(m), stream.family, stream.priority << 5 | 2 << 2 | WB_ECT0);
	if (stream.family == WB_IPV4)
		wb_ipv4_seal(&wb_frame_ip(m)->v4);
	memcpy(ip + at, &(rte_be32_t){rte_cpu_to_be_32(id)}, sizeof(id));
	for (at += sizeof(id); at < packet->length; at++)
		ip[at] = (uint8_t)(id * 7 + at);
}

static struct packet *packet_in(const struct net *net, const uint8_t *ip)
{
	uint32_t id = load32(ip + id_offset(ip[0] >> 4 == 4 ? WB_IPV4 : WB_IPV6));

	EXPECT(net, id < net->packets.count, "a packet has an id that no NIC gave");
	return &net->packets.at[id];
}

/* Each placer counts a hop. */
static void expect_intact(const struct net *net, const struct packet *packet, const uint8_t *frame,
			  unsigned length)
{
	uint32_t id = (uint32_t)(packet - net->packets.at);
	uint8_t bytes[OUTER_AT + LONGEST_PACKET];
	struct rte_mbuf expected = {.buf_addr = bytes, .buf_len = sizeof(bytes)};
	enum wb_family family = packet->stream.family;

	write_packet(&expected, packet, id);
	wb_ip_count_hop(wb_frame_ip(&expected), family);
	wb_ip_count_hop(wb_frame_ip(&expected), family);
	if (packet->is_marked)
		wb_ip_set_ecn(wb_frame_ip(&expected), family, WB_CE);
	EXPECT(net, length == expected.pkt_len && !memcmp(frame + 12, bytes + 12, length - 12),
	       "packet %u has changed", id);
}

static struct wb_text describe(const struct net *net, uint32_t id)
{
	const struct packet *packet = &net->packets.at[id];
	struct wb_text text;

	snprintf(text.s, sizeof(text.s), "%u (%s, sent at %" PRIu64 " us, %u times)", id,
		 packet->is_plain ? "plain" : "sequenced", (packet->sent - START) / WB_MICROSECOND,
		 packet->sends);
	return text;
}

/* Only where one of the two is plain, as docs/ordered.md has it. */
static bool may_overtake(const struct net *net, const struct packet *later,
			 const struct packet *earlier)
{
	const struct placer *receiver = &net->placers[earlier->stream.to];
	bool may_have_skipped_end_marker =
		receiver->pool->size == FEW_BUFFERS && TOTAL(receiver, traffic_lost);

	if (later->epoch != earlier->epoch || (earlier->is_plain && may_have_skipped_end_marker))
		return true;
	return earlier->is_plain && (later->is_plain ? later->evs[0] != earlier->evs[0]
						     : net->now - earlier->sent > END_MARKER_WAIT);
}

static void expect_in_order(struct net *net, const struct packet *packet)
{
	struct stream s = packet->stream;
	uint32_t id = (uint32_t)(packet - net->packets.at);
	uint32_t *after = &net->after[s.from][s.to][s.priority][s.family];
	uint32_t *after_sequenced = &net->after_sequenced[s.from][s.to][s.priority][s.family];

	EXPECT(net, !packet->received, "packet %u has come twice", id);
	EXPECT(net, id >= *after || may_overtake(net, &net->packets.at[*after - 1], packet),
	       "at %" PRIu64 " us, packet %s has come after %s",
	       (net->now - START) / WB_MICROSECOND, describe(net, id).s,
	       describe(net, *after - 1).s);
	*after = RTE_MAX(*after, id + 1);
	if (packet->is_plain)
		return;
	EXPECT(net, id >= *after_sequenced, "packet %u has come after %u, and both were sequenced",
	       id, *after_sequenced - 1);
	*after_sequenced = id + 1;
}

static void take_at_nic(struct placer *placer, const uint8_t *frame, unsigned length)
{
	const union wb_ip_header *ip = (const void *)(frame + OUTER_AT);
	enum wb_family family = wb_ip_family(ip);
	struct net *net = placer->net;
	struct packet *packet;

	if (frame[12] == 0x88) {
		placer->is_paused = frame[QUANTA_AT];
		placer->pauses += placer->is_paused;
	} else if (frame[OUTER_AT + (family == WB_IPV4 ? 9 : 6)] != IPPROTO_UDP) {
		memcpy(placer->error, frame, RTE_MIN(length, sizeof(placer->error)));
		placer->errors++;
	} else if (!net->is_garbled) {
		packet = packet_in(net, frame + OUTER_AT);
		packet->is_marked = (wb_ip_class(ip, family) & WB_ECN_FIELD) == WB_CE;
		EXPECT(net, packet->stream.to == index_of(placer), "a packet is at another's NIC");
		expect_intact(net, packet, frame, length);
		expect_in_order(net, packet);
		packet->received = net->now;
		net->received++;
	}
}

static enum kind kind_of(const uint8_t *frame)
{
	const uint8_t *payload = frame + PAYLOAD_AT;

	switch (frame[OUTER_AT + 6]) {
	case IPPROTO_IPIP:
	case IPPROTO_IPV6:
		return PLAIN;
	case IPPROTO_DSTOPTS:
		if (payload[0] != IPPROTO_NONE)
			return DATA;
		return load32(payload + 8) || load32(payload + 12) ? POLL : EMPTY;
	case 253:
		if (!memcmp(payload, "WBF1", 4))
			return payload[36] ? ACK : ACCEPT;
		return payload[4] ? OTHER : HELLO;
	default:
		return OTHER;
	}
}

static void note_packet(struct net *net, struct flight *flight)
{
	struct packet *packet = flight->packet =
		packet_in(net, flight->bytes + PAYLOAD_AT + (flight->kind == DATA ? 8 : 0));

	if (!packet->sends++) {
		packet->sent = net->now;
		packet->epoch = net->epoch;
		packet->evs[0] = flight->ev;
	}
	packet->evs[1] = flight->ev;
	packet->is_plain = flight->kind == PLAIN;
}

void net_inject(struct net *net, const struct flight *flight)
{
	uint64_t *free_at = &net->path_free_at[flight->from][flight->to][flight->ev % MAX_PATHS];
	struct flight *copy = malloc(sizeof(*copy));

	assert_non_null(copy);
	memcpy(copy, flight, offsetof(struct flight, bytes) + flight->length);
	copy->timer = (struct wb_timer){0};
	*free_at = RTE_MAX(*free_at, net->now + ONE_WAY + flight->delay);
	wb_timer_arm(&net->flights, &copy->timer,
		     wb_deadline_at(&net->flights, *free_at + flight->straggle));
}

/* The far placer is the low byte of the only uSID. */
static void enter_path(struct net *net, struct flight *flight)
{
	flight->to = flight->bytes[OUTER_AT + 24 + 5];
	if (flight->bytes[12] != 0x86 || flight->bytes[OUTER_AT + 24] != 0xfc ||
	    flight->to >= PLACERS)
		return;
	flight->kind = kind_of(flight->bytes);
	flight->ev = (uint16_t)load32(flight->bytes + OUTER_AT);
	flight->number = load32(flight->bytes + PAYLOAD_AT + 4) & 0xffffff;
	if (flight->kind <= PLAIN && !net->is_garbled)
		note_packet(net, flight);
	net->sent[flight->from][flight->kind]++;
	if (!net->on_path || net->on_path(net, flight))
		net_inject(net, flight);
}

/* As a device does, it only reads the buffers. */
static unsigned send_frames(struct wb_tx_port *tx_port, struct wb_worker *worker,
			    struct rte_mbuf **packets, unsigned count)
{
	struct placer *placer = worker->context;

	for (unsigned i = 0; i < count; i++) {
		struct flight flight = {.from = (uint8_t)index_of(placer),
					.port = (uint8_t)wb_tx_port_number(tx_port),
					.length = (uint16_t)packets[i]->pkt_len};

		assert_in_range(packets[i]->pkt_len, OUTER_AT, sizeof(flight.bytes));
		memmove(flight.bytes, rte_pktmbuf_read(packets[i], 0, flight.length, flight.bytes),
			flight.length);
		rte_pktmbuf_free(packets[i]);
		if (flight.port == NIC)
			take_at_nic(placer, flight.bytes, flight.length);
		else
			enter_path(placer->net, &flight);
	}
	return count;
}

/* Bit by bit, from the reflected polynomial of RFC 3720. */
void flight_seal(struct flight *flight)
{
	uint32_t crc = UINT32_MAX;

	for (unsigned at = PAYLOAD_AT + 8; at < flight->length; at++) {
		crc ^= flight->bytes[at];
		for (int bit = 0; bit < CHAR_BIT; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
	}
	memcpy(flight->bytes + PAYLOAD_AT + 4, &(rte_be32_t){rte_cpu_to_be_32(~crc)}, sizeof(crc));
}

static void print_port(FILE *file, const char *keys, const char *queues)
{
	fprintf(file, queues ? "- {%s, queues: {%s}}\n" : "- {%s}\n", keys, queues);
}

static void print_policy(FILE *file, enum wb_family family, unsigned to, struct settings settings)
{
	fprintf(file,
		family == WB_IPV4 ? "- prefix: 10.%u.0.0/16\n" : "- prefix: '2001:db8:%u::/48'\n",
		to);
	fprintf(file, "  placement: %s\n  paths:\n", settings.placement ?: "ordered");
	for (unsigned ev = 0; ev < settings.paths; ev++)
		fprintf(file, "  - {port: p%u, usids: e00%u, denied: %s}\n", ev % 2, to,
			settings.drained >> ev & 1 ? "true" : "false");
}

static struct wb_table *table_of(unsigned index, struct settings settings)
{
	struct wb_table *table;
	size_t size;
	char *text;
	FILE *file = open_memstream(&text, &size);

	fprintf(file, "node: h%u\naddress: 'fd00::%u:1'\nblock: fcbb:bb00::/32\n%s\nports:\n",
		index, index, settings.keys ?: "");
	print_port(file, "name: nic, role: nic, addresses: [192.0.2.1/32]", settings.nic_queues);
	print_port(file, "name: p0, mtu: " RTE_STR(UPLINK_MTU), settings.uplink_queues);
	print_port(file, "name: p1, mtu: " RTE_STR(UPLINK_MTU), settings.uplink_queues);
	fprintf(file,
		"sids:\n- {sid: 'fcbb:bb00:e00%u::/48', action: uDT46}\nroutes:\n"
		"- {prefix: '2001:db8:%u::/48', port: nic}\n- {prefix: 10.%u.0.0/16, port: "
		"nic}\n%s",
		index, index, index, settings.paths ? "policies:\n" : "");
	for (unsigned to = 0; settings.paths && to < PLACERS; to++) {
		if (to == index)
			continue;
		print_policy(file, WB_IPV6, to, settings);
		print_policy(file, WB_IPV4, to, settings);
	}
	fclose(file);
	table = rig_table(text, NULL);
	free(text);
	for (unsigned port = 0; port < PORTS; port++)
		table->ingress[port].sends_read_only = settings.shares_buffers;
	return table;
}

static struct wb_node *find_node(void *node, uint64_t name)
{
	return node;
}

/* Lets the workers take what they have handed to each other. */
static void settle(struct placer *placer)
{
	for (unsigned taken = 1; taken;) {
		taken = 0;
		for (unsigned i = 0; i < placer->stages->workers; i++) {
			placer->workers[i]->burst->now = placer->net->now;
			taken += wb_worker_take_handed(placer->workers[i]);
		}
	}
}

void placer_apply(struct placer *placer, struct settings settings)
{
	struct wb_node *node =
		wb_node_new(table_of(index_of(placer), settings), (struct wb_tx_port){send_frames});

	if (!placer->counters)
		placer->counters = wb_alloc(MAX_WORKERS, node->counters_size);
	node->counters = placer->counters;
	wb_node_invent_macs(node);
	wb_stages_begin(placer->stages);
	wb_stages_attach(placer->stages, node);
	node->has_sequences &= !settings.refuses;
	wb_stages_commit(placer->stages, find_node, node);
	wb_node_free(placer->node);
	placer->node = node;
	placer->settings = settings;
	placer->stalled_until = 0;
	placer->net->epoch++;
	settle(placer);
	net_run(placer->net, 0);
}

void placer_start(struct placer *placer, struct process process, struct settings settings)
{
	struct wb_error err;

	placer->pool = placer->net->pools->of[index_of(placer)][process.has_few_buffers];
	placer->stages = wb_stages_new(process.workers);
	placer->stages->holding.started = placer->net->now;
	placer->stages->holding.secret = process.secret;
	placer->handoff = process.workers > 1 ? wb_handoff_new(process.workers) : NULL;
	placer->flows = wb_pages_sparse(sizeof(*placer->flows));
	for (unsigned i = 0; i < process.workers; i++) {
		struct wb_worker *worker = wb_worker_new(i, placer->pool, placer->flows, &err);

		placer->workers[i] = worker;
		worker->context = placer;
		worker->stages = placer->stages;
		worker->handoff = placer->handoff;
	}
	placer_apply(placer, settings);
}

uint64_t placer_total(const struct placer *placer, size_t offset)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < MAX_WORKERS; i++)
		sum += *(uint64_t *)RTE_PTR_ADD(wb_node_counters(placer->node, i), offset);
	return sum;
}

static void expect_balance(const struct placer *placer)
{
	uint64_t in = TOTAL(placer, generated);
	uint64_t out = TOTAL(placer, consumed) + TOTAL(placer, queued);

	for (unsigned port = 0; port < PORTS; port++) {
		in += TOTAL(placer, ports[port].rx_packets);
		out += TOTAL(placer, ports[port].tx_packets);
	}
	for (unsigned reason = 0; reason < WB_DROP_END; reason++)
		out += TOTAL(placer, drops[reason]);
	EXPECT(placer->net, in == out, "h%u has had %" PRIu64 " packets, and accounts for %" PRIu64,
	       index_of(placer), in, out);
}

static void expect_no_buffers(const struct placer *placer)
{
	unsigned in_use = rte_mempool_in_use_count(placer->pool);

	EXPECT(placer->net, !in_use && !placer->stages->holding.buffers,
	       "h%u has %u buffers in use, and counts %d", index_of(placer), in_use,
	       placer->stages->holding.buffers);
}

void net_expect_rest(struct net *net)
{
	for (struct placer *placer = net->placers; placer < net->placers + PLACERS; placer++) {
		if (!placer->stages)
			continue;
		expect_balance(placer);
		expect_no_buffers(placer);
		EXPECT(net, !TOTAL(placer, queued), "packets still count as queued");
		EXPECT(net, !placer->is_paused, "a NIC is still paused");
		for (unsigned i = 0; i < PORTS * WB_PRIORITIES; i++) {
			const struct wb_shaper *shaper = wb_shaper_of(
				&(struct wb_node_view){.depths = placer->node->depths}, i % PORTS);

			EXPECT(net, !shaper || !shaper->pfc.accounts[i / PORTS].bytes,
			       "a PFC account is not empty");
		}
	}
}

static void empty_inbox(struct placer *placer)
{
	for (struct flight *next; placer->inbox; placer->inbox = next) {
		next = placer->inbox->next;
		free(placer->inbox);
	}
}

void placer_stop(struct placer *placer)
{
	expect_balance(placer);
	wb_stages_begin(placer->stages);
	wb_stages_commit(placer->stages, find_node, NULL);
	settle(placer);
	for (unsigned i = 0; i < placer->stages->workers; i++)
		while (wb_worker_step(placer->workers[i]))
			;
	expect_no_buffers(placer);
	for (unsigned i = 0; i < placer->stages->workers; i++)
		wb_worker_free(placer->workers[i]);
	empty_inbox(placer);
	wb_handoff_free(placer->handoff);
	wb_stages_free(placer->stages);
	wb_pages_free(placer->flows);
	wb_node_free(placer->node);
	free(placer->counters);
	*placer = (struct placer){placer->net};
}

static const char *name_of(void *node, uint64_t hash)
{
	return wb_node_name(node);
}

struct wb_peer placer_peers(const struct placer *placer)
{
	struct wb_peers list = {0};
	struct wb_peer sum = {0};

	wb_list_peers(placer->stages->orderings, placer->stages->workers, placer->net->now, name_of,
		      placer->node, &list);
	WB_EACH(peer, list.peers) {
		sum.mode = RTE_MAX(sum.mode, peer->mode);
		sum.unacked += peer->unacked;
		sum.waiting += peer->waiting;
		sum.repaired += peer->repaired;
		sum.paths_avoided += peer->paths_avoided;
		sum.held += peer->held;
		sum.most_held += peer->most_held;
		sum.given_up += peer->given_up;
	}
	free(list.peers.at);
	return sum;
}

struct net *net_new(void *state)
{
	struct net *net = wb_alloc(1, sizeof(*net));

	net->pools = state;
	net->now = START;
	for (unsigned i = 0; i < PLACERS; i++)
		net->placers[i].net = net;
	return net;
}

static struct flight *take_flight(struct net *net)
{
	struct flight *flight = container_of(net->flights.first, struct flight, timer);

	wb_timer_cancel(&flight->timer);
	return flight;
}

void net_free(struct net *net)
{
	for (unsigned i = 0; i < PLACERS; i++)
		if (net->placers[i].stages)
			placer_stop(&net->placers[i]);
	while (net->flights.first)
		free(take_flight(net));
	free(net->packets.at);
	free(net);
}

/* `hash` stands for receive-side scaling. */
static void receive(struct placer *placer, uint16_t port, unsigned hash, struct rte_mbuf **packets,
		    unsigned count)
{
	struct wb_worker *worker = placer->workers[hash % placer->stages->workers];

	worker->burst->now = placer->net->now;
	wb_worker_receive(worker, (struct wb_arrival){placer->node, port}, packets, count);
	settle(placer);
}

static void split(struct rte_mbuf *m)
{
	struct rte_mbuf *rest = m->data_len > FIRST_SEGMENT ? rte_pktmbuf_alloc(m->pool) : NULL;

	if (!rest)
		return;
	rest->data_len = m->data_len - FIRST_SEGMENT;
	memcpy(wb_frame(rest), rte_pktmbuf_mtod_offset(m, void *, FIRST_SEGMENT), rest->data_len);
	m->data_len = FIRST_SEGMENT;
	m->next = rest;
	m->nb_segs = 2;
}

uint32_t net_offer(struct net *net, struct stream stream, unsigned count, unsigned length)
{
	struct placer *placer = &net->placers[stream.from];
	uint32_t first = (uint32_t)net->packets.count;

	while (count) {
		struct rte_mbuf *packets[WB_BURST];
		unsigned taken = 0;

		for (; count && taken < WB_BURST; count--) {
			struct packet *packet = WB_APPEND(net->packets);
			struct rte_mbuf *m = rte_pktmbuf_alloc(placer->pool);

			*packet = (struct packet){stream, (uint16_t)length, .offered = net->now};
			if (!m)
				continue;
			write_packet(m, packet, (uint32_t)(packet - net->packets.at));
			if (net->chains && placer->pool->size == AMPLE_BUFFERS)
				split(m);
			packets[taken++] = m;
		}
		receive(placer, NIC, stream.priority, packets, taken);
	}
	return first;
}

/* A run of frames for one port and one worker is a burst. */
static void receive_landed(struct placer *placer)
{
	unsigned workers = placer->stages->workers, hash = placer->inbox->ev % workers, count = 0;
	uint16_t port = placer->inbox->port;
	struct rte_mbuf *packets[WB_BURST];
	struct flight *flight;

	while ((flight = placer->inbox) && count < WB_BURST && flight->port == port &&
	       flight->ev % workers == hash) {
		struct rte_mbuf *m = rte_pktmbuf_alloc(placer->pool);

		if (m) {
			memcpy(rte_pktmbuf_append(m, flight->length), flight->bytes,
			       flight->length);
			packets[count++] = m;
		}
		placer->inbox = flight->next;
		free(flight);
	}
	receive(placer, port, hash, packets, count);
}

static void land(struct net *net, struct flight *flight)
{
	struct placer *placer = &net->placers[flight->to];

	if (!placer->stages)
		return free(flight);
	flight->next = NULL;
	*(placer->inbox ? placer->inbox_end : &placer->inbox) = flight;
	placer->inbox_end = &flight->next;
}

static uint64_t due_of(const struct placer *placer)
{
	uint64_t due = placer->inbox ? 0 : WB_NEVER;

	for (unsigned i = 0; placer->stages && i < placer->stages->workers; i++)
		due = RTE_MIN(due, wb_timers_due(&placer->workers[i]->burst->timers));
	return RTE_MAX(due, placer->stalled_until);
}

/* After a stall both are due, and the timers going first is the harder case. */
static void work(struct placer *placer)
{
	for (unsigned i = 0; i < placer->stages->workers; i++) {
		placer->workers[i]->burst->now = placer->net->now;
		wb_worker_run_timers(placer->workers[i]);
		settle(placer);
	}
	while (placer->inbox)
		receive_landed(placer);
}

void net_run(struct net *net, uint64_t duration)
{
	uint64_t end = net->now + duration;

	for (unsigned steps = 0;; steps++) {
		uint64_t next = wb_timers_due(&net->flights);

		for (unsigned i = 0; i < PLACERS; i++)
			next = RTE_MIN(next, due_of(&net->placers[i]));
		if (next > end)
			break;
		steps = next > net->now ? 0 : steps;
		EXPECT(net, steps < MAX_STEPS_AT_ONE_TIME, "a timer spins");
		net->now = RTE_MAX(net->now, next);
		while (wb_timers_due(&net->flights) <= net->now)
			land(net, take_flight(net));
		for (unsigned i = 0; i < PLACERS; i++)
			if (due_of(&net->placers[i]) <= net->now)
				work(&net->placers[i]);
	}
	net->now = end;
}
