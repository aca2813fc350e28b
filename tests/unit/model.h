/*
 * A second statement of what a node does, on plain bytes and with linear searches. It takes only
 * names from the product: the actions, flavors and drop reasons. It has no rate limit, no flow
 * table and no hash, and never runs out of buffers.
 */
#pragma once

#include <waybill/drops.h>
#include <waybill/image.h>

#define MODEL_PORTS 4
#define MODEL_ENTRIES 96
#define MODEL_PATHS 3
#define MODEL_CONTAINERS 3
#define MODEL_FRAME 2048

struct model_prefix {
	uint8_t bytes[16];
	unsigned bits;
	bool v4;
};

/* Port N is 02:00:00:00:01:0N, and its peer is 02:00:00:00:02:0N. */
struct model_port {
	unsigned mtu, vlan;
	bool nic, trusted;
	struct model_prefix address; /* of 0 bits if it has none */
	unsigned source_count;
	struct model_prefix sources[3];
};

struct model_path {
	unsigned port, count;
	uint8_t containers[MODEL_CONTAINERS][16]; /* in travel order */
};

enum model_kind {
	MODEL_BLOCK,
	MODEL_ADDRESS,
	MODEL_SID,
	MODEL_ROUTE,
	MODEL_POLICY,
};

struct model_entry {
	struct model_prefix prefix;
	enum model_kind kind;
	unsigned block_bits; /* 0 outside the blocks */
	unsigned port;
	enum wb_action action;
	unsigned flavors;
	enum wb_placement placement;
	unsigned path_count;
	struct model_path paths[MODEL_PATHS];
};

/* It has one IPv4 address at most. Only a block may share its prefix with another entry. */
struct model_node {
	uint8_t address[16];
	struct model_port ports[MODEL_PORTS];
	unsigned count;
	struct model_entry entries[MODEL_ENTRIES];
};

struct model_bytes {
	unsigned captured, length; /* in `at`, and on the wire */
	uint8_t at[MODEL_FRAME];
};

/* What can happen to a packet, besides a drop. */
#define MODEL_EVENTS(X)        \
	X(ROUTED)              \
	X(SHIFTED_16)          \
	X(SHIFTED_32)          \
	X(SHIFTED_TWICE)       \
	X(NEXT_SEGMENT)        \
	X(PSP)                 \
	X(USP)                 \
	X(USD)                 \
	X(DECAPSULATED_6)      \
	X(DECAPSULATED_4)      \
	X(MARK_CARRIED)        \
	X(ENCAPSULATED)        \
	X(ENCAPSULATED_IN_SRH) \
	X(BY_ENTROPY)          \
	X(PINGED)              \
	X(RELAYED)             \
	X(SENT_BACK)           \
	X(TAGGED)              \
	X(SENT_CUT)

enum model_event {
#define X(name) MODEL_##name,
	MODEL_EVENTS(X)
#undef X
	MODEL_EVENT_COUNT,
};

struct model_fate {
	enum wb_drop reason;
	bool sends;
	unsigned port;
	struct model_bytes frame;
	uint8_t icmp_type, icmp_code; /* of the error, in ICMPv6's numbers; type 0 if none */
	unsigned events;              /* a mask */
	unsigned choices;             /* how many values of `choice` are right */
};

/* Where no standard says which path a packet takes, `choice` does. Start with 0. */
void model_forward(const struct model_node *node, unsigned in_port, const struct model_bytes *frame,
		   unsigned choice, struct model_fate *fate);

bool model_covers(const struct model_prefix *prefix, const uint8_t *address, bool v4);

/* These write the checksum of an IPv4 header, and of the ICMP message at `offset` from `ip`. */
void model_seal_ipv4(uint8_t *ip);
void model_seal_icmp(uint8_t *ip, unsigned offset, unsigned length);

static inline unsigned model_get16(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

static inline void model_put16(uint8_t *at, unsigned value)
{
	at[0] = (uint8_t)(value >> 8);
	at[1] = (uint8_t)value;
}
