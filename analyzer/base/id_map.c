#include "analyzer/base/id_map.h"

void id_map_grow(struct id_map *map)
{
    struct id_map old = *map;
    map->mask = MAX(2 * old.mask + 1, 63);
    map->slots = g_new0(struct id_map_slot, map->mask + 1);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].number)
            *id_map_find(map, old.slots[i].key) = old.slots[i];
    g_free(old.slots);
}

void id_map_clear(struct id_map *map)
{
    g_free(map->slots);
    *map = (struct id_map){0};
}
