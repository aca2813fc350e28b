/* See vector.h. */
#pragma once

#include <immintrin.h>

WB_INLINE wb_vector wb_vector_shuffle(wb_vector v, wb_vector order)
{
	return (wb_vector)_mm_shuffle_epi8((__m128i)v, (__m128i)order);
}

WB_INLINE bool wb_vector_within(wb_vector v, wb_vector low, wb_vector high)
{
	__m128i excess = _mm_subs_epu8((__m128i)(v - low), (__m128i)(high - low));

	return _mm_testz_si128(excess, excess);
}

WB_INLINE bool wb_vector_overlaps(wb_vector a, wb_vector b)
{
	return !_mm_testz_si128((__m128i)a, (__m128i)b);
}
