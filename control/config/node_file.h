/* Reads a node file. node_entries.h writes one. */
#pragma once

#include "control/table/description.h"
#include "tree.h"

/* Free the description either way. */
bool wb_node_read(const struct wb_yaml *root, struct wb_description *node, struct wb_error *err);
