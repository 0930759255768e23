#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CHECKSUM_SIZE = 4
};

/* Bob Jenkins's lookup3 hash with a seed of 0, which ends the format's newer structures. */
uint32_t hdf5_checksum(const uint8_t *data, size_t size);
