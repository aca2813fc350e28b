/* Receives a live capture: pcapng from a dataplane, which ends as capture_end.h says. */
#pragma once

#include <waybill/schema.h>

struct wb_captured {
	uint64_t bytes, packets; /* written */
	uint64_t missed;
	bool is_complete; /* it ran to its count or time, or until it was interrupted */
};

extern const struct wb_schema wb_captured_schema;

/*
 * Copies only whole blocks, so that the output is valid however the stream ends. It stops the
 * capture at a signal, or after `limit` nanoseconds unless that is 0. False if a write failed.
 */
bool wb_capture_copy(int from, int to, uint64_t limit, struct wb_captured *captured);
