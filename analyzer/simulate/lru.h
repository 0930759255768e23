/* A set of block numbers that forgets the least recently used. Memory follows its contents. */
#pragma once

#include "analyzer/simulate/cache.h"

/* Entries refer to each other by index, from 1. They form a ring, and 0 ends a chain. */
struct lru_entry {
    uint64_t block;
    uint32_t newer, older;
    uint32_t next_in_chain;
};

struct lru {
    struct lru_entry *entries;
    uint32_t *chains;
    unsigned hash_shift;
    uint32_t newest; /* the oldest is the one "newer" than it */
    uint32_t count, room, capacity;
};

/* `capacity` is at least 1. */
struct lru *lru_new(uint32_t capacity);
void lru_free(void *lru);

/* For lru_touch. A new entry, the newest but in no chain; and that place for one that has none. */
uint32_t lru_add_entry(struct lru *lru);
void lru_enter_ring(struct lru *lru, uint32_t index);

static inline uint32_t *lru_chain(const struct lru *lru, uint64_t block)
{
    return &lru->chains[block * UINT64_C(0x9e3779b97f4a7c15) >> lru->hash_shift];
}

/* Makes this block the most recently used. Returns whether it was there already. */
static inline bool lru_touch(struct lru *lru, uint64_t block)
{
    struct lru_entry *entries = lru->entries;
    uint32_t *chain = lru_chain(lru, block), index = *chain;

    while (index && entries[index].block != block)
        index = entries[index].next_in_chain;
    if (index) {
        if (index != lru->newest) {
            entries[entries[index].newer].older = entries[index].older;
            entries[entries[index].older].newer = entries[index].newer;
            lru_enter_ring(lru, index);
        }
        return true;
    }
    if (G_LIKELY(lru->count == lru->capacity)) {
        /* A turn of the ring makes the oldest the newest. */
        index = lru->newest = entries[lru->newest].newer;
        uint32_t *link = lru_chain(lru, entries[index].block);
        while (*link != index)
            link = &entries[*link].next_in_chain;
        *link = entries[index].next_in_chain;
    } else {
        index = lru_add_entry(lru);
        entries = lru->entries;
        chain = lru_chain(lru, block);
    }
    entries[index].block = block;
    entries[index].next_in_chain = *chain;
    *chain = index;
    return false;
}

/* One request for each block of [first, beyond), however many, in constant time unless listed. */
static inline void link_fetch_each(struct link *link, uint64_t first, uint64_t beyond)
{
    uint64_t block = link->block;

    if (link->listener || beyond - first == 1) {
        for (uint64_t number = first; number < beyond; number++)
            link_fetch(link, number * block, (number + 1) * block);
        return;
    }

    uint64_t bytes = MIN(beyond * block, link->file.size) - first * block;
    traffic_add(&link->fetched, link_block_at(link, bytes + block - 1), bytes);
}

/* Touches the blocks from `first` to `last`, and fetches those that are missing. */
static inline void lru_read(struct lru *lru, struct link *link, uint64_t first, uint64_t last)
{
    for (uint64_t number = first; number <= last; number++) {
        /* Once this read has filled the cache, the rest all miss, and only the last ones stay. */
        if (G_UNLIKELY(number - first == lru->capacity) && last - number > lru->capacity) {
            link_fetch_each(link, number, last - lru->capacity);
            number = last - lru->capacity;
        }
        if (!lru_touch(lru, number))
            link_fetch(link, number * link->block, (number + 1) * link->block);
    }
}
