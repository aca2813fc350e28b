#include "pool.h"

#include <rte_errno.h>
#include <rte_mbuf_pool_ops.h>

#include "dataplane/base/pages.h"

#define CACHE 256u

static void release(struct rte_mempool_memhdr *chunk, void *memory)
{
	wb_pages_free(memory);
}

/*
 * Without hugepages, DPDK's memory is shared 4 KiB pages, and each packet costs a TLB miss. Plain
 * memory gets transparent hugepages, and no device that needs physical addresses can be in use.
 */
static struct rte_mempool *on_plain_memory(const char *name, struct wb_pool_shape shape,
					   unsigned cache)
{
	struct rte_pktmbuf_pool_private sizes = {(uint16_t)(RTE_PKTMBUF_HEADROOM + shape.frame),
						 (uint16_t)shape.private};
	struct rte_mempool *pool = rte_mempool_create_empty(
		name, shape.count,
		sizeof(struct rte_mbuf) + shape.private + sizes.mbuf_data_room_size, cache,
		sizeof(sizes), shape.socket, RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	size_t bytes;
	char *memory;

	if (!pool)
		return NULL;
	bytes = (size_t)(shape.count + 1) *
		(pool->header_size + pool->elt_size + pool->trailer_size);
	memory = wb_pages_dense(bytes);
	if (!memory || rte_mempool_set_ops_byname(pool, rte_mbuf_best_mempool_ops(), NULL) != 0 ||
	    rte_mempool_populate_iova(pool, memory, RTE_BAD_IOVA, bytes, release, memory) <= 0) {
		rte_errno = memory ? ENOTSUP : ENOMEM;
		wb_pages_free(memory);
		rte_mempool_free(pool);
		return NULL;
	}
	rte_pktmbuf_pool_init(pool, &sizes);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	return pool;
}

struct rte_mempool *wb_pool_new(struct wb_pool_shape shape, struct wb_error *err)
{
	unsigned cache = RTE_MIN(CACHE, shape.count / 4), number = 0;
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	do
		snprintf(name, sizeof(name), "mbufs%u", number++);
	while (rte_mempool_lookup(name));

	if (rte_eal_has_hugepages() || shape.for_driver)
		pool = rte_pktmbuf_pool_create(name, shape.count, cache, (uint16_t)shape.private,
					       (uint16_t)(RTE_PKTMBUF_HEADROOM + shape.frame),
					       shape.socket);
	else
		pool = on_plain_memory(name, shape, cache);
	if (!pool)
		wb_fail(err, "cannot make a pool of %u buffers of %u bytes: %s", shape.count,
			shape.frame, rte_strerror(rte_errno));
	return pool;
}
