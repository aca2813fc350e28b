/* Seeded random numbers, the same on every machine. */
#pragma once

#include <stdint.h>

struct wb_rng {
	uint64_t state;
};

/* One of 0 to `limit` - 1, by SplitMix64. */
static inline uint32_t wb_rng_below(struct wb_rng *rng, uint32_t limit)
{
	uint64_t bits = rng->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return (uint32_t)((bits >> 32) * limit >> 32);
}
