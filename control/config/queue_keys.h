/* `queues`, of a fabric or of a node's port. */
#pragma once

#include <waybill/image.h>

#include "tree.h"

/* `rate` is what the port has if the value states none; with 0 it must. */
bool wb_queues_read(const struct wb_yaml *value, uint64_t rate, struct wb_queueing *queues,
		    struct wb_error *err);
