/* Builds a table's lanes, once its prefixes are indexed. */
#pragma once

#include "lookup.h"

/* False if there is no memory. */
bool wb_lanes_build(struct wb_table *table);
