#include "analyzer/simulate/lru.h"

#include <glib.h>

/* Entries refer to each other by index. Entry 0 joins the ends of the ring, and ends each chain. */
struct entry {
    uint64_t block;
    uint32_t newer, older;
    uint32_t next_in_chain;
};

struct lru {
    struct entry *entries;
    uint32_t *chains;
    uint32_t count, capacity;
    unsigned room_bits; /* there is room for 2^room_bits entries, in four times as many chains */
};

static uint32_t *chain_of(const struct lru *lru, uint64_t block)
{
    return &lru->chains[block * UINT64_C(0x9e3779b97f4a7c15) >> (62 - lru->room_bits)];
}

static void enter_chain(struct lru *lru, uint32_t index)
{
    uint32_t *chain = chain_of(lru, lru->entries[index].block);

    lru->entries[index].next_in_chain = *chain;
    *chain = index;
}

static void leave_chain(struct lru *lru, uint32_t index)
{
    uint32_t *link = chain_of(lru, lru->entries[index].block);

    while (*link != index)
        link = &lru->entries[*link].next_in_chain;
    *link = lru->entries[index].next_in_chain;
}

static void enter_ring(struct entry *entries, uint32_t index)
{
    uint32_t newest = entries[0].older;

    entries[index].older = newest;
    entries[index].newer = 0;
    entries[newest].newer = index;
    entries[0].older = index;
}

static void leave_ring(struct entry *entries, uint32_t index)
{
    entries[entries[index].newer].older = entries[index].older;
    entries[entries[index].older].newer = entries[index].newer;
}

static void make_room(struct lru *lru, unsigned bits)
{
    size_t room = (size_t)1 << bits;

    lru->room_bits = bits;
    lru->entries = g_renew(struct entry, lru->entries, room + 1);
    g_free(lru->chains);
    lru->chains = g_new0(uint32_t, 4 * room);
    for (uint32_t index = 1; index <= lru->count; index++)
        enter_chain(lru, index);
}

/* Returns an entry that is in neither the ring nor a chain. */
static uint32_t claim_entry(struct lru *lru)
{
    if (lru->count == lru->capacity) {
        uint32_t oldest = lru->entries[0].newer;

        leave_ring(lru->entries, oldest);
        leave_chain(lru, oldest);
        return oldest;
    }
    if (lru->count >> lru->room_bits)
        make_room(lru, lru->room_bits + 1);
    return ++lru->count;
}

struct lru *lru_new(uint32_t capacity)
{
    struct lru *lru = g_new0(struct lru, 1);

    lru->capacity = capacity;
    make_room(lru, 0);
    lru->entries[0] = (struct entry){0};
    return lru;
}

void lru_free(struct lru *lru)
{
    g_free(lru->entries);
    g_free(lru->chains);
    g_free(lru);
}

bool lru_touch(struct lru *lru, uint64_t block)
{
    uint32_t index = *chain_of(lru, block);

    while (index && lru->entries[index].block != block)
        index = lru->entries[index].next_in_chain;

    bool found = index != 0;
    if (found) {
        leave_ring(lru->entries, index);
    } else {
        index = claim_entry(lru);
        lru->entries[index].block = block;
        enter_chain(lru, index);
    }
    enter_ring(lru->entries, index);
    return found;
}
