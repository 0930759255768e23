#include "analyzer/base/arena.h"

#include <string.h>

enum {
    ALIGNMENT = 8,
    BLOCK_SIZE = 256 << 10,
};

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->room || !arena->next) {
        arena->room = MAX(size, BLOCK_SIZE);
        arena->next = g_malloc0(arena->room);
        arena->blocks = g_slist_prepend(arena->blocks, arena->next);
    }
    void *taken = arena->next;
    arena->next += size;
    arena->room -= size;
    return taken;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_take(arena, length + 1), text, length);
}

void arena_clear(struct arena *arena)
{
    g_slist_free_full(arena->blocks, g_free);
    *arena = (struct arena){0};
}
