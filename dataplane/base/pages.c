#include "pages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <rte_eal.h>
#include <rte_lcore.h>
#include <rte_malloc.h>

#define HUGE_PAGE ((size_t)2 << 20)

enum origin {
	HEAP,
	DPDK,
	MAPPING,
};

/* Stands before the memory, so that one function can free it. */
struct label {
	enum origin origin;
	size_t size;
} __rte_cache_aligned;

static void *labelled(struct label *label, enum origin origin, size_t size)
{
	if (!label)
		return NULL;
	*label = (struct label){origin, size};
	return label + 1;
}

static char *map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Only whole, aligned huge pages can be had, so this maps one more and gives back the ends. */
static void *map_huge(size_t size)
{
	char *memory = map(size + HUGE_PAGE),
	     *start = memory ? RTE_PTR_ALIGN(memory, HUGE_PAGE) : NULL;

	if (!memory)
		return NULL;
	munmap(memory, (size_t)(start - memory));
	munmap(start + size, (size_t)(memory + HUGE_PAGE - start));
	madvise(start, size, MADV_HUGEPAGE);
	return start;
}

void *wb_pages_sparse(size_t size)
{
	void *memory = map(size + sizeof(struct label));

	/* All of it, so that neighbours merge: a process may have only 65,530 mappings. */
	if (memory)
		madvise(memory, size + sizeof(struct label), MADV_NOHUGEPAGE);
	return labelled(memory, MAPPING, size + sizeof(struct label));
}

void *wb_pages_dense(size_t size)
{
	void *memory = NULL;

	size += sizeof(struct label);
	/* Without hugepages DPDK has a fixed arena of small pages, and the heap is better. */
	if (rte_lcore_count() > 0 && rte_eal_has_hugepages())
		memory = rte_zmalloc("waybill", size, RTE_CACHE_LINE_SIZE);
	if (memory)
		return labelled(memory, DPDK, size);
	if (size >= HUGE_PAGE)
		return labelled(map_huge(RTE_ALIGN_CEIL(size, HUGE_PAGE)), MAPPING,
				RTE_ALIGN_CEIL(size, HUGE_PAGE));
	if (posix_memalign(&memory, RTE_CACHE_LINE_SIZE, size) != 0)
		return NULL;
	return labelled(memset(memory, 0, size), HEAP, size);
}

void wb_pages_free(void *memory)
{
	struct label *label = memory ? (struct label *)memory - 1 : NULL;

	if (!label || label->origin == HEAP)
		free(label);
	else if (label->origin == DPDK)
		rte_free(label);
	else
		munmap(label, label->size);
}
