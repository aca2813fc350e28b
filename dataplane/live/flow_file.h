/* Opens the flow file that an earlier dataplane left, so that queue pairs keep their paths. */
#pragma once

#include "mapping.h"

/* One of the first format is migrated, and one that is damaged or missing is begun afresh. */
bool wb_flow_file_open(struct wb_mapping *mapping, const char *dir, struct wb_error *err);
