#include "cases.h"

#include <stdio.h>

#include "control/config/suggest.h"
#include "control/offline/runner.h"

/* The standard workload. */
#define FRAME 128
#define IN_FLIGHT 256
#define NEXT_USIDS 64
#define DESTINATIONS 64
#define PAIRS 256
#define ROUND 65536

#define COLD_MBUFS (1u << 18) /* whose headers come to more than any processor's cache per core */
#define LONG_ROUND (1u << 21) /* long enough to span several swaps */
#define ROCE_FRAME 4174       /* with 4,096 bytes of payload */

#define OR(value, usual) ((value) ? (value) : (usual))

const struct wb_bench_case wb_bench_cases[] = {
	{"floor", WB_BENCH_FLOOR, true},
	{"un", WB_BENCH_UN, true},
	{"ua", WB_BENCH_UA, true},
	{"place", WB_BENCH_PLACE, true},
	{"decap", WB_BENCH_DECAP, true},
	{"ordered-place", WB_BENCH_PLACE, .far_end = "ordered-decap"},
	{"ordered-decap", WB_BENCH_DECAP, .far_end = "ordered-place"},
	{"floor-cold", WB_BENCH_FLOOR, .mbufs = COLD_MBUFS},
	{"un-cold", WB_BENCH_UN, .mbufs = COLD_MBUFS},
	{"place-cold", WB_BENCH_PLACE, .mbufs = COLD_MBUFS},
	{"decap-cold", WB_BENCH_DECAP, .mbufs = COLD_MBUFS},
	{"un-4096", WB_BENCH_UN, .frame = ROCE_FRAME + WB_OUTER_BYTES},
	{"place-4096", WB_BENCH_PLACE, .frame = ROCE_FRAME},
	{"decap-4096", WB_BENCH_DECAP, .frame = ROCE_FRAME + WB_OUTER_BYTES},
	{"place-10k-pairs", WB_BENCH_PLACE, .pairs = 10000},
	{"place-100k-pairs", WB_BENCH_PLACE, .pairs = 100000},
	/* One queue pair to every eighth host. */
	{"place-13k-hosts", WB_BENCH_PLACE, .hosts = 13312, .destinations = 1663, .pairs = 1663},
	{"place-131k-hosts", WB_BENCH_PLACE, .hosts = 131072, .destinations = 16383,
	 .pairs = 16383},
	{"place-drained", WB_BENCH_PLACE, .drained = true},
	{"un-2-workers", WB_BENCH_UN, .round = LONG_ROUND / 8,
	 .second_core = WB_SECOND_CORE_FORWARDS},
	{"place-2-workers", WB_BENCH_PLACE, .round = LONG_ROUND / 8,
	 .second_core = WB_SECOND_CORE_FORWARDS},
	{"place-no-swaps", WB_BENCH_PLACE, .round = LONG_ROUND},
	{"place-swaps", WB_BENCH_PLACE, .round = LONG_ROUND, .second_core = WB_SECOND_CORE_SWAPS},
	{0},
};

/* A switch that receives on its first port, and has its next uSIDs behind the other two. */
static void write_switch(FILE *out)
{
	fputs("node: bench\naddress: \"2001:db8::1\"\nblock: fcbb:bb00::/32\n"
	      "ports: [{name: in}, {name: out0}, {name: out1}]\n"
	      "sids:\n- {sid: \"fcbb:bb00:100::/48\", action: uN}\n",
	      out);
	for (int i = 0; i < NEXT_USIDS; i++)
		fprintf(out, "- {sid: \"fcbb:bb00:%x::/48\", action: uA, port: out%d}\n",
			0xe000 + i, i % 2);
	fputs("routes:\n", out);
	for (int i = 0; i < NEXT_USIDS; i++)
		fprintf(out, "- {prefix: \"fcbb:bb00:%x::/48\", port: out%d}\n", 0x200 + i, i % 2);
}

/* An endpoint whose inner destinations lie behind two ports. */
static void write_endpoint(FILE *out)
{
	fputs("node: bench\naddress: \"2001:db8::1\"\nblock: fcbb:bb00::/32\n"
	      "ports: [{name: in}, {name: out0, role: nic}, {name: out1, role: nic}, {name: in1}]\n"
	      "sids: [{sid: \"fcbb:bb00:fe46::/48\", action: uDT46}]\nroutes:\n",
	      out);
	for (int i = 0; i < DESTINATIONS; i++)
		fprintf(out, "- {prefix: \"fd77:1::%x\", port: out%d}\n", i + 2, i % 2);
}

/* For acknowledgements: eight paths to the first host, over two planes. */
static void write_way_back(FILE *out)
{
	fputs("policies:\n- prefix: \"fd77:1::1\"\n  paths:\n", out);
	for (int ev = 0; ev < 8; ev++)
		fprintf(out, "  - {port: %s, usids: \"%x:4000:e000:fe46\"}\n",
			ev % 2 ? "in1" : "in", 0x8000 + ev);
}

/* Eight paths over two planes. The first host is the placer. */
static void write_fabric(FILE *out, uint32_t hosts)
{
	uint32_t per_leaf = hosts > 1024 ? 256 : 1;

	fprintf(out,
		"fabric: bench\nblock: fcbb:bb00::/32\n"
		"clos: {planes: 2, spines: 4, leaves: %u, hosts_per_leaf: %u}\n",
		(hosts + per_leaf - 1) / per_leaf, per_leaf);
}

const struct wb_bench_case *wb_bench_find(const char *name, struct wb_error *err)
{
	struct wb_suggestion suggestion = {.word = name};

	for (const struct wb_bench_case *bench = wb_bench_cases; bench->name; bench++) {
		if (strcmp(bench->name, name) == 0)
			return bench;
		wb_suggestion_add(&suggestion, bench->name);
	}
	wb_fail(err, "unknown case '%.64s'; %s", name, wb_suggestion_text(&suggestion));
	return NULL;
}

static struct wb_image *compile(void *unused, const struct wb_table_query *query,
				struct wb_error *err)
{
	const struct wb_bench_case *bench = wb_bench_find(query->node.s, err);
	struct wb_image *image = NULL;
	struct wb_config config;
	char *text = NULL;
	size_t size;
	FILE *out;

	if (!bench)
		return NULL;
	out = open_memstream(&text, &size);
	if (bench->kind == WB_BENCH_PLACE)
		write_fabric(out, OR(bench->hosts, DESTINATIONS + 1));
	else if (bench->kind == WB_BENCH_DECAP)
		write_endpoint(out);
	else
		write_switch(out);
	if (bench->far_end && bench->kind == WB_BENCH_DECAP)
		write_way_back(out);
	else if (bench->far_end)
		fputs("placement: ordered\n", out);
	if (bench->drained)
		fputs("drained: [p0-spine0]\n", out);
	fclose(out);
	if (wb_config_parse(bench->name, text, size, &config, err)) {
		image = wb_config_compile(&config, config.is_fabric ? "h0" : NULL, err);
		wb_config_free(&config);
	}
	free(text);
	return image;
}

static struct wb_prefix address_of(const char *before, uint32_t group, const char *after)
{
	char *text = wb_format("%s%x%s", before, group, after);
	struct wb_prefix address = {0};

	wb_prefix_parse(text, &address);
	free(text);
	return address;
}

static void add_outer_addresses(wb_bench_addresses *outer, enum wb_bench_kind kind)
{
	if (kind == WB_BENCH_DECAP)
		*WB_APPEND(*outer) = address_of("fcbb:bb00:", 0xfe46, "::");
	for (uint32_t i = 0; kind != WB_BENCH_PLACE && kind != WB_BENCH_DECAP && i < NEXT_USIDS;
	     i++)
		*WB_APPEND(*outer) =
			kind == WB_BENCH_UA
				? address_of("fcbb:bb00:", 0xe000 + i, ":300:e001:fe46::")
				: address_of("fcbb:bb00:100:", 0x200 + i, ":e001:fe46::");
}

/* By the formula of a fabric that lists no addresses. */
static struct wb_prefix host_address(uint32_t host)
{
	uint32_t n = host + 1;

	return wb_host_prefix((union wb_ip){.bytes = {0xfd, 0x77, 0, 1, [13] = (uint8_t)(n >> 16),
						      (uint8_t)(n >> 8), (uint8_t)n}},
			      WB_IPV6);
}

void wb_bench_add(struct wb_bench_request *request, const struct wb_bench_case *bench,
		  uint32_t round)
{
	uint32_t destinations = OR(bench->destinations, DESTINATIONS);
	uint32_t stride = (OR(bench->hosts, DESTINATIONS + 1) - 1) / destinations;
	struct wb_bench_workload *workload = WB_APPEND(request->workloads);

	*workload = (struct wb_bench_workload){
		.is_floor = bench->kind == WB_BENCH_FLOOR,
		.second_core = bench->second_core,
		.frame = OR(bench->frame, FRAME),
		.mbufs = OR(bench->mbufs, IN_FLIGHT),
		.pairs = OR(bench->pairs, PAIRS),
		.round = OR(round, OR(bench->round, WB_MAX(ROUND, bench->pairs))),
		.source = host_address(0)};
	snprintf(workload->name.s, sizeof(workload->name.s), "%s", bench->name);
	snprintf(workload->far_end.s, sizeof(workload->far_end.s), "%s", OR(bench->far_end, ""));
	/* Hosts from h1 on, spread over the whole fabric. */
	for (uint32_t i = 0; i < destinations; i++)
		*WB_APPEND(workload->inner) = host_address(i * stride + 1);
	add_outer_addresses(&workload->outer, bench->kind);
}

bool wb_bench_run(const struct wb_bench_request *request, bool verbose,
		  struct wb_bench_result *result, struct wb_error *err)
{
	return wb_runner_run(&(struct wb_runner){.compile = compile, .verbose = verbose},
			     &wb_bench_job, request, result, err);
}
