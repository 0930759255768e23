/* LZF, the compression that h5py brings along. Needs only libc, so the audit's reader shares it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    HDF5_FILTER_LZF = 32000
};

/* Returns how many bytes came out, or 0 if the input is damaged or they do not fit. */
size_t lzf_expand(const uint8_t *input, size_t size, uint8_t *output, size_t capacity);
