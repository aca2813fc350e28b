/*
 * A client of etcd's v3 HTTP gateway. A request goes to the member that last answered, then to the
 * others in turn. So one that failed may still have been carried out, and writes must be
 * idempotent. A client belongs to one thread.
 *
 * Keys are relative to the client's prefix. One that ends in '/' stands for all the keys below it.
 */
#pragma once

#include <stdint.h>

#include <waybill/error.h>
#include <waybill/schema.h>

/* All but `urls` may be NULL. The strings must outlive the client. */
struct wb_etcd_access {
	const char *urls; /* separated by commas */
	const char *ca, *cert, *key, *user, *password_file;
	const char *prefix;
};

#define WB_ETCD_PREFIX "/waybill"

/* Checks the settings, and sends etcd nothing yet. A password needs TLS, or loopback. */
struct wb_etcd *wb_etcd_open(const struct wb_etcd_access *access, struct wb_error *err);
void wb_etcd_close(struct wb_etcd *etcd);

struct wb_kv {
	char *key, *value; /* each with a NUL after it */
	size_t size;       /* of the value */
	int64_t revision;  /* of its last change */
	int64_t lease;
};

struct wb_kvs {
	WB_LIST(struct wb_kv) list;
	int64_t revision; /* of the whole store, at which they were read */
};

/* Free the result either way. */
bool wb_etcd_get(struct wb_etcd *etcd, const char *key, struct wb_kvs *kvs, struct wb_error *err);
const struct wb_kv *wb_kvs_find(const struct wb_kvs *kvs, const char *key);
void wb_kvs_free(struct wb_kvs *kvs);
/*
 * Reads a value that wb_txn_put_struct() wrote, as wb_from_json() does. Control characters in its
 * strings are replaced, since others wrote them and they may end up on a terminal.
 */
bool wb_kv_to_struct(const struct wb_kv *kv, const struct wb_schema *schema, void *value);
/* JSON can carry no other text. */
bool wb_etcd_is_utf8(const char *text);

/* A transaction: writes that happen together, if all its conditions hold. */
struct wb_txn {
	struct wb_etcd *etcd;
	WB_LIST(struct wb_etcd_compare) conditions;
	WB_LIST(struct wb_etcd_op) writes;
};

struct wb_txn wb_txn_begin(struct wb_etcd *etcd);
/* A revision of 0 asks that the key not exist. */
void wb_txn_if_unchanged_since(struct wb_txn *txn, const char *key, int64_t revision);
void wb_txn_if_leased(struct wb_txn *txn, const char *key, int64_t lease);
/* With a lease that is not 0, the key is deleted when the lease ends. */
void wb_txn_put(struct wb_txn *txn, const char *key, const char *value, size_t size, int64_t lease);
/* The value is the struct's JSON. */
void wb_txn_put_struct(struct wb_txn *txn, const char *key, const struct wb_schema *schema,
		       const void *value, int64_t lease);
void wb_txn_delete(struct wb_txn *txn, const char *key);
/* Frees the transaction. The revision that it made, 0 if a condition failed, or -1 on an error. */
int64_t wb_txn_commit(struct wb_txn *txn, struct wb_error *err);

/* The lease's ID, or 0. */
int64_t wb_lease_grant(struct wb_etcd *etcd, unsigned seconds, struct wb_error *err);
/* Sets `lease` to 0 if it has expired. */
bool wb_lease_renew(struct wb_etcd *etcd, int64_t *lease, struct wb_error *err);
void wb_lease_revoke(struct wb_etcd *etcd, int64_t lease);

enum wb_watch_result {
	WB_WATCH_UNCHANGED,
	WB_WATCH_CHANGED,
	WB_WATCH_BROKEN, /* the member has gone, or has compacted that revision away */
};

/*
 * Waits up to `milliseconds` for a change to the key after `revision`. It uses the member that
 * answered the last request, so there must have been one. The watch stays open between calls for as
 * long as nothing changes and the revision is the same.
 */
enum wb_watch_result wb_etcd_watch(struct wb_etcd *etcd, const char *key, int64_t revision,
				   int milliseconds);
