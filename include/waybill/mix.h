/* Hashes of two words. The tc placer compiles this too, so it is freestanding. */
#pragma once

#include <waybill/wire.h>

/* Both halves of the full product, so that every input bit reaches every output bit. */
WB_SHARED_INLINE uint64_t wb_hash_pair(uint64_t a, uint64_t b)
{
	uint64_t x = a ^ 0x9e3779b97f4a7c15, y = b ^ 0xd1b54a32d192ed03;
#ifdef __bpf__ /* which has no 128-bit product */
	uint64_t x0 = (uint32_t)x, x1 = x >> 32, y0 = (uint32_t)y, y1 = y >> 32;
	uint64_t middle = x1 * y0 + (x0 * y0 >> 32), other = x0 * y1 + (uint32_t)middle;

	return x * y ^ (x1 * y1 + (middle >> 32) + (other >> 32));
#else
	unsigned __int128 product = (unsigned __int128)x * y;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
#endif
}

/* Maps a hash evenly onto 0 to count - 1, by multiplication rather than division. */
WB_SHARED_INLINE uint32_t wb_spread(uint64_t hash, uint32_t count)
{
	return (uint32_t)((hash >> 32) * count >> 32);
}
