/* A set of block numbers that forgets the least recently used. Memory follows its contents. */
#pragma once

#include "analyzer/simulate/cache.h"

enum {
    LRU_RING_SIZE = 32,
    LRU_STAMP_BITS = 11,
};

struct lru {
    uint32_t capacity, count;
    /* A small one is a ring. Once that is full, a stamp by each block's hash spares searches. */
    uint64_t ring[LRU_RING_SIZE];
    uint32_t newest, misses;
    uint16_t *stamps; /* `misses` at the last touch */
    /* A large one is a queue of blocks, and a table from each to its link. */
    GQueue queue;
    GHashTable *links;
};

/* `capacity` is at least 1. */
struct lru *lru_new(uint32_t capacity);
void lru_free(void *pointer);

static inline uint16_t *lru_stamp(const struct lru *lru, uint64_t block)
{
    return &lru->stamps[block * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LRU_STAMP_BITS)];
}

/* Makes this block the most recently used. Returns whether it was there already. */
bool lru_search(struct lru *lru, uint64_t block);
static inline bool lru_touch(struct lru *lru, uint64_t block)
{
    if (G_UNLIKELY(!lru->stamps ||
                   (uint16_t)(lru->misses - *lru_stamp(lru, block)) < LRU_RING_SIZE))
        return lru_search(lru, block);
    /* A whole ring of misses has gone by since. */
    *lru_stamp(lru, block) = ++lru->misses;
    lru->ring[--lru->newest % LRU_RING_SIZE] = block;
    return false;
}

/* One request for each block of [first, beyond), however many, in constant time unless listed. */
void link_fetch_each(struct link *link, uint64_t first, uint64_t beyond);

/* Touches the blocks from `first` to `last`, and fetches those that are missing. */
void lru_read(struct lru *lru, struct link *link, uint64_t first, uint64_t last);
