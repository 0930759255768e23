/* Memory for very many small things that are all freed at once. */
#pragma once

#include <glib.h>

/* Starts zeroed. */
struct arena {
    GSList *blocks;
    char *next;
    size_t room;
};

/* Zeroed, and aligned for pointers and doubles. */
void *arena_take(struct arena *arena, size_t size);
#define arena_new(arena, type, count) ((type *)arena_take(arena, sizeof(type) * (count)))

/* Adds a terminator. */
char *arena_text(struct arena *arena, const char *text, size_t length);

void arena_clear(struct arena *arena);
