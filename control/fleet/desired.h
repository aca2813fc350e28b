/* What operators have told the fleet, as read at one revision. */
#pragma once

#include "control/config/source.h"
#include "control/etcd/etcd.h"
#include "keys.h"

/* What one node is to run. */
struct wb_desired_config {
	json_t *source; /* NULL while the fleet has no file */
	struct wb_digest digest;
	json_t *drains; /* fabric/drain_set.h */
	bool is_trial;
	struct wb_text stamp; /* differs whenever the order is given anew, even in the same words */
};

struct wb_desired_state {
	struct wb_kvs entries;
	struct wb_desired_config stable, trial;
	json_t *canaries; /* its keys are names */
};

/* Replaces what `orders` held, which may be all zeros. Free it either way. */
bool wb_desired_read(struct wb_etcd *etcd, struct wb_desired_state *desired, struct wb_error *err);
void wb_desired_free(struct wb_desired_state *desired);

const struct wb_desired_config *wb_desired_for(const struct wb_desired_state *desired,
					       const char *node);
/* Parses the stable file, and fails if there is none. */
bool wb_desired_fabric(const struct wb_desired_state *desired, struct wb_config *config,
		       struct wb_error *err);

/* What others wrote must not get to steer the terminal. This changes the value's strings in place.
 */
json_t *wb_json_printable(json_t *value);
/* An entry's JSON, made printable; NULL if there is none. */
json_t *wb_entry_json(const struct wb_kv *entry);
/* A source (config/source.h) from an entry, or NULL from none. */
json_t *wb_entry_source(const struct wb_kv *entry);
void wb_txn_put_source(struct wb_txn *txn, const char *key, const json_t *source, int64_t lease);
/* Writes an object's keys, a line each. */
void wb_txn_put_lines(struct wb_txn *txn, const char *key, json_t *set, int64_t lease);
void wb_txn_put_json(struct wb_txn *txn, const char *key, const json_t *value, int64_t lease);
