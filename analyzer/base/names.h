/* Gives strings dense numbers, from 0, and keeps a copy of each. */
#pragma once

#include "analyzer/base/base.h"

typedef struct names {
    GPtrArray *texts;
    GHashTable *numbers; /* each plus 1 */
} Names;

#define NO_SUCH_NAME UINT32_MAX
#define names_new()                                                                                \
    ((struct names){pointers_freed_by(g_free), g_hash_table_new(g_str_hash, g_str_equal)})

static inline void names_clear(struct names *names)
{
    g_hash_table_unref(names->numbers);
    g_ptr_array_unref(names->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

static inline uint32_t names_find(const struct names *names, const char *text)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text)) - 1;
}

/* A new one gets the count of those before it. */
static inline uint32_t names_number(struct names *names, const char *text)
{
    uint32_t number = names_find(names, text);
    if (number != NO_SUCH_NAME)
        return number;
    char *copy = g_strdup(text);
    g_ptr_array_add(names->texts, copy);
    g_hash_table_insert(names->numbers, copy, GUINT_TO_POINTER(names->texts->len));
    return names->texts->len - 1;
}
