/* The drains made with `waybill drain`, as opposed to those in a fabric's file.
 */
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
bool wb_drain_set_impose(const struct wb_drain_set *set, struct wb_fabric *fabric,
			 struct wb_error *err);
/* Free it with its schema. */
struct wb_drain_listing wb_drain_set_list(const struct wb_drain_set *set,
					  const struct wb_fabric *fabric);

/* Deprecated: the same calls on a set's JSON. */
bool wb_drain_set_edit_json(json_t *json, const struct wb_fabric *fabric, const json_t *names,
			    bool drain, struct wb_error *err);
bool wb_drain_set_impose_json(json_t *json, struct wb_fabric *fabric, struct wb_error *err);
json_t *wb_drain_set_list_json(json_t *json, const struct wb_fabric *fabric);
/* clang-format off */
#define WB_SET_FORM(f, s) _Generic((s), json_t *: f##_json, default: f)
#define wb_drain_set_edit(s, ...) WB_SET_FORM(wb_drain_set_edit, s)(s, __VA_ARGS__)
#define wb_drain_set_impose(s, ...) WB_SET_FORM(wb_drain_set_impose, s)(s, __VA_ARGS__)
#define wb_drain_set_list(s, ...) WB_SET_FORM(wb_drain_set_list, s)(s, __VA_ARGS__)
/* clang-format on */
