/*
 * The last block of a live capture, from the dataplane to `waybill capture`, which leaves it out of
 * the file. It is laid out as a pcapng block of a type for local use.
 */
#pragma once

#include <stdint.h>

#define WB_CAPTURE_END 0x80005742

struct wb_capture_end {
	uint32_t type, length;
	uint64_t missed;        /* packets that matched, and found no room to wait for the reader */
	uint32_t was_cut_short; /* the dataplane is stopping */
	uint32_t length_again;
};
