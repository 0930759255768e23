#include "analyzer/simulate/lru.h"

enum {
    FIRST_ROOM = 8,
    SMALL_ROOM = 64, /* up to here it has chains to spare, which saves mispredicted branches */
};

static void make_room(struct lru *lru, uint32_t room)
{
    size_t chains = (size_t)room * (room <= SMALL_ROOM ? 16 : 4);

    lru->room = room;
    lru->hash_shift = 64 - __builtin_ctzll(chains);
    lru->entries = g_renew(struct lru_entry, lru->entries, room + 1);
    g_free(lru->chains);
    lru->chains = g_new0(uint32_t, chains);
    for (uint32_t index = 1; index <= lru->count; index++) {
        uint32_t *chain = lru_chain(lru, lru->entries[index].block);

        lru->entries[index].next_in_chain = *chain;
        *chain = index;
    }
}

struct lru *lru_new(uint32_t capacity)
{
    g_assert(capacity > 0);
    struct lru *lru = g_new(struct lru, 1);

    /* The first entry will close the ring on itself. */
    *lru = (struct lru){.capacity = capacity, .newest = 1};
    make_room(lru, FIRST_ROOM);
    lru->entries[1].newer = 1;
    return lru;
}

void lru_free(void *pointer)
{
    struct lru *lru = pointer;

    g_free(lru->entries);
    g_free(lru->chains);
    g_free(lru);
}

void lru_enter_ring(struct lru *lru, uint32_t index)
{
    struct lru_entry *entries = lru->entries;
    uint32_t oldest = entries[lru->newest].newer;

    entries[index].older = lru->newest;
    entries[index].newer = oldest;
    entries[lru->newest].newer = entries[oldest].older = index;
    lru->newest = index;
}

uint32_t lru_add_entry(struct lru *lru)
{
    if (lru->count == lru->room)
        make_room(lru, 2 * lru->room);
    lru_enter_ring(lru, ++lru->count);
    return lru->count;
}
