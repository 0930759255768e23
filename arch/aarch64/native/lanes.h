#pragma once

#include <arm_neon.h>

static inline unsigned lanes_mask(lane_hits hits)
{
    const uint8x16_t one_bit_each = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = vandq_u8((uint8x16_t)hits, one_bit_each);
    return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
}
