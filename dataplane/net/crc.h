/* CRC-32C, the indexes' hash: one instruction for 8 bytes, and near addresses never collide. */
#pragma once

#include "headers.h"

#ifdef __SSE4_2__
#include <nmmintrin.h>
#else
#include <rte_hash_crc.h>
#endif

WB_INLINE uint64_t wb_crc(uint64_t crc, uint64_t word)
{
#ifdef __SSE4_2__
	/* DPDK's function would test the processor's features at each call. */
	return _mm_crc32_u64(crc, word);
#else
	return rte_hash_crc_8byte(word, (uint32_t)crc);
#endif
}

WB_INLINE uint64_t wb_crc_ip(uint64_t crc, union wb_ip ip)
{
	return wb_crc(wb_crc(crc, ip.words[0]), ip.words[1]);
}
