/* A set of numbers below 2^48, which costs memory only near its members. */
#pragma once

#include "arch/libc.h"

/* Starts zeroed. Nothing is unmapped until it is freed, so reading during a change does no harm. */
struct sparse_bits {
    uint64_t ***branches;
};

/* False when out of memory. */
bool sparse_bits_set(struct sparse_bits *bits, uint64_t start, uint64_t end);
void sparse_bits_clear(struct sparse_bits *bits, uint64_t start, uint64_t end);
void sparse_bits_free(struct sparse_bits *bits);
bool sparse_bits_has(const struct sparse_bits *bits, uint64_t index);

/* The ends of the run of equal bits that holds `index`, looking no further than `limit`. */
uint64_t sparse_bits_run_end(const struct sparse_bits *bits, uint64_t index, uint64_t limit);
uint64_t sparse_bits_run_start(const struct sparse_bits *bits, uint64_t index, uint64_t limit);
