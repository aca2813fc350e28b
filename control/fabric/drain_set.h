/* The drains made with `waybill drain`, as opposed to those in a fabric's file. */
#pragma once

#include <waybill/schema.h>

#include "fabric.h"

/*
 * Names, each once, in the order of adding. A drain of something that the fabric no longer has is
 * moot: it stays in the set, and has no effect. A zeroed set is empty.
 */
struct wb_drain_set {
	wb_strings names;
};

/* An object whose keys are the names. */
extern const struct wb_codec wb_drain_set_codec;

struct wb_drain_listing {
	wb_strings drained; /* by the fabric's file or by the set */
	wb_strings moot;
};

extern const struct wb_schema wb_drain_listing_schema;

/* Adds the name as it is spelt, unless it is there. */
void wb_drain_set_add(struct wb_drain_set *set, const char *name);
struct wb_drain_set wb_drain_set_copy(const struct wb_drain_set *set);
void wb_drain_set_free(struct wb_drain_set *set);
/* In any order. */
bool wb_drain_set_equal(const struct wb_drain_set *a, const struct wb_drain_set *b);

/* Adds or removes the names, as `drain` and `undrain` do. */
bool wb_drain_set_edit(struct wb_drain_set *set, const struct wb_fabric *fabric,
		       const wb_strings *names, bool drain, struct wb_error *err);
/* Drains them in the fabric, and fails if the drains alone partition its hosts. */
bool wb_drain_set_apply(const struct wb_drain_set *set, struct wb_fabric *fabric,
			struct wb_error *err);
/* Free it with its schema. */
struct wb_drain_listing wb_drain_set_list(const struct wb_drain_set *set,
					  const struct wb_fabric *fabric);
