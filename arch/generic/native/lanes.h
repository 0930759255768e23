#pragma once

#include <endian.h>

static inline unsigned lanes_mask(lane_hits hits)
{
    const uint64_t one_bit_each = 0x8040201008040201, sum_of_bytes = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    return (le64toh(halves[0]) & one_bit_each) * sum_of_bytes >> 56 |
           (le64toh(halves[1]) & one_bit_each) * sum_of_bytes >> 56 << 8;
}
