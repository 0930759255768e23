#pragma once

#include <emmintrin.h>

static inline unsigned lanes_mask(lane_hits hits)
{
    return _mm_movemask_epi8((__m128i)hits);
}
