/* Sixteen bytes that are compared at once. */
#pragma once

#include "arch/libc.h"

typedef uint8_t lanes __attribute__((vector_size(16)));
typedef int8_t lane_hits __attribute__((vector_size(16))); /* what a comparison gives */

/* A bit for each hit, the first in the lowest. */
static inline unsigned lanes_mask(lane_hits hits);

#include "native/lanes.h"
