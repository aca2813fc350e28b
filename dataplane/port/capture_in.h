/*
 * Reads pcap and pcapng. libpcap will not do here: it ends the run at a pcapng whose interfaces
 * differ in link type or snap length, as merged ones do, and at any record over 256 KiB.
 */
#pragma once

#include <waybill/memory.h>

#include "record.h"
#include "stream.h"

#define WB_MAX_INTERFACES 65536u

struct wb_capture_interface {
	uint32_t link_type, snap_length;
	uint64_t ticks_per_second;
	int64_t start; /* seconds to add */
};

struct wb_capture_in {
	struct wb_stream stream;
	bool is_pcapng, swapped;
	unsigned record_header; /* bytes, in pcap */
	uint64_t records;
	WB_LIST(struct wb_capture_interface) interfaces; /* pcap has one */
};

enum wb_read {
	WB_READ_RECORD,
	WB_READ_END,
	WB_READ_CUT,    /* the file ends in the middle of a record; `err` has the warning */
	WB_READ_FAILED, /* `err` says why */
};

/* Close it either way. `path` must outlive it. `spool` is as for wb_stream_open(). */
bool wb_capture_open_spooled(struct wb_capture_in *in, const char *path, const char *spool,
			     struct wb_error *err);

static inline bool wb_capture_open(struct wb_capture_in *in, const char *path, struct wb_error *err)
{
	return wb_capture_open_spooled(in, path, NULL, err);
}

bool wb_capture_rewind(struct wb_capture_in *in, struct wb_error *err);
void wb_capture_close(struct wb_capture_in *in);
enum wb_read wb_capture_read(struct wb_capture_in *in, struct wb_capture_record *record,
			     struct wb_error *err);
/* Whether its times may be finer than a microsecond. */
bool wb_capture_is_fine(const struct wb_capture_in *in);
