/*
 * Prints, as JSON, the nanoseconds that the tc programs take in each of several rounds, beside a
 * program that only returns. The kernel times each packet by itself, since a program that has run
 * once has changed its packet.
 */
#include <unistd.h>

#include <bpf/bpf.h>

#include <waybill/channel.h>

#include "dataplane/net/roce.h"
#include "tests/unit/kernel.h"
#include "tests/unit/rig.h"

#define PACKETS 2048 /* of a round */
#define PAIRS 256
#define DESTINATIONS 64
#define FRAME 128

struct workload {
	const char *name, *placement;
	enum wb_family family;
	bool encapsulated;
	struct wb_table *table;
	struct kernel *kernel;
	int yardstick; /* the program to time, if there is no placer */
};

static union wb_ip host(uint8_t number, enum wb_family family)
{
	return family == WB_IPV6 ? (union wb_ip){.bytes = {0xfd, 0x77, 0, 1, [15] = number + 1}}
				 : (union wb_ip){.bytes = {100, 64, 0, number + 1}};
}

static void make_frame(const struct workload *load, unsigned pair, struct kernel_frame *frame)
{
	union wb_ip own = host(0, load->family), far = host(1 + pair % DESTINATIONS, load->family);
	unsigned at = WB_ETHER_BYTES + (load->encapsulated ? WB_OUTER_BYTES : 0);
	unsigned header = wb_ip_fixed_bytes(load->family);
	struct wb_frame *start = memset(frame->bytes, 0, frame->length = FRAME);

	start->ether.ether_type = wb_ether_type(load->encapsulated ? WB_IPV6 : load->family);
	wb_ip_write(&start->ip, WB_IPV6, 0, FRAME - at, wb_tunnel_protocol(load->family), 64,
		    host(1, WB_IPV6), (union wb_ip){.bytes = {0xfc, 0xbb, 0xbb, 0, 0xfe, 0x46}});
	wb_ip_write((void *)&frame->bytes[at], load->family, 0, FRAME - at - header, IPPROTO_UDP,
		    64, load->encapsulated ? far : own, load->encapsulated ? own : far);
	*(struct wb_roce *)&frame->bytes[at + header] =
		(struct wb_roce){{rte_cpu_to_be_16(0xc000 + pair), RTE_BE16(WB_ROCE_PORT)},
				 {.qp = rte_cpu_to_be_32(16 + pair)}};
}

static int by_value(const void *a, const void *b)
{
	return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

/* The mean of the middle half: an interrupt can lengthen one packet a thousandfold. */
static json_t *typical(uint32_t times[PACKETS])
{
	double sum = 0;

	qsort(times, PACKETS, sizeof(*times), by_value);
	for (unsigned i = PACKETS / 4; i < 3 * PACKETS / 4; i++)
		sum += times[i];
	return json_real(2 * sum / PACKETS);
}

static json_t *time_round(const struct workload *load)
{
	static struct kernel_frame frame;
	static struct kernel_fate fate;
	uint32_t times[PACKETS];

	for (unsigned i = 0; i < PACKETS; i++) {
		struct bpf_test_run_opts run = {sizeof(run), frame.bytes, .data_size_in = FRAME};

		make_frame(load, i % PAIRS, &frame);
		if (load->kernel) {
			assert_true(kernel_run(load->kernel, load->encapsulated, &frame, &fate));
			assert_int_equal(fate.kind, KERNEL_FORWARDED);
		} else {
			assert_int_equal(bpf_prog_test_run_opts(load->yardstick, &run), 0);
		}
		times[i] = load->kernel ? fate.nanoseconds : run.duration;
	}
	return typical(times);
}

static bool prepare(struct workload *load, struct wb_error *err)
{
	char *fabric = wb_format("{fabric: f, block: 'fcbb:bb00::/32', placement: %s,"
				 " clos: {planes: 2, spines: 4, leaves: %d, hosts_per_leaf: 1}}",
				 load->placement, DESTINATIONS + 1);

	load->table = rig_table(fabric, "h0");
	free(fabric);
	wb_node_invent_macs(&(struct wb_node){load->table});
	load->kernel = kernel_new(err);
	return load->kernel && kernel_start(load->kernel, load->table, err);
}

/* With `helpers`, it makes the calls that any encapsulation program must: for room, and to
 * redirect. */
static int load_yardstick(bool helpers)
{
	static const struct bpf_insn code[] = {
		{BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = WB_OUTER_BYTES},
		{BPF_ALU64 | BPF_MOV, BPF_REG_3, .imm = BPF_ADJ_ROOM_MAC},
		{BPF_ALU64 | BPF_MOV, BPF_REG_4, .imm = BPF_F_ADJ_ROOM_ENCAP_L3_IPV6},
		{BPF_JMP | BPF_CALL, .imm = BPF_FUNC_skb_adjust_room},
		{BPF_ALU64 | BPF_MOV, BPF_REG_1},
		{BPF_ALU64 | BPF_MOV, BPF_REG_2},
		{BPF_JMP | BPF_CALL, .imm = BPF_FUNC_redirect},
		{BPF_ALU64 | BPF_MOV, BPF_REG_0},
		{BPF_JMP | BPF_EXIT},
	};
	size_t first = helpers ? 0 : WB_COUNT(code) - 2;

	return bpf_prog_load(BPF_PROG_TYPE_SCHED_CLS, "yardstick", "", code + first,
			     WB_COUNT(code) - first, NULL);
}

int main(int argc, char **argv)
{
	static struct workload loads[] = {
		{"empty"},
		{"only the two helpers"},
		{"place qp, IPv6", "qp"},
		{"place qp, IPv4", "qp", WB_IPV4},
		{"place entropy", "entropy"},
		{"place hash", "hash"},
		{"place spray", "spray"},
		{"decapsulate, IPv6", "qp", WB_IPV6, true},
		{"decapsulate, IPv4", "qp", WB_IPV4, true},
	};
	json_t *result = json_object();
	struct wb_error err;

	loads[0].yardstick = load_yardstick(false);
	loads[1].yardstick = load_yardstick(true);
	for (size_t i = 0; i < WB_COUNT(loads); i++) {
		json_object_set_new(result, loads[i].name, json_array());
		if (loads[i].placement && !prepare(&loads[i], &err))
			return wb_error_print(&err, "time_tc"), WB_BAD;
	}
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 15; round > 0; round--)
		for (size_t i = 0; i < WB_COUNT(loads); i++)
			json_array_append_new(json_object_get(result, loads[i].name),
					      time_round(&loads[i]));
	return json_dumpf(result, stdout, 0) == 0 ? WB_DONE : WB_BAD;
}
