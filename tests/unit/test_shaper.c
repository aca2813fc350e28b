/*
 * Egress queues in virtual time, on one router whose port pN leads to 2001:db8:N::/48. At 1 Gb/s a
 * bit takes a nanosecond, so a FRAME with its 24 bytes of overhead takes a SLOT.
 */
#include "dataplane/base/pages.h"
#include "dataplane/engine/worker.h"
#include "dataplane/hold/shaper.h"
#include "dataplane/net/craft.h"
#include "dataplane/slow/probe.h"
#include "rig.h"

#include <waybill/clock.h>

#define PORTS 3
#define HOSTS 40
#define FRAME 1226
#define SLOT (10 * WB_MICROSECOND)
#define QUANTUM UINT64_C(512) /* bit times: IEEE 802.1Qbb section 36.1.2 */
#define PFC_SLOT ((60 + 24) * 8)
#define START WB_SECOND
#define HOST_BYTE (14 + 8 + 15)
#define KEPT 160 /* bytes of each frame that leaves */

#define DATA 26
#define CNP 48
#define CLASS(dscp, ecn) ((dscp) << 2 | (ecn))
#define LOSSY "{rate: 1G, pfc: []}"
#define LOSSLESS "{rate: 1G}"

struct departure {
	uint64_t time; /* since the start */
	uint32_t length;
	uint8_t bytes[KEPT];
};

struct router {
	struct wb_stages *stages;
	WB_LIST(struct departure) left[PORTS];
	struct wb_node *node;
	struct wb_worker *worker;
	struct wb_counters *counters;
	uint32_t serial; /* of the next packet, which has it as its queue pair */
	uint8_t host;    /* that sends the next packet: the last byte of its address */
};

static unsigned record(struct wb_tx_port *tx_port, struct wb_worker *worker,
		       struct rte_mbuf **packets, unsigned count)
{
	struct router *r = worker->context;

	for (unsigned i = 0; i < count; i++) {
		struct departure *one = WB_APPEND(r->left[tx_port - r->node->tx_ports]);

		*one = (struct departure){worker->burst->now - START, packets[i]->pkt_len};
		memcpy(one->bytes, wb_frame(packets[i]), WB_MIN(one->length, (uint32_t)KEPT));
	}
	rte_pktmbuf_free_bulk(packets, count);
	return count;
}

/* Each text is what follows a port's `queues:`. */
static struct router *router_new(void **state, const char *p0, const char *p1, const char *p2)
{
	struct router *r = wb_alloc(1, sizeof(*r));
	char *text = wb_format("node: r\naddress: 2001:db8:ffff::1\nblock: fcbb:bb00::/32\nports:\n"
			       "- {name: p0, mac: '02:00:00:00:00:a0', queues: %s}\n"
			       "- {name: p1, queues: %s}\n- {name: p2, queues: %s}\nroutes:\n"
			       "- {prefix: '2001:db8:0::/48', port: p0}\n"
			       "- {prefix: '2001:db8:1::/48', port: p1}\n"
			       "- {prefix: '2001:db8:2::/48', port: p2}\n"
			       "- {prefix: 198.51.100.0/24, port: p1}\n",
			       p0, p1, p2);
	struct wb_error err;

	r->node = wb_node_new(rig_table(text, NULL), (struct wb_tx_port){record});
	free(text);
	wb_node_invent_macs(r->node);
	r->stages = wb_stages_new(1);
	wb_stages_attach(r->stages, r->node);
	r->counters = wb_node_counters(r->node, 0);
	r->worker = wb_worker_new(0, *state, wb_pages_sparse(sizeof(struct wb_flows)), &err);
	r->worker->context = r;
	r->worker->stages = r->stages;
	r->worker->burst->now = START;
	return r;
}

static void run(struct router *r, uint64_t duration)
{
	wb_worker_advance(r->worker, r->worker->burst->now + duration);
}

/* Left alone, every router empties, lets its neighbours go and gives all its buffers back. */
static void router_free(struct router *r)
{
	run(r, 10 * WB_SECOND);
	assert_int_equal(wb_timers_due(&r->worker->burst->timers), WB_NEVER);
	assert_int_equal(r->counters->queued, 0);
	assert_int_equal(rte_mempool_avail_count(r->worker->pool), RIG_BUFFERS);
	for (unsigned port = 0; port < PORTS; port++) {
		assert_int_equal(r->counters->ports[port].backlog, 0);
		free(r->left[port].at);
	}
	wb_pages_free(r->worker->burst->node.flows);
	wb_worker_free(r->worker);
	wb_stages_free(r->stages);
	wb_node_free(r->node);
	free(r);
}

static union wb_ip behind(unsigned port)
{
	return wb_ip_load((uint8_t[16]){0x20, 0x01, 0x0d, 0xb8, 0, (uint8_t)port, [15] = 1},
			  WB_IPV6);
}

static uint8_t *bytes_of(struct rte_mbuf *m)
{
	return rte_pktmbuf_mtod(m, uint8_t *);
}

/* RFC 8200 section 3: the traffic class follows four bits of version. */
static uint8_t class_at(const uint8_t *ip)
{
	return (uint8_t)(ip[0] << 4 | ip[1] >> 4);
}

static uint8_t class_of(const struct departure *one)
{
	return class_at(one->bytes + 14);
}

static uint32_t number_at(const uint8_t *bytes, unsigned size)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static uint32_t serial_of(const struct departure *one)
{
	return number_at(one->bytes + 14 + 40 + 8 + 5, 3);
}

static struct rte_mbuf *roce(struct router *r, unsigned to, uint8_t class, unsigned length)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(r->worker->pool);

	assert_non_null(m);
	memset(bytes_of(m), 0, length);
	wb_craft_roce(m, &(struct wb_roce_packet){WB_IPV6, behind(9), behind(to), 49152,
						  r->serial++, length - 14});
	bytes_of(m)[14] = 0x60 | class >> 4;
	bytes_of(m)[15] = (uint8_t)(class << 4);
	bytes_of(m)[HOST_BYTE] = r->host;
	return m;
}

static struct rte_mbuf *roce4(struct router *r, unsigned length)
{
	struct rte_mbuf *m = roce(r, 1, 0, length);

	wb_craft_roce(m, &(struct wb_roce_packet){
				 WB_IPV4, wb_ip_load((uint8_t[16]){192, 0, 2, 1}, WB_IPV4),
				 wb_ip_load((uint8_t[16]){198, 51, 100, 1}, WB_IPV4), 49152, 2,
				 length - 14});
	return m;
}

static struct rte_mbuf *encapsulated(struct router *r)
{
	struct rte_mbuf *m = roce(r, 2, CLASS(DATA, WB_ECT0), FRAME - 40);

	wb_craft_encap(m, WB_IPV6, behind(9), behind(1));
	return m;
}

static void give(struct router *r, uint16_t port, struct rte_mbuf *m)
{
	wb_worker_receive(r->worker, (struct wb_arrival){r->node, port}, &m, 1);
}

/* From p0 to p1, all at once. */
static void offer(struct router *r, unsigned count, uint8_t class)
{
	while (count--)
		give(r, 0, roce(r, 1, class, FRAME));
}

/* IEEE 802.1Qbb, annex 31D of 802.3: opcode 01-01, a vector of priorities, and eight times. */
static struct departure pfc_frame(uint8_t priorities, uint16_t quanta)
{
	struct departure frame = {.length = 60,
				  .bytes = {0x01, 0x80, 0xc2, 0, 0, 0x01, 0x02, 0, 0, 0, 0, 0xa0,
					    0x88, 0x08, 0x01, 0x01, 0, priorities}};

	for (unsigned priority = 0; priority < 8; priority++) {
		frame.bytes[18 + 2 * priority] = priorities >> priority & 1 ? quanta >> 8 : 0;
		frame.bytes[19 + 2 * priority] = priorities >> priority & 1 ? quanta & 0xff : 0;
	}
	return frame;
}

static void give_frame(struct router *r, uint16_t port, struct departure frame)
{
	struct rte_mbuf *m = rte_pktmbuf_alloc(r->worker->pool);

	memcpy(rte_pktmbuf_append(m, (uint16_t)frame.length), frame.bytes, frame.length);
	give(r, port, m);
}

static void assert_pfc(const struct departure *one, uint64_t time, uint8_t priorities,
		       uint16_t quanta)
{
	assert_int_equal(one->time, time);
	assert_int_equal(one->length, 60);
	assert_memory_equal(one->bytes, pfc_frame(priorities, quanta).bytes, 60);
}

/* RFC 1071: a header with its checksum sums to all ones. */
static void assert_ipv4_checksum(const uint8_t *ip)
{
	uint32_t sum = 0;

	for (unsigned i = 0; i < 20; i += 2)
		sum += number_at(ip + i, 2);
	assert_int_equal(sum % 0xffff, 0);
}

static void frames_leave_in_order_at_the_rate_and_idling_earns_nothing(void **state)
{
	struct router *r = router_new(state, "false", LOSSY, "false");

	offer(r, 50, 0);
	assert_int_equal(r->counters->ports[1].backlog, 49 * FRAME);
	run(r, 100 * SLOT);
	offer(r, 50, 0);
	run(r, 100 * SLOT);
	assert_int_equal(r->left[1].count, 100);
	for (unsigned i = 0; i < 100; i++) {
		assert_int_equal(serial_of(&r->left[1].at[i]), i);
		assert_int_equal(r->left[1].at[i].time, (i < 50 ? i : i + 50) * SLOT);
	}
	router_free(r);
}

static void fractions_of_a_nanosecond_add_up(void **state)
{
	struct router *r = router_new(state, "false", "{rate: 300G}", "false");

	offer(r, 601, 0);
	run(r, WB_SECOND);
	assert_int_equal(r->left[1].at[600].time, 600 * SLOT / 300);
	router_free(r);
}

static void a_late_owner_catches_up_by_its_slack_at_most(void **state)
{
	struct router *r = router_new(state, "false", LOSSY, "false");

	offer(r, 50, 0);
	r->stages->holding.slack = 5 * SLOT;
	r->worker->burst->now += 30 * SLOT;
	run(r, 0);
	assert_int_equal(r->left[1].count, 1 + 5 + 1);
	router_free(r);
}

static void network_control_and_then_cnps_overtake_data(void **state)
{
	static const uint8_t order[] = {DATA, 56, CNP, CNP, DATA, DATA};
	struct router *r = router_new(state, "false", LOSSY, "false");

	offer(r, 3, CLASS(DATA, 0));
	offer(r, 2, CLASS(CNP, 0));
	offer(r, 1, CLASS(56, 0));
	run(r, WB_SECOND);
	assert_int_equal(r->left[1].count, WB_COUNT(order));
	for (unsigned i = 0; i < WB_COUNT(order); i++)
		assert_int_equal(class_of(&r->left[1].at[i]) >> 2, order[i]);
	router_free(r);
}

/* Of what leaves p1 from `first` on, DATA has half the bytes, to within a frame either way. */
static void assert_even_shares(const struct router *r, size_t first, size_t count)
{
	long lead = 0;

	assert_true(first + count <= r->left[1].count);
	for (const struct departure *one = &r->left[1].at[first]; count--; one++) {
		lead += class_of(one) >> 2 == DATA ? (long)one->length : -(long)one->length;
		assert_in_range(labs(lead), 0, 2 * FRAME);
	}
}

static void other_classes_share_bytes_evenly_however_late_they_come(void **state)
{
	struct router *r = router_new(state, "false", LOSSY, "false");

	offer(r, 300, CLASS(DATA, 0));
	run(r, 100 * SLOT - 1);
	for (unsigned i = 0; i < 600; i++)
		give(r, 0, roce(r, 1, 0, 200));
	run(r, WB_SECOND);
	assert_even_shares(r, 100, 600);
	router_free(r);
}

static void a_class_earns_nothing_while_it_is_paused(void **state)
{
	struct router *r = router_new(state, "false", LOSSLESS, "false");

	give_frame(r, 1, pfc_frame(1 << 3, UINT16_MAX));
	offer(r, 100, CLASS(DATA, 0));
	offer(r, 200, 0);
	run(r, 100 * SLOT - 1);
	give_frame(r, 1, pfc_frame(1 << 3, 0));
	run(r, WB_SECOND);
	assert_even_shares(r, 100, 190);
	router_free(r);
}

static void a_full_class_drops_its_tail_and_leaves_others_room(void **state)
{
	struct router *r = router_new(state, "false", "{rate: 1G, buffer: 49040}", "false");

	offer(r, 50, 0); /* one leaves, and 40 fit */
	offer(r, 40, CLASS(DATA, 0));
	assert_int_equal(r->counters->drops[WB_DROP_QUEUE_FULL], 9);
	run(r, WB_SECOND);
	assert_int_equal(r->left[1].count, 81);
	WB_EACH(one, r->left[1])
		assert_not_in_range(serial_of(one), 41, 49);
	router_free(r);
}

/* How many of 4,000 packets are marked when each leaves `depth` frames behind it. */
static unsigned marks_at(void **state, unsigned depth)
{
	struct router *r = router_new(state, "false",
				      "{rate: 1G, kmin: 12260, kmax: 61300, pmax: 40%}", "false");
	unsigned marks = 0;

	offer(r, 1 + depth, CLASS(DATA, WB_ECT0));
	for (unsigned i = 0; i < 4000; i++) {
		offer(r, 1, CLASS(DATA, WB_ECT0));
		run(r, SLOT);
	}
	assert_int_equal(r->left[1].count, 4001);
	WB_EACH(one, r->left[1])
		marks += class_of(one) == CLASS(DATA, WB_CE);
	assert_int_equal(r->counters->ports[1].marked, marks);
	router_free(r);
	return marks;
}

/* Kmin is 10 frames and Kmax 50. The margins are four standard deviations of a binomial. */
static void marking_ramps_from_kmin_to_pmax_at_kmax_and_is_then_certain(void **state)
{
	assert_int_equal(marks_at(state, 10), 0);
	assert_in_range(marks_at(state, 20), 400 - 76, 400 + 76);
	assert_in_range(marks_at(state, 30), 800 - 102, 800 + 102);
	assert_in_range(marks_at(state, 50), 1600 - 124, 1600 + 124);
	assert_int_equal(marks_at(state, 51), 4000);
}

static struct rte_mbuf *copy_of(const struct rte_mbuf *m)
{
	return rte_pktmbuf_copy(m, m->pool, 0, UINT32_MAX);
}

/* What becomes of a packet that leaves with its like behind it. */
static struct departure squeezed(struct router *r, struct rte_mbuf *m)
{
	size_t before = r->left[1].count;

	give(r, 0, copy_of(m));
	give(r, 0, copy_of(m));
	give(r, 0, m);
	run(r, 3 * SLOT);
	assert_int_equal(r->left[1].count, before + 3);
	return r->left[1].at[before + 1];
}

/* RFC 3168 section 5. */
static void only_the_outer_header_of_an_ecn_capable_packet_is_marked(void **state)
{
	struct router *r = router_new(state, "false", "{rate: 1G, kmin: 0, kmax: 0}", "false");
	struct departure one;

	for (unsigned ecn = 0; ecn < 4; ecn++) {
		one = squeezed(r, roce(r, 1, CLASS(DATA, ecn), FRAME));
		assert_int_equal(class_of(&one), CLASS(DATA, ecn ? 3 : 0));
	}
	assert_int_equal(r->counters->ports[1].marked, 2);
	one = squeezed(r, roce4(r, FRAME));
	assert_int_equal(one.bytes[15], CLASS(DATA, 3));
	assert_ipv4_checksum(one.bytes + 14);
	one = squeezed(r, encapsulated(r));
	assert_int_equal(number_at(one.bytes + 14, 4), 6u << 28 | CLASS(DATA, 3) << 20);
	assert_int_equal(class_at(one.bytes + 54), CLASS(DATA, WB_ECT0));
	router_free(r);

	r = router_new(state, "false", "{rate: 1G, kmin: 0, kmax: 0, ecn: false}", "false");
	one = squeezed(r, encapsulated(r));
	assert_int_equal(class_of(&one), CLASS(DATA, WB_ECT0));
	router_free(r);
}

static void the_last_hop_signs_its_own_marks_on_tunnels_alone(void **state)
{
	struct router *r =
		router_new(state, "false", "{rate: 1G, kmin: 0, kmax: 0, last_hop: true}", "false");
	struct rte_mbuf *marked = encapsulated(r);
	const uint32_t unsigned_mark = 6u << 28 | CLASS(DATA, 3) << 20;
	struct departure one = squeezed(r, encapsulated(r));

	assert_int_equal(number_at(one.bytes + 14, 4), unsigned_mark | 1 << 16);
	bytes_of(marked)[15] |= 0x30;
	one = squeezed(r, marked);
	assert_int_equal(number_at(one.bytes + 14, 4), unsigned_mark);
	one = squeezed(r, roce(r, 1, CLASS(DATA, WB_ECT0), FRAME));
	assert_int_equal(number_at(one.bytes + 14, 4), unsigned_mark);
	router_free(r);
}

/* Xoff is 20 frames, xon 10, and the buffer 30. */
#define PAUSING "{rate: 1G, xoff: 24520, xon: 12260, buffer: 36780}"

static void the_source_is_paused_past_xoff_and_resumed_at_xon(void **state)
{
	struct router *r = router_new(state, PAUSING, LOSSLESS, LOSSLESS);

	offer(r, 1 + 20, CLASS(DATA, 0));
	run(r, 0);
	assert_int_equal(r->left[0].count, 0);
	offer(r, 1, CLASS(DATA, 0));
	run(r, WB_SECOND);
	assert_int_equal(r->left[0].count, 2);
	assert_pfc(&r->left[0].at[0], 0, 1 << 3, UINT16_MAX);
	assert_pfc(&r->left[0].at[1], 11 * SLOT, 1 << 3, 0);
	assert_int_equal(r->counters->ports[0].pauses_sent, 1);
	assert_int_equal(r->left[2].count, 0);
	router_free(r);
}

static void a_lossy_priority_pauses_nobody_and_headroom_has_an_end(void **state)
{
	struct router *r = router_new(state, PAUSING, LOSSLESS, "false");

	offer(r, 100, 0);
	run(r, WB_SECOND);
	assert_int_equal(r->left[0].count, 0);
	offer(r, 1 + 30 + 4, CLASS(DATA, 0));
	assert_int_equal(r->counters->drops[WB_DROP_QUEUE_FULL], 4);
	router_free(r);
}

static void a_pause_is_renewed_before_it_runs_out(void **state)
{
	struct router *r = router_new(state, PAUSING, "{rate: 1M}", "false");
	size_t last;

	offer(r, 1 + 30, CLASS(DATA, 0));
	run(r, WB_SECOND);
	last = r->left[0].count - 1;
	assert_pfc(&r->left[0].at[last], 20 * 1000 * SLOT, 1 << 3, 0);
	for (size_t i = 0; i < last; i++)
		assert_in_range(r->left[0].at[i + 1].time - r->left[0].at[i].time, PFC_SLOT,
				UINT16_MAX * QUANTUM - 1);
	router_free(r);
}

static void a_pause_holds_one_priority_for_its_quanta_or_until_a_resume(void **state)
{
	struct router *r = router_new(state, "false", LOSSLESS, "false");

	give_frame(r, 1, pfc_frame(1 << 3 | 1 << 0, 1000)); /* priority 0 is lossy */
	offer(r, 1, CLASS(DATA, 0));
	offer(r, 1, 0);
	run(r, 100 * SLOT);
	give_frame(r, 1, pfc_frame(1 << 3, UINT16_MAX));
	offer(r, 1, CLASS(DATA, 0));
	run(r, 7 * SLOT);
	give_frame(r, 1, pfc_frame(1 << 3, 0));
	run(r, 0);
	assert_int_equal(r->left[1].count, 3);
	assert_int_equal(class_of(&r->left[1].at[0]), 0);
	assert_int_equal(r->left[1].at[0].time, 0);
	assert_int_equal(r->left[1].at[1].time, 1000 * QUANTUM);
	assert_int_equal(r->left[1].at[2].time, 107 * SLOT);
	assert_int_equal(r->counters->ports[1].pauses_received, 2);
	assert_int_equal(r->counters->consumed, 3);
	router_free(r);
}

static void other_control_frames_and_ports_without_pfc_count_not_ip(void **state)
{
	struct router *r = router_new(state, "false", LOSSLESS, LOSSY);
	struct departure link_pause = pfc_frame(1 << 3, 1000), cut = link_pause;

	link_pause.bytes[14] = 0;
	cut.length = 33;
	give_frame(r, 1, link_pause);
	give_frame(r, 1, cut);
	give_frame(r, 0, pfc_frame(1 << 3, 1000));
	give_frame(r, 2, pfc_frame(1 << 3, 1000));
	assert_int_equal(r->counters->drops[WB_DROP_NOT_IP], 4);
	offer(r, 1, CLASS(DATA, 0));
	assert_int_equal(r->left[1].count, 1);
	router_free(r);
}

static void pfc_frames_have_no_tag_on_a_port_with_a_vlan(void **state)
{
	struct router *r = router_new(state, "{rate: 1G, xoff: 1}, vlan: 7", LOSSLESS, "false");

	for (unsigned i = 0; i < 2; i++) {
		struct rte_mbuf *m = roce(r, 1, CLASS(DATA, 0), FRAME);

		assert_true(wb_frame_insert(m, 12, 4));
		memcpy(bytes_of(m) + 12, (uint8_t[]){0x81, 0, 0, 7}, 4);
		give(r, 0, m);
	}
	run(r, 0);
	assert_int_equal(r->left[0].count, 1);
	assert_pfc(&r->left[0].at[0], 0, 1 << 3, UINT16_MAX);
	give_frame(r, 0, pfc_frame(1 << 3, 1000));
	assert_int_equal(r->counters->ports[0].pauses_received, 1);
	router_free(r);
}

/* The neighbour renews its pause every 10 slots, for 400. */
static struct router *in_a_storm(void **state, const char *queues)
{
	struct router *r = router_new(state, "false", queues, "false");

	for (unsigned i = 0; i < 40; i++) {
		give_frame(r, 1, pfc_frame(1 << 3, UINT16_MAX));
		offer(r, i ? 0 : 300, CLASS(DATA, 0));
		run(r, 10 * SLOT - (i == 39));
	}
	return r;
}

static void the_watchdog_ends_a_pause_and_ignores_more_for_as_long(void **state)
{
	struct router *r = in_a_storm(state, "{rate: 1G, watchdog: 1ms}");

	/* The frame that starts at slot 200 is just ahead of the pause that comes then. */
	assert_int_equal(r->left[1].count, 101 + 100);
	for (unsigned i = 0; i < r->left[1].count; i++)
		assert_int_equal(r->left[1].at[i].time, (i <= 100 ? 100 + i : 199 + i) * SLOT);
	assert_int_equal(r->counters->ports[1].pauses_ignored, 20);
	router_free(r);

	r = in_a_storm(state, "{rate: 1G, watchdog: off}");
	assert_int_equal(r->left[1].count, 0);
	router_free(r);
}

#define TRIMMING "{rate: 1G, trim: true, buffer: 36900}" /* 30 frames, with or without a tag */
#define AFTER_IP (8 + 12 + 28)                           /* UDP, the BTH, and what may extend it */

/* What a queue that is full of its like lets through of one more packet. It overtakes them all. */
static struct departure overflowed(struct router *r, struct rte_mbuf *m)
{
	size_t before = r->left[1].count;

	for (unsigned i = 0; i < 1 + 30; i++)
		give(r, 0, copy_of(m));
	give(r, 0, m);
	run(r, 100 * SLOT);
	return r->left[1].at[before + 1];
}

static void roce_that_does_not_fit_is_trimmed_and_goes_first(void **state)
{
	struct router *r = router_new(state, "false", TRIMMING, "false");
	struct departure one = overflowed(r, encapsulated(r));

	assert_int_equal(one.length, 14 + 40 + 40 + AFTER_IP);
	assert_int_equal(class_of(&one), CLASS(50, WB_ECT0));
	assert_int_equal(number_at(one.bytes + 14 + 4, 2), 40 + AFTER_IP);
	assert_int_equal(class_at(one.bytes + 54), CLASS(50, WB_ECT0));
	assert_int_equal(number_at(one.bytes + 54 + 4, 2), AFTER_IP);
	assert_int_equal(number_at(one.bytes + 94 + 4, 2), FRAME - 94); /* UDP's length stays */

	one = overflowed(r, roce4(r, FRAME));
	assert_int_equal(one.length, 14 + 20 + AFTER_IP);
	assert_int_equal(one.bytes[15], CLASS(50, WB_ECT0));
	assert_int_equal(number_at(one.bytes + 14 + 2, 2), 20 + AFTER_IP);
	assert_ipv4_checksum(one.bytes + 14);
	assert_int_equal(r->counters->ports[1].trimmed, 2);
	assert_int_equal(r->counters->drops[WB_DROP_QUEUE_FULL], 0);
	router_free(r);
}

static void a_trimmed_frames_tag_has_its_new_priority(void **state)
{
	struct router *r = router_new(state, "false", TRIMMING ", vlan: 7", "false");
	struct departure one = overflowed(r, encapsulated(r));

	assert_int_equal(one.length, 18 + 40 + 40 + AFTER_IP);
	assert_int_equal(number_at(one.bytes + 12, 4), 0x8100u << 16 | 6 << 13 | 7);
	router_free(r);
}

static void what_is_not_roce_is_dropped_whole(void **state)
{
	struct router *r = router_new(state, "false", TRIMMING, "false");
	struct rte_mbuf *m = roce(r, 1, CLASS(DATA, 0), FRAME);

	bytes_of(m)[14 + 40 + 3]++; /* the UDP port */
	assert_int_equal(overflowed(r, m).length, FRAME);
	assert_int_equal(r->counters->ports[1].trimmed, 0);
	assert_int_equal(r->counters->drops[WB_DROP_QUEUE_FULL], 1);
	router_free(r);
}

#define VICTIM 200
#define CNP_FRAME (14 + 40 + 8 + 12 + 16 + 4)

/* `hosts` send from p0, in the DSCPs of the list in turn, together at `load` times p1's rate. */
struct flood {
	unsigned hosts, load, length;
	uint8_t dscps[WB_PRIORITIES];
	unsigned dscp_count;
};

static void flood_for_a_slot(struct router *r, const struct flood *flood, uint64_t *sent)
{
	uint64_t bits = flood->load * (r->worker->burst->now + SLOT - START);

	for (; *sent * (flood->length + 24) * 8 < bits; ++*sent) {
		uint8_t dscp = flood->dscps[*sent / flood->hosts % flood->dscp_count];

		r->host = (uint8_t)(*sent % flood->hosts);
		give(r, 0, roce(r, 1, CLASS(dscp, WB_ECT0), flood->length));
	}
}

static struct rte_mbuf *victims(struct router *r, uint8_t dscp, unsigned length)
{
	r->host = VICTIM;
	return roce(r, 1, CLASS(dscp, WB_ECT0), length);
}

/* RFC 3692's protocol, from the first flooder's own address. Zeros make it a question. */
static struct rte_mbuf *probe(struct router *r)
{
	struct rte_mbuf *m = victims(r, DATA, 14 + 40 + sizeof(struct wb_probe));

	memset(bytes_of(m) + 14 + 40, 0, sizeof(struct wb_probe));
	memcpy(bytes_of(m) + 14 + 40, (const uint8_t[]){"WBP1"}, 4);
	bytes_of(m)[14 + 6] = 253;
	bytes_of(m)[HOST_BYTE] = 0;
	return m;
}

/*
 * Once the flood has filled what it can, one packet comes from p2 in each `period` of slots. All
 * must leave unmarked. Returns the longest wait.
 */
static uint64_t longest_wait(void **state, const struct flood *flood, unsigned period,
			     struct rte_mbuf *(*make)(struct router *r))
{
	struct router *r = router_new(state, LOSSLESS, LOSSLESS, LOSSLESS);
	uint64_t sent = 0, longest = 0, first = 1500, count = 0;

	for (uint64_t slot = 0; slot < first + 40 * period; slot++) {
		flood_for_a_slot(r, flood, &sent);
		if (slot >= first && (slot - first) % period == 0)
			give(r, 2, make(r));
		run(r, SLOT);
	}
	run(r, WB_SECOND);
	WB_EACH(one, r->left[1]) {
		if (one->bytes[HOST_BYTE] != VICTIM && one->bytes[14 + 6] != 253)
			continue;
		assert_int_not_equal(class_of(one) & 3, WB_CE);
		longest = WB_MAX(longest, one->time - (first + count * period) * SLOT);
		count++;
	}
	assert_int_equal(count, 40);
	router_free(r);
	return longest;
}

static struct flood draw_flood(uint64_t *seed)
{
	static const uint8_t dscps[] = {0, 8, DATA, DATA, 40, CNP, CNP, 50, 56, 63};
	struct flood flood = {rig_between(seed, 1, 4), rig_between(seed, 1, 3),
			      rig_between(seed, 0, 2) ? rig_between(seed, 200, FRAME) : CNP_FRAME,
			      .dscp_count = rig_between(seed, 0, 1) ? 1 : WB_PRIORITIES};

	for (unsigned i = 0; i < flood.dscp_count; i++)
		flood.dscps[i] = dscps[rig_between(seed, 0, WB_COUNT(dscps) - 1)];
	return flood;
}

static struct rte_mbuf *victims_data(struct router *r)
{
	return victims(r, DATA, FRAME);
}

static struct rte_mbuf *victims_best_effort(struct router *r)
{
	return victims(r, 0, FRAME);
}

static struct rte_mbuf *victims_cnp(struct router *r)
{
	return victims(r, CNP, CNP_FRAME);
}

/* The victim sends a little less than its even share, and waits for a few rounds at most. */
static void no_flood_costs_another_host_a_packet_or_a_mark(void **state)
{
	for (uint64_t round = 0; round < 30; round++) {
		uint64_t seed = round;
		struct flood flood = draw_flood(&seed);

		assert_in_range(longest_wait(state, &flood, 2 * flood.hosts + 1,
					     round % 2 ? victims_data : victims_best_effort),
				0, flood.hosts * 20 * SLOT);
	}
}

/* They wait for the frame on the wire, and for one expedited frame of each flooder. */
static void cnps_and_probes_overtake_any_flood(void **state)
{
	for (uint64_t round = 0; round < 30; round++) {
		uint64_t seed = round;
		struct flood flood = draw_flood(&seed);
		bool is_expedited = flood.dscp_count > 1 || flood.dscps[0] >= CNP;

		assert_in_range(longest_wait(state, &flood, 3, round % 2 ? victims_cnp : probe), 0,
				(1 + is_expedited * flood.hosts) * SLOT);
	}
}

static void backlogged_hosts_share_evenly_whatever_their_dscps(void **state)
{
	struct router *r = router_new(state, "false", LOSSY, "false");
	unsigned victims_frames = 0;

	for (unsigned i = 0; i < 600; i++) {
		give(r, 2, victims_data(r));
		r->host = 0;
		offer(r, 1, CLASS(i % WB_PRIORITIES * 8, 0));
	}
	run(r, 1000 * SLOT - 1);
	WB_EACH(one, r->left[1])
		victims_frames += one->bytes[HOST_BYTE] == VICTIM;
	assert_in_range(victims_frames, 500 - 10, 500); /* less half an overdraft of 20 kB */
	router_free(r);
}

static void a_hosts_own_data_gets_past_its_expedited_flood(void **state)
{
	struct router *r = router_new(state, "false", LOSSY, "false");

	offer(r, 300, CLASS(56, 0));
	offer(r, 300, CLASS(DATA, 0));
	run(r, WB_SECOND);
	assert_even_shares(r, 20, 500);
	router_free(r);
}

static void small_frames_are_paused_before_buffers_run_out(void **state)
{
	struct router *r = router_new(state, "{rate: 1G, buffer: 1000MB}", LOSSLESS, "false");

	give_frame(r, 1, pfc_frame(1 << 3, UINT16_MAX));
	while (!r->left[0].count) {
		give(r, 0, roce(r, 1, CLASS(DATA, 0), CNP_FRAME));
		run(r, 0);
		assert_int_equal(r->counters->drops[WB_DROP_QUEUE_FULL], 0);
	}
	assert_pfc(&r->left[0].at[0], 0, 1 << 3, UINT16_MAX);
	router_free(r);
}

/* Frames that reach a NIC in 4,000 slots. It lets go for an instant before each watchdog's end. */
static size_t past_a_stalling_nic(void **state, const char *queues)
{
	struct router *r = router_new(state, "false", queues, "false");
	size_t count;

	for (unsigned slot = 0; slot < 4000; slot++) {
		if (slot % 90 == 0)
			give_frame(r, 1, pfc_frame(1 << 3, 0));
		if (slot % 10 == 0)
			give_frame(r, 1, pfc_frame(1 << 3, UINT16_MAX));
		offer(r, 1, CLASS(DATA, 0));
		run(r, SLOT);
	}
	count = r->left[1].count;
	router_free(r);
	return count;
}

static void a_nic_cannot_keep_the_fabric_paused(void **state)
{
	/* It has 20 slots to reach xon, the watchdog's 100, and then one in 16. */
	assert_in_range(
		past_a_stalling_nic(
			state, "{rate: 1G, watchdog: 1ms, xoff: 25000, xon: 24520}, role: nic"),
		4000 - 20 - 100 - 4000 / 16 - 10, 4000);
	/* Pauses that stay at the port are obeyed. */
	assert_in_range(
		past_a_stalling_nic(state, "{rate: 1G, watchdog: 1ms, buffer: 20MB}, role: nic"), 0,
		4000 / 90 + 1);
}

static char *draw_queues(uint64_t *seed)
{
	static const char *const kinds[] = {"pfc: [3]", "pfc: [0, 3, 6]", "pfc: []", "trim: true"};

	if (rig_between(seed, 0, 5) == 0)
		return wb_format("false");
	return wb_format("{rate: %uM, buffer: %u, watchdog: %uus, %s}", rig_between(seed, 50, 2000),
			 rig_between(seed, 32000, 50000), rig_between(seed, 10, 5000),
			 kinds[rig_between(seed, 0, 3)]);
}

/* Returns how many frames came in. */
static unsigned random_step(struct router *r, uint64_t *seed)
{
	uint16_t from = (uint16_t)rig_between(seed, 0, PORTS - 1);
	unsigned count = rig_between(seed, 0, 9) ? rig_between(seed, 0, 20) : WB_BURST;
	struct rte_mbuf *packets[WB_BURST];

	run(r, rig_between(seed, 0, 30 * SLOT));
	if (count < 4) {
		give_frame(r, from, pfc_frame((uint8_t)rig_random(seed), (uint16_t)(count * 2000)));
		return 1;
	}
	r->host = (uint8_t)rig_between(seed, 0, HOSTS - 1);
	for (unsigned i = 0; i < count; i++)
		packets[i] = roce(r, rig_between(seed, 0, PORTS - 1),
				  (uint8_t)(rig_between(seed, 0, 2) * 96 + rig_between(seed, 0, 3)),
				  rig_between(seed, 300, 1500));
	wb_worker_receive(r->worker, (struct wb_arrival){r->node, from}, packets, count);
	return count;
}

/* Whole frames of one host and priority, that is: a trimmed one has changed its queue. */
static void assert_each_priority_kept_order(const struct router *r, unsigned port)
{
	uint32_t next[HOSTS][WB_PRIORITIES] = {0};

	WB_EACH(one, r->left[port]) {
		if (one->length < 300)
			continue;
		assert_true(serial_of(one) >= next[one->bytes[HOST_BYTE]][class_of(one) >> 5]);
		next[one->bytes[HOST_BYTE]][class_of(one) >> 5] = serial_of(one) + 1;
	}
}

static unsigned source_count(const struct router *r)
{
	unsigned count = 0;

	for (unsigned port = 0; port < PORTS; port++)
		if (r->node->tx_ports[port].stages[0])
			count += ((struct wb_shaper *)r->node->tx_ports[port].stages[0])
					 ->queue.source_count;
	return count;
}

static void nothing_is_lost_whatever_the_settings_and_traffic(void **state)
{
	uint64_t full = 0, trimmed = 0, paused = 0, ignored = 0;

	for (uint64_t round = 0; round < 60; round++) {
		uint64_t seed = round, in = 0;
		char *p0 = draw_queues(&seed), *p1 = draw_queues(&seed), *p2 = draw_queues(&seed);
		struct router *r = router_new(state, p0, p1, p2);
		const struct wb_counters *counters = r->counters;

		for (unsigned step = 0; step < 300; step++) {
			in += random_step(r, &seed);
			assert_int_equal(counters->queued, r->stages->holding.buffers);
			assert_int_equal(counters->queued + source_count(r),
					 rte_mempool_in_use_count(*state));
			assert_int_equal(in + counters->generated,
					 r->left[0].count + r->left[1].count + r->left[2].count +
						 counters->drops[WB_DROP_QUEUE_FULL] +
						 counters->drops[WB_DROP_NOT_IP] +
						 counters->consumed + counters->queued);
		}
		full += counters->drops[WB_DROP_QUEUE_FULL];
		for (unsigned port = 0; port < PORTS; port++) {
			assert_int_equal(counters->ports[port].tx_packets, r->left[port].count);
			assert_each_priority_kept_order(r, port);
			trimmed += counters->ports[port].trimmed;
			paused += counters->ports[port].pauses_sent;
			ignored += counters->ports[port].pauses_ignored;
		}
		router_free(r);
		free(p0);
		free(p1);
		free(p2);
	}
	assert_true(full && trimmed && paused && ignored);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_leave_in_order_at_the_rate_and_idling_earns_nothing),
		cmocka_unit_test(fractions_of_a_nanosecond_add_up),
		cmocka_unit_test(a_late_owner_catches_up_by_its_slack_at_most),
		cmocka_unit_test(network_control_and_then_cnps_overtake_data),
		cmocka_unit_test(other_classes_share_bytes_evenly_however_late_they_come),
		cmocka_unit_test(a_class_earns_nothing_while_it_is_paused),
		cmocka_unit_test(a_full_class_drops_its_tail_and_leaves_others_room),
		cmocka_unit_test(marking_ramps_from_kmin_to_pmax_at_kmax_and_is_then_certain),
		cmocka_unit_test(only_the_outer_header_of_an_ecn_capable_packet_is_marked),
		cmocka_unit_test(the_last_hop_signs_its_own_marks_on_tunnels_alone),
		cmocka_unit_test(the_source_is_paused_past_xoff_and_resumed_at_xon),
		cmocka_unit_test(a_lossy_priority_pauses_nobody_and_headroom_has_an_end),
		cmocka_unit_test(a_pause_is_renewed_before_it_runs_out),
		cmocka_unit_test(a_pause_holds_one_priority_for_its_quanta_or_until_a_resume),
		cmocka_unit_test(other_control_frames_and_ports_without_pfc_count_not_ip),
		cmocka_unit_test(pfc_frames_have_no_tag_on_a_port_with_a_vlan),
		cmocka_unit_test(the_watchdog_ends_a_pause_and_ignores_more_for_as_long),
		cmocka_unit_test(roce_that_does_not_fit_is_trimmed_and_goes_first),
		cmocka_unit_test(a_trimmed_frames_tag_has_its_new_priority),
		cmocka_unit_test(what_is_not_roce_is_dropped_whole),
		cmocka_unit_test(no_flood_costs_another_host_a_packet_or_a_mark),
		cmocka_unit_test(cnps_and_probes_overtake_any_flood),
		cmocka_unit_test(backlogged_hosts_share_evenly_whatever_their_dscps),
		cmocka_unit_test(a_hosts_own_data_gets_past_its_expedited_flood),
		cmocka_unit_test(small_frames_are_paused_before_buffers_run_out),
		cmocka_unit_test(a_nic_cannot_keep_the_fabric_paused),
		cmocka_unit_test(nothing_is_lost_whatever_the_settings_and_traffic),
	};

	return cmocka_run_group_tests(tests, rig_start, rig_stop);
}
