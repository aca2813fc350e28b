/* The drains that operators have asked for beside a fabric's file: the keys of a JSON object. */
#pragma once

#include <jansson.h>

#include "fabric.h"

/* Adds or removes the names, as `drain` and `undrain` do. */
bool wb_drain_set_edit(json_t *set, const struct wb_fabric *fabric, const json_t *names, bool drain,
		       struct wb_error *err);
/*
 * Drains them in the fabric, and fails if that would cut hosts apart with every cable laid. A drain
 * of something that the fabric no longer has is moot.
 */
bool wb_drain_set_impose(json_t *set, struct wb_fabric *fabric, struct wb_error *err);
/* {"drained": [the fabric's drains and the set's], "moot": [...] if there are any} */
json_t *wb_drain_set_list(json_t *set, const struct wb_fabric *fabric);
