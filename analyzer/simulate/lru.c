#include "analyzer/simulate/lru.h"

struct lru *lru_new(uint32_t capacity)
{
    struct lru lru = {capacity,
                      .links = capacity > LRU_RING_SIZE ? g_hash_table_new(NULL, NULL) : NULL};

    g_assert(capacity > 0);
    return on_heap(lru);
}

void lru_free(void *pointer)
{
    struct lru *lru = pointer;

    g_clear_pointer(&lru->links, g_hash_table_unref);
    g_queue_clear(&lru->queue);
    free_all(lru->stamps, lru);
}

static bool touch_in_queue(struct lru *lru, void *block)
{
    GList *held = g_hash_table_lookup(lru->links, block), *link = held;

    if (!held) {
        if (lru->count < lru->capacity) {
            g_queue_push_tail(&lru->queue, NULL);
            lru->count++;
        } else {
            g_hash_table_remove(lru->links, lru->queue.tail->data);
        }
        link = lru->queue.tail;
        g_hash_table_insert(lru->links, link->data = block, link);
    }
    g_queue_unlink(&lru->queue, link);
    g_queue_push_head_link(&lru->queue, link);
    return held;
}

/* Each block that is passed takes the place of the next older. */
static bool touch_in_ring(struct lru *lru, uint64_t block)
{
    uint64_t passed = block;
    uint32_t at = lru->newest;

    for (uint32_t end = at + lru->count; at != end; at++) {
        uint64_t older = lru->ring[at % LRU_RING_SIZE];

        lru->ring[at % LRU_RING_SIZE] = passed;
        if ((passed = older) == block)
            return true;
    }
    if (lru->count < lru->capacity) {
        lru->ring[at % LRU_RING_SIZE] = passed;
        lru->count++;
    }
    lru->misses++;
    return false;
}

bool lru_search(struct lru *lru, uint64_t block)
{
    if (lru->links)
        return touch_in_queue(lru, GSIZE_TO_POINTER(block));

    bool held = touch_in_ring(lru, block);
    if (lru->stamps) {
        *lru_stamp(lru, block) = lru->misses;
    } else if (lru->misses == LRU_RING_SIZE) {
        lru->stamps = g_new0(uint16_t, 1 << LRU_STAMP_BITS);
        for (unsigned i = 0; i < LRU_RING_SIZE; i++)
            *lru_stamp(lru, lru->ring[i]) = lru->misses;
    }
    return held;
}

void link_fetch_each(struct link *link, uint64_t first, uint64_t beyond)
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

void lru_read(struct lru *lru, struct link *link, uint64_t first, uint64_t last)
{
    for (uint64_t number = first; number <= last; number++) {
        /* Once this read has filled the cache, the rest all miss, and only the last ones stay. */
        if (number - first == lru->capacity && last - number > lru->capacity) {
            link_fetch_each(link, number, last - lru->capacity);
            number = last - lru->capacity;
        }
        if (!lru_touch(lru, number))
            link_fetch(link, number * link->block, (number + 1) * link->block);
    }
}
