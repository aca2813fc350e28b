#include "compress.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* the 16 selects gzip's header and trailer */
#define GZIP_OVERHEAD 18                  /* of those */
#define MAX_PLAIN_BYTES (256u << 10)
#define MAX_VALUE_BYTES (64u << 20)

struct wb_etcd_bytes wb_etcd_compress(const char *bytes, size_t size)
{
	z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = (uInt)size};
	struct wb_etcd_bytes value;

	if (size <= MAX_PLAIN_BYTES ||
	    deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return wb_etcd_bytes_copy(bytes, size);
	stream.avail_out = (uInt)deflateBound(&stream, size);
	value.at = wb_alloc(stream.avail_out + 1, 1);
	stream.next_out = (Bytef *)value.at;
	deflate(&stream, Z_FINISH);
	value.size = stream.total_out;
	deflateEnd(&stream);
	return value;
}

void wb_etcd_decompress(struct wb_etcd_bytes *value)
{
	z_stream stream = {.next_in = (const Bytef *)value->at, .avail_in = (uInt)value->size};
	uint32_t size; /* RFC 1952 puts it last */
	char *bytes;

	if (value->size < GZIP_OVERHEAD || memcmp(value->at, "\x1f\x8b", 2) != 0)
		return;
	memcpy(&size, value->at + value->size - sizeof(size), sizeof(size));
	stream.avail_out = le32toh(size);
	if (stream.avail_out > MAX_VALUE_BYTES || inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		return;
	bytes = wb_alloc(stream.avail_out + 1, 1);
	stream.next_out = (Bytef *)bytes;
	if (inflate(&stream, Z_FINISH) == Z_STREAM_END) {
		free(value->at);
		*value = (struct wb_etcd_bytes){bytes, stream.total_out};
	} else {
		free(bytes);
	}
	inflateEnd(&stream);
}
