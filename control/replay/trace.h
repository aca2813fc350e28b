/* Traces single packets between two hosts of a fabric, through the real dataplane. */
#pragma once

#include <waybill/trace.h>

#include "control/config/config.h"

struct wb_trace_options {
	uint32_t src, dst; /* hosts */
	bool ipv4;         /* otherwise IPv6, if both hosts have it */
	uint32_t length;   /* of the IP packet, before encapsulation */
	/* With neither, the packet takes the path of the host's first queue pair. */
	WB_OPTIONAL(uint32_t) ev;
	bool all_evs;
	wb_cuts cuts;
	bool verbose;
};

/* Choosing EVs changes the fabric's placement. Free the result by its schema, either way. */
bool wb_trace_run(struct wb_config *config, const struct wb_trace_options *options,
		  struct wb_trace_result *result, struct wb_error *err);
void wb_trace_print(const struct wb_trace_result *result);
