/*
 * A whole fabric in virtual time: its real tables as nodes on one worker, the real prober, and
 * wires that take a microsecond and can be given faults. The same seed gives the same run.
 */
#pragma once

#include "dataplane/probe/prober.h"
#include "rig.h"

#define INTERVAL (200 * WB_MICROSECOND) /* of probes */
#define NOT_SENT UINT32_MAX

/* 30 links and 12 switches; 48 links and 24 switches. */
#define TWO_TIERS "clos: {planes: 2, spines: 3, leaves: 3, hosts_per_leaf: 2}\n"
#define THREE_TIERS \
	"clos: {planes: 2, pods: 2, spines: 2, super_spines: 2, leaves: 2, hosts_per_leaf: 2}\n"
#define AMPLE_RATE "probe_rate: 1000000\n"

/* It holds in both directions. Chances are per thousand packets. */
struct fault {
	uint32_t loss, corruption;
	uint64_t delay;
	bool no_carrier;
	uint32_t mtu; /* larger IP packets vanish; 0 for no limit */
};

#define CUT ((struct fault){.loss = 1000})

struct wire {
	struct wb_node_id lower, upper;
	struct wb_tx_port *ends[2];
	struct fault fault;
};

struct node {
	struct wb_node_id id;
	struct wb_node *node;
	uint64_t stalled_until; /* what arrives before then waits */
	uint64_t probes;        /* that it has sent */
};

struct flight {
	uint64_t time, serial;
	struct rte_mbuf *packet;
	struct wb_tx_port *from;
};

struct fabric {
	struct wb_config config;
	const struct wb_clos *clos;
	uint64_t now, seed;
	WB_LIST(struct node) nodes; /* hosts first, so a host's number is its place */
	WB_LIST(struct wire) wires;
	struct wb_prober *prober;
	uint64_t delivered; /* to NICs */
	/* If set, it sees each probe that is about to reach a host, and may take it over. */
	bool (*intercept)(struct fabric *fabric, const struct flight *flight);
	void *context;

	struct wb_worker *worker;
	WB_LIST(struct flight) flights; /* a heap */
	uint64_t serial;
	uint32_t last_ev;
	bool placing_only;
};

struct flow {
	uint32_t src, dst, number;
};

/* `state` is rig_start()'s. `keys` are a fabric file's, less its name, block and probe interval. */
struct fabric *fabric_new(void **state, const char *keys, uint64_t seed);
void fabric_free(struct fabric *fabric);

void fabric_run(struct fabric *fabric, uint64_t duration);
/* Both give the flow's next packet to its placer, and return its EV. Only one lets it travel. */
uint32_t fabric_send(struct fabric *fabric, struct flow flow);
uint32_t fabric_place(struct fabric *fabric, struct flow flow);
/* Hands a packet to the far end of a wire at once. */
void fabric_inject(struct fabric *fabric, struct wb_tx_port *from, struct rte_mbuf *packet);

/* The parts that can fail are numbered: the wires, and then the switches. */
uint32_t fabric_parts(const struct fabric *fabric);
/* NULL if the part is a wire. */
const struct node *fabric_switch(const struct fabric *fabric, uint32_t part);
/* A switch's fault is that of all its wires. */
void fabric_break(struct fabric *fabric, uint32_t part, struct fault fault);
/* NULL if the two are not neighbours. */
struct wire *fabric_wire(const struct fabric *fabric, struct wb_node_id a, struct wb_node_id b);
/* The part that is a path's wire number `hop`. */
uint32_t fabric_hop(const struct fabric *fabric, struct flow flow, uint32_t ev, unsigned hop);
uint32_t fabric_paths(const struct fabric *fabric, struct flow flow);
/* From the shape and the faults alone. */
bool fabric_path_is_sound(const struct fabric *fabric, struct flow flow, uint32_t ev);

static inline bool is_faulty(const struct wire *wire)
{
	return wire->fault.loss || wire->fault.corruption || wire->fault.delay ||
	       wire->fault.no_carrier || wire->fault.mtu;
}
