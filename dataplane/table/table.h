/* Loads a table image, and builds the indexes that lookup.h describes. */
#pragma once

#include "lookup.h"

/* Copies the image at the start of `bytes`, checks the copy, and indexes it. */
struct wb_table *wb_table_load(const void *bytes, size_t size, struct wb_error *err);
void wb_table_free(struct wb_table *table);
