/*
 * The messages of etcd's API (api/etcdserverpb/rpc.proto), with the members that this client uses.
 * In the gateway's JSON, bytes are in base64 and 64-bit numbers are strings.
 */
#pragma once

#include "etcd.h"

/* It owns its bytes, which have a NUL after them. NULL leaves the member out of a message. */
struct wb_etcd_bytes {
	char *at;
	size_t size;
};

struct wb_etcd_range {
	struct wb_etcd_bytes key, range_end;
};

struct wb_etcd_key_value {
	struct wb_etcd_bytes key, value;
	int64_t lease;
	int64_t mod_revision; /* only in a response */
};

struct wb_etcd_compare {
	struct wb_etcd_range range;
	const char *target, *result;
	WB_OPTIONAL(int64_t) mod_revision, lease;
};

struct wb_etcd_op {
	WB_OPTIONAL(struct wb_etcd_key_value) request_put;
	WB_OPTIONAL(struct wb_etcd_range) request_delete_range;
};

struct wb_etcd_lease {
	WB_OPTIONAL(int64_t) id, ttl;
};

struct wb_etcd_watch_request {
	struct wb_etcd_watch_create {
		struct wb_etcd_range range;
		int64_t start_revision;
	} create_request;
};

struct wb_etcd_credentials {
	const char *name, *password;
};

struct wb_etcd_header {
	int64_t revision;
};

/* A gRPC status. Its code has either name, depending on the release and on the method. */
struct wb_etcd_status {
	int32_t code, grpc_code;
	char *message; /* NULL unless the response is an error */
};

/* The response to any method. It is a success if it has `header` or `result`. */
struct wb_etcd_response {
	WB_OPTIONAL(struct wb_etcd_header) header;
	WB_LIST(struct wb_etcd_key_value) kvs;    /* kv/range */
	bool succeeded;                           /* kv/txn */
	struct wb_etcd_lease lease;               /* lease/grant */
	WB_OPTIONAL(struct wb_etcd_lease) result; /* lease/keepalive, which is a stream */
	char *token;                              /* auth/authenticate */
	struct wb_etcd_status error;
};

/* The request of kv/txn is a struct wb_txn. */
extern const struct wb_schema wb_etcd_range_schema, wb_etcd_txn_schema, wb_etcd_lease_schema,
	wb_etcd_watch_schema, wb_etcd_credentials_schema;

struct wb_etcd_bytes wb_etcd_bytes_copy(const char *bytes, size_t size);
/* The key below the prefix; or if it ends in '/', all the keys below that. */
struct wb_etcd_range wb_etcd_range_of(const char *prefix, const char *key);

/* Compact JSON, for the caller to free. */
char *wb_etcd_marshal(const struct wb_schema *schema, const void *message);
/* The response is zeroed if the body is not one. */
void wb_etcd_unmarshal(const char *body, size_t size, struct wb_etcd_response *response);
void wb_etcd_response_free(struct wb_etcd_response *response);
