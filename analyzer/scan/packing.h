/*
 * A sorted key, packed as what differs from the one before: a byte of three sizes, then the rise of
 * `major` and the changed bits of each half of `minor`.
 */
#pragma once

#include "analyzer/scan/sorter.h"

enum {
    PACKED_WINDOW = 32 /* both directions touch up to this many bytes, whatever the key's size */
};

/* A half of `minor` has two bits for its size, and 3 stands for 4. */
static inline unsigned half_size(unsigned code)
{
    return code + (code == 3);
}

static inline unsigned bytes_needed(uint64_t value)
{
    return (71 - __builtin_clzll(value | 1)) / 8 - (value == 0);
}

static inline uint8_t *put_bytes(uint8_t *at, uint64_t value, unsigned size)
{
    value = GUINT64_TO_LE(value);
    memcpy(at, &value, sizeof value);
    return at + size;
}

static inline uint64_t get_bytes(const uint8_t **at, size_t size)
{
    /* Past a run's end a size may be any four bits. */
    static const uint64_t MASKS[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX};
    uint64_t value;
    memcpy(&value, *at, sizeof value);
    *at += size;
    return GUINT64_FROM_LE(value) & MASKS[size];
}

/* Each returns where the next key starts. */
static inline uint8_t *key_pack(uint8_t *at, struct sort_key last, struct sort_key key)
{
    uint64_t rise = key.major - last.major, change = key.minor ^ last.minor;
    uint8_t *sizes = at;
    unsigned size = bytes_needed(rise | 1);
    *sizes = size;
    at = put_bytes(at + 1, rise, size);
    if (!change)
        return at;
    unsigned high = MIN(bytes_needed(change >> 32), 3),
             low = MIN(bytes_needed((uint32_t)change), 3);
    *sizes |= high << 4 | low << 6;
    return put_bytes(put_bytes(at, change >> 32, half_size(high)), change, half_size(low));
}

static inline const uint8_t *key_unpack(const uint8_t *at, struct sort_key *key)
{
    size_t sizes = *at++;
    key->major += get_bytes(&at, sizes & 15);
    if (sizes >> 4) {
        key->minor ^= get_bytes(&at, half_size(sizes >> 4 & 3)) << 32;
        key->minor ^= get_bytes(&at, half_size(sizes >> 6));
    }
    return at;
}
