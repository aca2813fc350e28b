/*
 * Any bytes as a script for two placers with sequences open both ways: traffic, losses, restarts,
 * new tables, and frames of their own that come again with any bytes changed. Until one is changed
 * the NICs check the order. In the end nothing may be held, leaked or unaccounted for.
 */
#include <zlib.h>

#include "dataplane/slow/probe.h"
#include "fuzz.h"
#include "tests/unit/placers.h"

#define MAX_STEPS 64
#define QUEUES "rate: 10G, buffer: 100kB"
#define UNTIL_FORGOTTEN (1000 * WB_SECOND)

struct script {
	const uint8_t *at, *end;
	uint32_t losses;    /* a bit for each of the next frames */
	uint8_t lost_kinds; /* a mask */
	uint8_t restarts;
	struct flight latest[2][KINDS];
};

static uint8_t next_byte(struct script *script)
{
	return script->at < script->end ? *script->at++ : 0;
}

static bool on_path(struct net *net, struct flight *flight)
{
	struct script *script = net->context;
	bool is_lost = script->losses & 1 || script->lost_kinds >> flight->kind & 1;

	script->losses >>= 1;
	script->latest[flight->from][flight->kind] = *flight;
	return !is_lost;
}

static struct settings settings_of(uint8_t bits)
{
	return (struct settings){(bits + 4) % 8, .nic_queues = bits & 8 ? QUEUES : NULL,
				 .uplink_queues = bits & 16 ? QUEUES : NULL,
				 .placement = bits & 32 ? "qp" : NULL, .shares_buffers = bits & 64};
}

/* Each process has other channels, and its numbers soon wrap. */
static void start(struct script *script, struct placer *placer)
{
	uint8_t bits = next_byte(script);

	placer_start(placer,
		     (struct process){1 + bits % MAX_WORKERS,
				      ((uint64_t)++script->restarts << 25) - 20, bits & 128},
		     settings_of(next_byte(script) & ~(7 | 32)));
}

/* A CRC would stop nearly every change, so it is mostly renewed. */
static void garble(struct script *script, struct flight *flight, uint8_t how)
{
	struct wb_probe *hello = (void *)(flight->bytes + PAYLOAD_AT);

	if (how & 4) {
		flight->length = OUTER_AT + 4 * next_byte(script) + how / 64;
		memcpy(flight->bytes + OUTER_AT + 4,
		       &(rte_be16_t){rte_cpu_to_be_16(flight->length - PAYLOAD_AT)},
		       sizeof(rte_be16_t));
	}
	for (unsigned i = 0; i < how % 4; i++) {
		uint8_t at = next_byte(script) % 128;

		flight->bytes[OUTER_AT + at] += next_byte(script);
	}
	if (!(how & 8) && flight->kind == HELLO)
		hello->crc = rte_cpu_to_le_32(
			(uint32_t)crc32(0, (Bytef *)hello, offsetof(struct wb_probe, crc)));
	else if (!(how & 8) && flight->kind > HELLO)
		flight_seal(flight);
}

static void repeat(struct net *net, struct script *script, unsigned from)
{
	struct flight flight = script->latest[from][next_byte(script) % KINDS];
	uint8_t how = next_byte(script);

	if (!flight.length)
		return;
	net->is_garbled |= how % 8 || flight.kind == PLAIN;
	if (how % 8)
		garble(script, &flight, how);
	for (unsigned copies = how & 16 ? WB_BURST : 1; copies; copies--)
		net_inject(net, &flight);
}

static void offer(struct net *net, struct script *script, uint8_t from)
{
	uint8_t bits = next_byte(script);

	net->chains = bits & 4;
	net_offer(net, (struct stream){from, !from, bits & 1 ? 1 : 3, bits & 2 ? WB_IPV4 : WB_IPV6},
		  1u << bits / 8 % 10, 64 + 5 * next_byte(script));
}

static void step(struct net *net, struct script *script)
{
	uint8_t command = next_byte(script), side = command % 2;

	switch (command / 2 % 8) {
	case 0:
	case 1:
		offer(net, script, side);
		break;
	case 2:
		script->losses = script->losses << CHAR_BIT | next_byte(script);
		break;
	case 3:
		script->lost_kinds = next_byte(script);
		break;
	case 4:
		placer_apply(&net->placers[side], settings_of(next_byte(script)));
		break;
	case 5:
		placer_stop(&net->placers[side]);
		start(script, &net->placers[side]);
		break;
	default:
		repeat(net, script, side);
	}
	net_run(net, UINT64_C(1) << 2 * (command / 16));
}

static void *pools;

static void free_pools(void)
{
	placers_stop(&pools);
}

/* Without the variable a failed check exits, and libFuzzer shows no stack. */
static void make_pools(void)
{
	if (setenv("CMOCKA_TEST_ABORT", "1", true) != 0 || placers_start(&pools) != 0 ||
	    atexit(free_pools) != 0)
		fuzz_fail("cannot start DPDK");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct script script = {data, data + size};
	struct net *net;

	if (!pools)
		make_pools();
	net = net_new(pools);
	net->on_path = on_path;
	net->context = &script;
	start(&script, &net->placers[0]);
	start(&script, &net->placers[1]);
	for (uint8_t from = 0; from < 2; from++)
		net_offer(net, (struct stream){from, !from, 3, WB_IPV6}, 2, 100);
	net_run(net, WB_MILLISECOND);
	if (net->received != 4 || !net->sent[0][DATA] || !net->sent[1][DATA])
		fuzz_fail("the sequences have not opened");
	for (unsigned i = 0; i < MAX_STEPS && script.at < script.end; i++)
		step(net, &script);
	script.lost_kinds = 0;
	net_run(net, UNTIL_FORGOTTEN);
	net_expect_rest(net);
	net_free(net);
	return 0;
}
