#include "messages.h"

#include <inttypes.h>
#include <string.h>

#include <nettle/base64.h>

static json_t *write_bytes(const void *value)
{
	const struct wb_etcd_bytes *bytes = value;
	json_t *string;
	char *text;

	if (!bytes->at)
		return NULL;
	text = wb_alloc(BASE64_ENCODE_RAW_LENGTH(bytes->size) + 1, 1);
	base64_encode_raw(text, bytes->size, (const uint8_t *)bytes->at);
	string = json_string(text);
	free(text);
	return string;
}

static bool read_bytes(const json_t *json, void *value)
{
	struct wb_etcd_bytes *bytes = value;
	size_t length = json_string_length(json);
	struct base64_decode_ctx state;

	bytes->at = wb_alloc(BASE64_DECODE_LENGTH(length) + 1, 1);
	base64_decode_init(&state);
	return json_is_string(json) &&
	       base64_decode_update(&state, &bytes->size, (uint8_t *)bytes->at, length,
				    json_string_value(json));
}

static void free_bytes(void *value)
{
	free(((struct wb_etcd_bytes *)value)->at);
}

static json_t *write_int64(const void *value)
{
	return json_sprintf("%" PRId64, *(const int64_t *)value);
}

static bool read_int64(const json_t *json, void *value)
{
	*(int64_t *)value = strtoll(json_string_value(json) ?: "", NULL, 10);
	return true;
}

static const struct wb_codec bytes_codec = {write_bytes, read_bytes, free_bytes};
static const struct wb_codec int64_codec = {write_int64, read_int64};

WB_SCHEMA(wb_etcd_range_schema, struct wb_etcd_range,
	  WB_PROPERTY(struct wb_etcd_range, key, .codec = &bytes_codec),
	  WB_PROPERTY(struct wb_etcd_range, range_end, .codec = &bytes_codec));

static WB_SCHEMA(put_schema, struct wb_etcd_key_value,
		 WB_PROPERTY(struct wb_etcd_key_value, key, .codec = &bytes_codec),
		 WB_PROPERTY(struct wb_etcd_key_value, value, .codec = &bytes_codec),
		 WB_PROPERTY(struct wb_etcd_key_value, lease, .codec = &int64_codec));

static WB_SCHEMA(key_value_schema, struct wb_etcd_key_value,
		 WB_PROPERTY(struct wb_etcd_key_value, key, .codec = &bytes_codec),
		 WB_PROPERTY(struct wb_etcd_key_value, value, .codec = &bytes_codec),
		 WB_PROPERTY(struct wb_etcd_key_value, lease, .codec = &int64_codec),
		 WB_PROPERTY(struct wb_etcd_key_value, mod_revision, .codec = &int64_codec));

static WB_SCHEMA(compare_schema, struct wb_etcd_compare,
		 WB_PROPERTY(struct wb_etcd_compare, range, .schema = &wb_etcd_range_schema,
			     .flatten = true),
		 WB_PROPERTY(struct wb_etcd_compare, target),
		 WB_PROPERTY(struct wb_etcd_compare, result),
		 WB_OPTIONAL_PROPERTY(struct wb_etcd_compare, mod_revision, .codec = &int64_codec),
		 WB_OPTIONAL_PROPERTY(struct wb_etcd_compare, lease, .codec = &int64_codec));

static WB_SCHEMA(op_schema, struct wb_etcd_op,
		 WB_OPTIONAL_PROPERTY(struct wb_etcd_op, request_put, .schema = &put_schema),
		 WB_OPTIONAL_PROPERTY(struct wb_etcd_op, request_delete_range,
				      .schema = &wb_etcd_range_schema));

WB_SCHEMA(wb_etcd_txn_schema, struct wb_txn,
	  WB_LIST_PROPERTY(struct wb_txn, conditions, .key = "compare", .schema = &compare_schema),
	  WB_LIST_PROPERTY(struct wb_txn, writes, .key = "success", .schema = &op_schema));

WB_SCHEMA(wb_etcd_lease_schema, struct wb_etcd_lease,
	  WB_OPTIONAL_PROPERTY(struct wb_etcd_lease, id, .key = "ID", .codec = &int64_codec),
	  WB_OPTIONAL_PROPERTY(struct wb_etcd_lease, ttl, .key = "TTL", .codec = &int64_codec));

static WB_SCHEMA(watch_create_schema, struct wb_etcd_watch_create,
		 WB_PROPERTY(struct wb_etcd_watch_create, range, .schema = &wb_etcd_range_schema,
			     .flatten = true),
		 WB_PROPERTY(struct wb_etcd_watch_create, start_revision, .codec = &int64_codec));

WB_SCHEMA(wb_etcd_watch_schema, struct wb_etcd_watch_request,
	  WB_PROPERTY(struct wb_etcd_watch_request, create_request,
		      .schema = &watch_create_schema));

WB_SCHEMA(wb_etcd_credentials_schema, struct wb_etcd_credentials,
	  WB_PROPERTY(struct wb_etcd_credentials, name),
	  WB_PROPERTY(struct wb_etcd_credentials, password));

static WB_SCHEMA(header_schema, struct wb_etcd_header,
		 WB_PROPERTY(struct wb_etcd_header, revision, .codec = &int64_codec));

static WB_SCHEMA(status_schema, struct wb_etcd_status, WB_PROPERTY(struct wb_etcd_status, code),
		 WB_PROPERTY(struct wb_etcd_status, grpc_code),
		 WB_PROPERTY(struct wb_etcd_status, message));

/* An error is {"error": TEXT, "code", "message"}; in a stream, {"error": {"grpc_code", ...}}. */
static bool read_stream_error(const json_t *json, void *value)
{
	struct wb_etcd_status *status = value;

	status->message = status->message ?: wb_format("%s", "");
	return !json_is_object(json) || wb_from_json(&status_schema, json, status);
}

static const struct wb_codec stream_error_codec = {.read = read_stream_error};

#define RESPONSE struct wb_etcd_response
static WB_SCHEMA(response_schema, RESPONSE,
		 WB_OPTIONAL_PROPERTY(RESPONSE, header, .schema = &header_schema),
		 WB_LIST_PROPERTY(RESPONSE, kvs, .schema = &key_value_schema),
		 WB_PROPERTY(RESPONSE, succeeded),
		 WB_PROPERTY(RESPONSE, lease, .schema = &wb_etcd_lease_schema, .flatten = true),
		 WB_OPTIONAL_PROPERTY(RESPONSE, result, .schema = &wb_etcd_lease_schema),
		 WB_PROPERTY(RESPONSE, token),
		 WB_PROPERTY(RESPONSE, error, .schema = &status_schema, .flatten = true),
		 WB_PROPERTY(RESPONSE, error, .codec = &stream_error_codec));

struct wb_etcd_bytes wb_etcd_bytes_copy(const char *bytes, size_t size)
{
	struct wb_etcd_bytes copy = {wb_alloc(size + 1, 1), size};

	if (size)
		memcpy(copy.at, bytes, size);
	return copy;
}

struct wb_etcd_range wb_etcd_range_of(const char *prefix, const char *key)
{
	char *whole = wb_format("%s%s", prefix, key);
	size_t size = strlen(whole);
	struct wb_etcd_range range = {{whole, size}};

	if (whole[size - 1] == '/') {
		range.range_end = wb_etcd_bytes_copy(whole, size);
		range.range_end.at[size - 1]++;
	}
	return range;
}

bool wb_etcd_is_utf8(const char *text)
{
	json_t *string = json_string(text);
	bool is_valid = string != NULL;

	json_decref(string);
	return is_valid;
}

char *wb_etcd_marshal(const struct wb_schema *schema, const void *message)
{
	json_t *json = wb_to_json(schema, message);
	char *text = json_dumps(json, JSON_COMPACT);

	json_decref(json);
	return text;
}

void wb_etcd_unmarshal(const char *body, size_t size, struct wb_etcd_response *response)
{
	json_t *json = json_loadb(body, size, JSON_DISABLE_EOF_CHECK, NULL);

	*response = (struct wb_etcd_response){0};
	if (!wb_from_json(&response_schema, json, response))
		wb_etcd_response_free(response);
	json_decref(json);
}

void wb_etcd_response_free(struct wb_etcd_response *response)
{
	wb_schema_free(&response_schema, response);
}
