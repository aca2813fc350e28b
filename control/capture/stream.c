#include "stream.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <waybill/capture_end.h>
#include <waybill/clock.h>
#include <waybill/file.h>
#include <waybill/process.h>

#define ENHANCED_PACKET_BLOCK 6
#define STOP_MILLISECONDS 5000 /* a dataplane that takes longer to stop is frozen */

#define T struct wb_captured
WB_SCHEMA(wb_captured_schema, T, WB_PROPERTY(T, bytes), WB_PROPERTY(T, packets),
	  WB_PROPERTY(T, missed), WB_PROPERTY(T, is_complete, .key = "complete"));
#undef T

struct buffer {
	char bytes[1 << 17]; /* more than any block */
	size_t size;
};

/* Writes the whole blocks at the start of the buffer, and keeps the rest. */
static bool write_blocks(struct buffer *buffer, int to, struct wb_captured *captured)
{
	struct {
		uint32_t type, length;
	} block;
	struct wb_capture_end end;
	size_t whole = 0;

	for (; buffer->size - whole >= sizeof(block); whole += block.length) {
		memcpy(&block, buffer->bytes + whole, sizeof(block));
		if (block.length < sizeof(block) || block.length > buffer->size - whole)
			break;
		if (block.type == WB_CAPTURE_END && block.length == sizeof(end)) {
			memcpy(&end, buffer->bytes + whole, sizeof(end));
			captured->missed = end.missed;
			captured->is_complete = !end.was_cut_short;
			break;
		}
		captured->packets += block.type == ENHANCED_PACKET_BLOCK;
	}
	if (!wb_write_all(to, buffer->bytes, whole))
		return false;
	captured->bytes += whole;
	buffer->size -= whole;
	memmove(buffer->bytes, buffer->bytes + whole, buffer->size);
	return true;
}

/* To stop, it half-closes the socket, and then reads what the dataplane still has to send. */
bool wb_capture_copy(int from, int to, uint64_t limit, struct wb_captured *captured)
{
	struct pollfd sources[] = {{from, POLLIN}, {wb_termination_signalfd(), POLLIN}};
	uint64_t deadline = wb_now() + limit;
	struct buffer buffer = {.size = 0};
	bool is_stopping = false;

	*captured = (struct wb_captured){0};
	for (;;) {
		int wait = is_stopping ? STOP_MILLISECONDS : limit ? 10 : -1;
		ssize_t got;

		if (poll(sources, is_stopping ? 1 : 2, wait) == 0 && is_stopping)
			return true;
		if (!is_stopping && (sources[1].revents || (limit && wb_now() >= deadline))) {
			shutdown(from, SHUT_WR);
			is_stopping = true;
		}
		if (!sources[0].revents)
			continue;
		got = read(from, buffer.bytes + buffer.size, sizeof(buffer.bytes) - buffer.size);
		if (got <= 0)
			return true;
		buffer.size += (size_t)got;
		if (!write_blocks(&buffer, to, captured))
			return false;
	}
}
