/* The flows in a replay's input, for its summary. This only watches: it has no say in placement. */
#pragma once

#include <jansson.h>

#include "dataplane/net/frame.h"

#define WB_CENSUS_FLOWS 65536

struct wb_census_key {
	union wb_ip src, dst;
	uint32_t family;
	uint32_t qp; /* WB_NOT_ROCE for all other traffic between the two addresses */
};

#define WB_NOT_ROCE UINT32_MAX

struct wb_census_flow {
	struct wb_census_key key;
	uint64_t packets, bytes;
	uint64_t corrupt, unchecked;
	uint64_t placed;  /* packets, from its first bulk one if it has any */
	uint32_t ev;      /* of its first bulk packet, or with none of its first packet */
	bool several_evs; /* since then */
	bool carries_bulk;
};

struct wb_census {
	struct rte_hash *index;
	struct wb_census_flow *flows; /* in order of appearance */
	size_t count;
	struct wb_census_flow others; /* past the limit */
	bool verify_icrc;
};

bool wb_census_open(struct wb_census *census, bool verify_icrc, struct wb_error *err);
void wb_census_close(struct wb_census *census);

/* Counts a frame under the innermost IP header that it shows. NULL if it shows none. */
struct wb_census_flow *wb_census_count(struct wb_census *census, const struct rte_mbuf *m);
void wb_census_placed(struct wb_census_flow *flow, const struct rte_mbuf *wrapped);
void wb_census_report(const struct wb_census *census, json_t *result);
