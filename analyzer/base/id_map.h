/* Gives 64-bit keys dense numbers, for look-ups once an event, where GHashTable is too slow. */
#pragma once

#include "analyzer/base/base.h"

struct id_map_slot {
    uint64_t key;
    uint32_t number; /* plus 1; 0 in a free slot */
};

/* Starts zeroed. */
struct id_map {
    struct id_map_slot *slots;
    size_t mask;
    uint32_t count;
};

void id_map_grow(struct id_map *map);
void id_map_clear(struct id_map *map);

static inline struct id_map_slot *id_map_find(const struct id_map *map, uint64_t key)
{
    size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;
    while (map->slots[at & map->mask].number && map->slots[at & map->mask].key != key)
        at++;
    return &map->slots[at & map->mask];
}

/* A new key gets the count of those before it. */
static inline uint32_t id_map_number(struct id_map *map, uint64_t key)
{
    if (map->count >= map->mask / 2)
        id_map_grow(map);
    struct id_map_slot *slot = id_map_find(map, key);
    if (!slot->number)
        *slot = (struct id_map_slot){key, ++map->count};
    return slot->number - 1;
}
