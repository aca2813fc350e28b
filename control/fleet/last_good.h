/* The last stable order that a node took, kept on disk for a start without etcd. */
#pragma once

#include "desired.h"

bool wb_last_good_save(const char *path, const struct wb_desired_config *order,
		       struct wb_error *err);
/* {"source", "drains"} */
json_t *wb_last_good_load(const char *path, struct wb_error *err);
