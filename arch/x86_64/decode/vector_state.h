/* Vector and mask registers in an XSAVE image. Those that the image lacks read as zero. */
#pragma once

#include "arch/x86_64/decode/accesses.h"

enum {
    VECTOR_SIZE = 64
};

union vector {
    uint8_t bytes[VECTOR_SIZE];
    int32_t dwords[VECTOR_SIZE / 4];
    int64_t qwords[VECTOR_SIZE / 8];
};

void vector_get(const struct cpu_state *state, unsigned number, union vector *value);
void vector_set(const struct cpu_state *state, unsigned number, const union vector *value);
uint64_t opmask_get(const struct cpu_state *state, unsigned number);
void opmask_set(const struct cpu_state *state, unsigned number, uint64_t value);
uint64_t mmx_get(const struct cpu_state *state, unsigned number);
