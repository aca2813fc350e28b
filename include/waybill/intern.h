/* A hash map from strings of bytes to numbers, for code off the fast path. It copies its keys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed map is empty. */
struct wb_intern {
	struct wb_intern_entry **slots;
	size_t count, capacity;
	uint64_t seed;
};

/* The number that these bytes already have; or else `next`, which they have from now on. */
uint32_t wb_intern(struct wb_intern *known, const void *bytes, size_t size, size_t next);
/* Replaces any number that they had. */
void wb_intern_set(struct wb_intern *known, const void *bytes, size_t size, size_t number);
/* `number` may be NULL. */
bool wb_intern_find(const struct wb_intern *known, const void *bytes, size_t size,
		    uint32_t *number);
void wb_intern_free(struct wb_intern *known);
