/* What `placement: ordered` has done between a placer and each address beyond the fabric. */
#pragma once

#include <waybill/schema.h>

/* How a placer sends to a peer. Names are part of the interface. */
enum wb_peer_mode {
	WB_PEER_RECEIVING, /* it has sent nothing ordered, and only receives */
	WB_PEER_OPENING,   /* packets wait for the far placer's answer */
	WB_PEER_ORDERED,
	WB_PEER_REFUSED, /* the far placer cannot resequence, so packets go as in `qp` */
	WB_PEER_SILENT,  /* it does not answer, so likewise */
};
extern const char *const wb_peer_mode_names[];

/* The sum over priorities. Counts are of packets, since the peer's sequences were opened. */
struct wb_peer {
	struct wb_text node;
	struct wb_prefix address;
	enum wb_peer_mode mode;

	/* Towards the peer. */
	uint64_t sent;
	uint32_t unacked, most_unacked; /* kept for repair */
	uint32_t waiting;               /* for the window */
	uint64_t repaired;              /* sent again */
	uint32_t paths, paths_avoided;  /* those that it sprays over; of those, left after a loss */
	uint32_t paths_in_use;          /* neither left, nor bad or drained when it last sent */
	WB_OPTIONAL(uint64_t) rtt_ns;

	/* From the peer. */
	uint64_t received;
	uint32_t held, most_held; /* until those before them have come */
	uint64_t reordered;       /* that came ahead of their turn */
	uint64_t duplicates;

	uint64_t given_up;                     /* in either direction */
	WB_OPTIONAL(uint64_t) given_up_ago_ns; /* since the latest of those was under way */
};

struct wb_peers {
	WB_LIST(struct wb_peer) peers;
	uint64_t unsequenced; /* packets that went as in `qp`, because there were too many sequences
			       */
};

extern const struct wb_schema wb_peer_schema, wb_peers_schema;
