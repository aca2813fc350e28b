/*
 * A client of etcd's v3 HTTP API. A request goes to the member that last answered, then to the
 * others in turn, so one that failed may still have been carried out: write what is safe to repeat.
 * A client belongs to one thread.
 */
#pragma once

#include <stdint.h>

#include <jansson.h>

#include <waybill/error.h>
#include <waybill/memory.h>

/* All but `urls` may be NULL. The strings must outlive the client. */
struct wb_etcd_access {
	const char *urls; /* separated by commas */
	const char *ca, *cert, *key, *user, *password_file;
	const char *prefix; /* that all keys here are below */
};

#define WB_ETCD_PREFIX "/waybill"

/* Checks the settings, and sends etcd nothing yet. A password needs TLS, or loopback. */
struct wb_etcd *wb_etcd_open(const struct wb_etcd_access *access, struct wb_error *err);
void wb_etcd_close(struct wb_etcd *etcd);

struct wb_entry {
	char *key, *value; /* each with a NUL after it */
	size_t size;       /* of the value */
	int64_t revision;  /* of its last change */
	int64_t lease;
};

struct wb_entries {
	WB_LIST(struct wb_entry) list;
	int64_t revision; /* of the whole store, at which they were read */
};

/* The key, or if it ends in '/', all below it. Free the entries either way. */
bool wb_etcd_read(struct wb_etcd *etcd, const char *key, struct wb_entries *entries,
		  struct wb_error *err);
const struct wb_entry *wb_entries_find(const struct wb_entries *entries, const char *key);
void wb_entries_free(struct wb_entries *entries);

/* Changes that happen together, if all the conditions hold. Keys are as for wb_etcd_read(). */
struct wb_txn {
	struct wb_etcd *etcd;
	json_t *conditions, *changes;
};

struct wb_txn wb_txn_begin(struct wb_etcd *etcd);
/* A revision of 0 asks that the key not exist. */
void wb_txn_if_unchanged_since(struct wb_txn *txn, const char *key, int64_t revision);
void wb_txn_if_leased(struct wb_txn *txn, const char *key, int64_t lease);
/* With a lease that is not 0, the key ends when the lease does. */
void wb_txn_put(struct wb_txn *txn, const char *key, const char *value, size_t size, int64_t lease);
void wb_txn_put_json(struct wb_txn *txn, const char *key, const json_t *value, int64_t lease);
void wb_txn_delete(struct wb_txn *txn, const char *key);
/* Frees the transaction. The revision that it made, 0 if a condition failed, or -1 on an error. */
int64_t wb_txn_commit(struct wb_txn *txn, struct wb_error *err);

/* The lease, or 0. */
int64_t wb_lease_grant(struct wb_etcd *etcd, unsigned seconds, struct wb_error *err);
/* Sets `lease` to 0 if it has run out. */
bool wb_lease_renew(struct wb_etcd *etcd, int64_t *lease, struct wb_error *err);
void wb_lease_revoke(struct wb_etcd *etcd, int64_t lease);

enum wb_news {
	WB_NO_NEWS,
	WB_CHANGED,
	WB_LOST_TRACK, /* the member has gone, or has compacted that revision away */
};

/*
 * Waits a while for a change to the key after `revision`. Call it only after a request that was
 * answered, whose member it uses. The watch stays open between calls for as
 * long as there is no news and the revision is the same.
 */
enum wb_news wb_etcd_watch(struct wb_etcd *etcd, const char *key, int64_t revision,
			   int milliseconds);
