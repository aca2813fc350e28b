/* One packet of a capture file. */
#pragma once

#include <stdint.h>

#define WB_MAX_RECORD 65536u /* a longer record comes without its bytes */

struct wb_capture_record {
	uint64_t time; /* nanoseconds since 1970 */
	uint32_t link_type;
	uint32_t length;      /* on the wire */
	uint32_t captured;    /* at most `length` */
	const uint8_t *bytes; /* good until the next record; NULL past WB_MAX_RECORD */
};
