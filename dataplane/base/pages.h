/* Memory for what workers look up. It comes zeroed and aligned to a cache line. */
#pragma once

#include <stddef.h>

/* From DPDK's hugepages if there are some, and otherwise from the heap. NULL if there is none. */
void *wb_pages_dense(size_t size);
/* For a large array of which little is used: a page costs nothing until it is written. */
void *wb_pages_sparse(size_t size);
void wb_pages_free(void *memory);
