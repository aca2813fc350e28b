/* The guards of deploy/guards.h, applied to one instance with what its own placers can probe. */
#pragma once

#include "control/instance/record.h"

/* Whether both sources are fabric files, and their names differ. */
bool wb_names_another_fabric(const struct wb_source *old, const struct wb_source *new);

/* Runs every guard. In a lab, it also refuses to remove a host on which a program runs. */
bool wb_guard_instance(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err);
/* A rollback may return to any fabric, but not to drains that leave two hosts only dead paths. */
bool wb_guard_rollback(const char *name, const struct wb_record *old, const struct wb_record *new,
		       struct wb_error *err);
