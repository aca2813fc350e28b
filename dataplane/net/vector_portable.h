/* See vector.h. */
#pragma once

WB_INLINE wb_vector wb_vector_shuffle(wb_vector v, wb_vector order)
{
	wb_vector result = {0};

	for (unsigned i = 0; i < sizeof(v); i++)
		result[i] = order[i] < sizeof(v) ? v[order[i]] : 0;
	return result;
}

WB_INLINE bool wb_vector_within(wb_vector v, wb_vector low, wb_vector high)
{
	wb_vector outside = (wb_vector)((v < low) | (v > high));

	return !wb_vector_overlaps(outside, outside);
}

WB_INLINE bool wb_vector_overlaps(wb_vector a, wb_vector b)
{
	union wb_ip both;

	wb_vector_store(&both, a & b);
	return !wb_ip_is_zero(both);
}
