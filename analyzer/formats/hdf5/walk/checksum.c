#include "analyzer/formats/hdf5/walk/bytes.h"

#include <endian.h>

static const int ROUND_SIZE = 12;

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static void absorb(uint32_t state[3], const uint8_t *data, size_t size)
{
    uint32_t words[3] = {0};
    memcpy(words, data, size);
    for (int i = 0; i < 3; i++)
        state[i] += le32toh(words[i]);
}

static void mix(uint32_t state[3])
{
    static const unsigned turns[] = {4, 6, 8, 16, 19, 4};
    for (int i = 0; i < 6; i++) {
        uint32_t *target = &state[i % 3], *source = &state[(i + 2) % 3];
        *target = (*target - *source) ^ rotate(*source, turns[i]);
        *source += state[(i + 1) % 3];
    }
}

static void finish(uint32_t state[3])
{
    static const unsigned turns[] = {14, 11, 25, 16, 4, 14, 24};
    for (int i = 0; i < 7; i++) {
        uint32_t *target = &state[(i + 2) % 3], source = state[(i + 1) % 3];
        *target = (*target ^ source) - rotate(source, turns[i]);
    }
}

uint32_t hdf5_checksum(const uint8_t *data, size_t size)
{
    uint32_t start = 0xdeadbeef + (uint32_t)size;
    uint32_t state[3] = {start, start, start};
    if (size == 0)
        return start;
    for (; size > ROUND_SIZE; data += ROUND_SIZE, size -= ROUND_SIZE) {
        absorb(state, data, ROUND_SIZE);
        mix(state);
    }
    absorb(state, data, size);
    finish(state);
    return state[2];
}
