#include "encoding.h"

#include <inttypes.h>
#include <string.h>

#include <nettle/base64.h>
#define ZLIB_CONST
#include <zlib.h>

#include <waybill/channel.h>

#define GZIP (MAX_WBITS + 16) /* how zlib is asked for that encapsulation */
#define MOST_VALUE_BYTES (64u << 20)

static json_t *encode(const char *bytes, size_t size)
{
	char *text = wb_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
	json_t *string;

	base64_encode_raw(text, size, (const uint8_t *)bytes);
	string = json_string(text);
	free(text);
	return string;
}

static char *decode(const char *text, size_t *size)
{
	char *bytes = wb_alloc(BASE64_DECODE_LENGTH(strlen(text)) + 1, 1);
	struct base64_decode_ctx state;

	base64_decode_init(&state);
	if (!base64_decode_update(&state, size, (uint8_t *)bytes, strlen(text), text))
		*size = 0;
	bytes[*size] = '\0';
	return bytes;
}

json_t *wb_etcd_span(const struct wb_etcd *etcd, const char *key)
{
	char *whole = wb_format("%s%s", etcd->prefix, key);
	size_t size = strlen(whole);
	json_t *span = json_pack("{so}", "key", encode(whole, size));

	if (whole[size - 1]++ == '/')
		json_object_set_new(span, "range_end", encode(whole, size));
	free(whole);
	return span;
}

json_t *wb_etcd_value(const char *bytes, size_t size)
{
	z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = (uInt)size};
	json_t *value;
	char *packed;

	if (size <= WB_PLAIN_VALUE_BYTES ||
	    deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return encode(bytes, size);
	stream.avail_out = (uInt)deflateBound(&stream, size);
	packed = wb_alloc(stream.avail_out, 1);
	stream.next_out = (Bytef *)packed;
	deflate(&stream, Z_FINISH);
	value = encode(packed, stream.total_out);
	deflateEnd(&stream);
	free(packed);
	return value;
}

static void unpack(struct wb_entry *entry)
{
	z_stream stream = {.next_in = (const Bytef *)entry->value, .avail_in = (uInt)entry->size};
	uint32_t size; /* RFC 1952 puts it last */
	char *bytes;

	if (entry->size < 18 || memcmp(entry->value, "\x1f\x8b", 2) != 0)
		return;
	memcpy(&size, entry->value + entry->size - sizeof(size), sizeof(size));
	stream.avail_out = le32toh(size);
	if (stream.avail_out > MOST_VALUE_BYTES || inflateInit2(&stream, GZIP) != Z_OK)
		return;
	bytes = wb_alloc(stream.avail_out + 1, 1);
	stream.next_out = (Bytef *)bytes;
	if (inflate(&stream, Z_FINISH) == Z_STREAM_END) {
		free(entry->value);
		entry->value = bytes;
		entry->size = stream.total_out;
	} else {
		free(bytes);
	}
	inflateEnd(&stream);
}

json_t *wb_etcd_integer(int64_t number)
{
	return json_sprintf("%" PRId64, number);
}

int64_t wb_etcd_number(const json_t *object, const char *member)
{
	return strtoll(wb_json_text(object, member), NULL, 10);
}

struct wb_entry wb_etcd_entry(const struct wb_etcd *etcd, const json_t *pair)
{
	size_t size;
	char *whole = decode(wb_json_text(pair, "key"), &size);
	struct wb_entry entry = {wb_format("%s", whole + WB_MIN(size, strlen(etcd->prefix))),
				 .revision = wb_etcd_number(pair, "mod_revision"),
				 .lease = wb_etcd_number(pair, "lease")};

	entry.value = decode(wb_json_text(pair, "value"), &entry.size);
	unpack(&entry);
	free(whole);
	return entry;
}
