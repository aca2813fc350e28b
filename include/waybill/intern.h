/* A hash map from strings of bytes to numbers, for code off the fast path. A zeroed one is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wb_intern {
	struct json_t *map;
};

/* The number that these bytes have had before; or else `next`, which they have from now on. */
uint32_t wb_intern(struct wb_intern *known, const void *bytes, size_t size, size_t next);
bool wb_intern_find(const struct wb_intern *known, const void *bytes, size_t size,
		    uint32_t *number);
void wb_intern_free(struct wb_intern *known);
