#include "analyzer/symbols/intern.h"

#include <glib.h>

/* g_intern_string would do, but leaks its table each time that grows. */
const char *intern_name(const char *name)
{
    static GStringChunk *names;
    if (!names)
        names = g_string_chunk_new(64 << 10);
    return name ? g_string_chunk_insert_const(names, name) : NULL;
}
