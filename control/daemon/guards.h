/* Changes that are valid but almost surely mistakes. Each is refused unless it is forced. */
#pragma once

#include "record.h"

/* Whether both sources are fabric files, and their names differ. */
bool wb_names_another_fabric(const json_t *old, const json_t *new);

/*
 * Fails if `new` is another fabric, by its name or by lacking most of the hosts, or if its drains
 * take the last path that unplugged cables have left. Both have their drains imposed.
 */
bool wb_guard_fabric(const struct wb_fabric *old, const struct wb_fabric *new,
		     struct wb_error *err);

/* Whether `new` is the same Clos as `old` and drains more of it. */
bool wb_adds_drains(const struct wb_fabric *old, const struct wb_fabric *new);
/*
 * Fails if two hosts have a working path in `old` and none in `new`. What a diagnosis
 * (health/diagnosis.h) finds dead is drained in both, which spoils them for other uses.
 */
bool wb_guard_paths(struct wb_fabric *old, struct wb_fabric *new, const json_t *diagnosis,
		    struct wb_error *err);

/* All of these, by what the instance's own placers find. In a lab, no host that is in use may go.
 */
bool wb_guard_instance(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err);
/* A rollback may return to any fabric, but not to drains that leave two hosts only dead paths. */
bool wb_guard_rollback(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err);
