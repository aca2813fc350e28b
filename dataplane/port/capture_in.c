#include "capture_in.h"

#include <byteswap.h>
#include <string.h>

#include "link_layer.h"
#include "pcapng.h"

#define MICRO 1000000u
#define NANO 1000000000u

struct pcap_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t unused[2];
	uint32_t snap_length, link_type;
};

struct pcap_record {
	uint32_t seconds, fraction, captured, length;
};

/* Reads a member of one of the formats' structures, from bytes in the file's order. */
#define FIELD(in, bytes, type, member) \
	number(in, (bytes) + offsetof(type, member), sizeof(((type *)0)->member))

static uint64_t number(const struct wb_capture_in *in, const uint8_t *at, size_t size)
{
	union {
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} value = {.u64 = 0};

	memcpy(&value, at, size);
	if (size == 2)
		return in->swapped ? bswap_16(value.u16) : value.u16;
	if (size == 4)
		return in->swapped ? bswap_32(value.u32) : value.u32;
	return in->swapped ? bswap_64(value.u64) : value.u64;
}

static enum wb_read damaged(const struct wb_capture_in *in, const char *what, struct wb_error *err)
{
	wb_fail_in(err, in->stream.name, "the capture is damaged after %llu records: %s",
		   (unsigned long long)in->records, what);
	return WB_READ_FAILED;
}

/* The stream had too few bytes. That is the end if it happened between records. */
static enum wb_read ran_out(struct wb_capture_in *in, bool between_records, struct wb_error *err)
{
	if (in->stream.fault)
		return damaged(in, in->stream.fault, err);
	if (between_records && !in->stream.cut && !wb_stream_peek(&in->stream, 1))
		return WB_READ_END;
	wb_fail_in(err, in->stream.name,
		   "warning: the file is truncated in the middle of a record; using the %llu that "
		   "are whole",
		   (unsigned long long)in->records);
	return WB_READ_CUT;
}

static void set_time(struct wb_capture_record *record, const struct wb_capture_interface *interface,
		     uint64_t seconds, uint64_t ticks)
{
	uint64_t rate = interface->ticks_per_second;

	record->link_type = interface->link_type;
	record->time = (seconds + (uint64_t)interface->start) * NANO;
	if (rate == MICRO || rate == NANO)
		record->time += ticks * (rate == MICRO ? NANO / MICRO : 1);
	else
		record->time += (uint64_t)((unsigned __int128)ticks * NANO / rate);
}

/* Takes the record's bytes, and `rest` more that follow them. */
static enum wb_read take_bytes(struct wb_capture_in *in, struct wb_capture_record *record,
			       uint64_t rest, struct wb_error *err)
{
	uint64_t all = record->captured + rest;
	bool kept = record->captured <= WB_MAX_RECORD && all <= WB_STREAM_WINDOW;

	record->length = WB_MAX(record->length, record->captured);
	record->bytes = kept ? wb_stream_take(&in->stream, all) : NULL;
	if (kept ? !record->bytes : !wb_stream_skip(&in->stream, all))
		return ran_out(in, false, err);
	in->records++;
	return WB_READ_RECORD;
}

static enum wb_read read_pcap(struct wb_capture_in *in, struct wb_capture_record *record,
			      struct wb_error *err)
{
	const uint8_t *header = wb_stream_take(&in->stream, in->record_header);

	if (!header)
		return ran_out(in, true, err);
	set_time(record, in->interfaces.at, FIELD(in, header, struct pcap_record, seconds),
		 FIELD(in, header, struct pcap_record, fraction));
	record->captured = FIELD(in, header, struct pcap_record, captured);
	record->length = FIELD(in, header, struct pcap_record, length);
	return take_bytes(in, record, 0, err);
}

static const char *add_interface(struct wb_capture_in *in, const uint8_t *body, size_t size)
{
	struct wb_capture_interface interface = {.ticks_per_second = MICRO};

	if (size < sizeof(struct wb_pcapng_interface) || in->interfaces.count == WB_MAX_INTERFACES)
		return "an interface's description is too short, or there are too many";
	interface.link_type = FIELD(in, body, struct wb_pcapng_interface, link_type);
	interface.snap_length = FIELD(in, body, struct wb_pcapng_interface, snap_length);
	for (size_t at = sizeof(struct wb_pcapng_interface);
	     at + sizeof(struct wb_pcapng_option) <= size;) {
		unsigned code = FIELD(in, body + at, struct wb_pcapng_option, code);
		size_t length = FIELD(in, body + at, struct wb_pcapng_option, length);
		const uint8_t *value = body + (at += sizeof(struct wb_pcapng_option));

		if (code == WB_PCAPNG_END || length > size - at)
			break;
		if (code == WB_PCAPNG_IF_TSOFFSET && length == 8)
			interface.start = (int64_t)number(in, value, length);
		if (code == WB_PCAPNG_IF_TSRESOL && length == 1) {
			unsigned base = *value & 0x80 ? 2 : 10, power = *value & 0x7f;

			if (power > (base == 2 ? 63u : 19u))
				return "an interface has an impossible time resolution";
			for (interface.ticks_per_second = 1; power > 0; power--)
				interface.ticks_per_second *= base;
		}
		at += wb_pcapng_padded(length);
	}
	*WB_APPEND(in->interfaces) = interface;
	return NULL;
}

/* `size` is that of the block's body. The old packet block differs only in its first word. */
static enum wb_read read_packet_block(struct wb_capture_in *in, uint32_t type, uint32_t size,
				      struct wb_capture_record *record, struct wb_error *err)
{
	bool simple = type == WB_PCAPNG_SIMPLE_PACKET;
	uint32_t fixed = simple ? sizeof(uint32_t) : sizeof(struct wb_pcapng_packet), interface = 0;
	const uint8_t *body = wb_stream_take(&in->stream, WB_MIN(fixed, size));
	uint64_t ticks = 0;

	if (!body)
		return ran_out(in, false, err);
	if (size < fixed)
		return damaged(in, "a packet's block is too short", err);
	if (!simple)
		interface = number(in, body, type == WB_PCAPNG_PACKET ? 4 : 2);
	if (interface >= in->interfaces.count)
		return damaged(in, "a packet names an interface that the file lacks", err);
	if (simple) {
		uint32_t snap = in->interfaces.at[0].snap_length;

		record->length = number(in, body, fixed);
		record->captured = WB_MIN(record->length, snap ? snap : UINT32_MAX);
	} else {
		ticks = FIELD(in, body, struct wb_pcapng_packet, time_high) << 32 |
			FIELD(in, body, struct wb_pcapng_packet, time_low);
		record->captured = FIELD(in, body, struct wb_pcapng_packet, captured);
		record->length = FIELD(in, body, struct wb_pcapng_packet, length);
	}
	if (record->captured > size - fixed)
		return damaged(in, "a packet is longer than its block", err);
	set_time(record, &in->interfaces.at[interface], 0, ticks);
	return take_bytes(in, record, size - fixed - record->captured + sizeof(uint32_t), err);
}

/* Each section has a byte order and interfaces of its own. */
static bool start_section(struct wb_capture_in *in, const uint8_t *body)
{
	in->interfaces.count = 0;
	in->swapped = false;
	in->swapped = number(in, body, 4) != WB_PCAPNG_BYTE_ORDER;
	return number(in, body, 4) == WB_PCAPNG_BYTE_ORDER;
}

static enum wb_read read_pcapng(struct wb_capture_in *in, struct wb_capture_record *record,
				struct wb_error *err)
{
	const size_t frame = sizeof(struct wb_pcapng_block) + sizeof(uint32_t);

	for (;;) {
		const uint8_t *block = wb_stream_peek(&in->stream, frame), *body;
		const char *fault = NULL;
		uint32_t type, size;

		if (!block)
			return ran_out(in, true, err);
		type = FIELD(in, block, struct wb_pcapng_block, type);
		if (type == WB_PCAPNG_SECTION &&
		    !start_section(in, block + sizeof(struct wb_pcapng_block)))
			return damaged(in, "a section has no byte-order mark", err);
		size = FIELD(in, block, struct wb_pcapng_block, length);
		if (size < frame || size % 4)
			return damaged(in, "a block has an impossible length", err);
		size -= frame;
		wb_stream_take(&in->stream, sizeof(struct wb_pcapng_block));

		if (type == WB_PCAPNG_PACKET || type == WB_PCAPNG_SIMPLE_PACKET ||
		    type == WB_PCAPNG_OLD_PACKET)
			return read_packet_block(in, type, size, record, err);
		if (type == WB_PCAPNG_INTERFACE) {
			body = wb_stream_peek(&in->stream, WB_MIN(size, WB_STREAM_WINDOW));
			fault = body ? add_interface(in, body, WB_MIN(size, WB_STREAM_WINDOW))
				     : NULL;
		}
		if (fault)
			return damaged(in, fault, err);
		if (!wb_stream_skip(&in->stream, size + sizeof(uint32_t)))
			return ran_out(in, false, err);
	}
}

static bool is_readable(const struct wb_capture_in *in, struct wb_error *err)
{
	WB_EACH(interface, in->interfaces)
		if (wb_link_layer_is_known(interface->link_type))
			return true;
	return wb_fail_in(err, in->stream.name,
			  "its link type is %s; capture as Ethernet, Linux cooked or raw IP",
			  wb_link_layer_name(in->interfaces.at[0].link_type));
}

enum wb_read wb_capture_read(struct wb_capture_in *in, struct wb_capture_record *record,
			     struct wb_error *err)
{
	enum wb_read read = (in->is_pcapng ? read_pcapng : read_pcap)(in, record, err);

	if (read == WB_READ_RECORD && in->records == 1 && !is_readable(in, err))
		return WB_READ_FAILED;
	return read;
}

static bool start_pcap(struct wb_capture_in *in, const uint8_t *header)
{
	static const struct {
		uint32_t magic, ticks_per_second, record_header;
	} formats[] = {{0xa1b2c3d4, MICRO, 16}, {0xa1b23c4d, NANO, 16}, {0xa1b2cd34, MICRO, 24}};

	for (size_t i = 0; i < 2 * WB_COUNT(formats); i++) {
		in->swapped = i % 2;
		if (FIELD(in, header, struct pcap_header, magic) != formats[i / 2].magic)
			continue;
		in->record_header = formats[i / 2].record_header;
		/* The upper half tells of a frame check sequence, which is trimmed anyway. */
		*WB_APPEND(in->interfaces) = (struct wb_capture_interface){
			.link_type = FIELD(in, header, struct pcap_header, link_type) & 0xffff,
			.ticks_per_second = formats[i / 2].ticks_per_second};
		return wb_stream_skip(&in->stream, sizeof(struct pcap_header));
	}
	return false;
}

/* `header` is NULL if the file is too short to have one. */
static bool refuse_foreign(const struct wb_capture_in *in, const uint8_t *header,
			   struct wb_error *err)
{
	static const struct {
		const char *magic, *unpack;
	} packers[] = {{"\x28\xb5\x2f\xfd", "zstd -dc"},
		       {"\xfd\x37zXZ", "xz -dc"},
		       {"BZh", "bzip2 -dc"},
		       {"\x04\x22\x4d\x18", "lz4 -dc"},
		       {"PK\x03\x04", "unzip -p"}};

	for (size_t i = 0; header && i < WB_COUNT(packers); i++)
		if (memcmp(header, packers[i].magic, strlen(packers[i].magic)) == 0)
			return wb_fail_in(
				err, in->stream.name,
				"it is compressed, and not by gzip; pipe '%s' of it into --in -",
				packers[i].unpack);
	return wb_fail_in(
		err, in->stream.name,
		"this is not a capture; give a pcap or pcapng file, which may be gzipped");
}

static bool start(struct wb_capture_in *in, struct wb_error *err)
{
	const uint8_t *header = wb_stream_peek(&in->stream, sizeof(struct pcap_header));

	if (in->stream.fault)
		return wb_fail_in(err, in->stream.name, "cannot read it: %s", in->stream.fault);
	if (!wb_stream_peek(&in->stream, 1))
		return wb_fail_in(err, in->stream.name,
				  "the file is empty; give a pcap or pcapng capture");
	in->is_pcapng =
		header && FIELD(in, header, struct wb_pcapng_block, type) == WB_PCAPNG_SECTION;
	return in->is_pcapng || (header && start_pcap(in, header)) ||
	       refuse_foreign(in, header, err);
}

bool wb_capture_open_spooled(struct wb_capture_in *in, const char *path, const char *spool,
			     struct wb_error *err)
{
	*in = (struct wb_capture_in){0};
	return wb_stream_open(&in->stream, path, spool, err) && start(in, err);
}

bool wb_capture_rewind(struct wb_capture_in *in, struct wb_error *err)
{
	free(in->interfaces.at);
	*in = (struct wb_capture_in){in->stream};
	return wb_stream_rewind(&in->stream, err) && start(in, err);
}

void wb_capture_close(struct wb_capture_in *in)
{
	wb_stream_close(&in->stream);
	free(in->interfaces.at);
	in->interfaces.at = NULL;
}

bool wb_capture_is_fine(const struct wb_capture_in *in)
{
	return in->is_pcapng || in->interfaces.at[0].ticks_per_second > MICRO;
}
