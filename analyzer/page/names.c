#include "analyzer/page/names.h"

#include "analyzer/base/escape.h"

#include <string.h>

enum {
    LONGEST_NAME = 300,
    MOST_BYTES = 1 << 20
};

struct page_names {
    GHashTable *numbers;
    GPtrArray *texts;
    size_t written_bytes;
};

struct page_names *page_names_new(void)
{
    struct page_names *names = g_new0(struct page_names, 1);
    names->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    names->texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names->texts, g_strdup(""));
    g_ptr_array_add(names->texts, g_strdup("(too many names to list)"));
    return names;
}

void page_names_free(struct page_names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->numbers);
    g_ptr_array_unref(names->texts);
    g_free(names);
}

/* Paths and C++ names say most at their two ends. */
static char *shortened(const char *name)
{
    g_autofree char *valid = escaped(escape_utf8, name);
    glong length = g_utf8_strlen(valid, -1);
    if (length <= LONGEST_NAME)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, LONGEST_NAME / 2);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(valid, length - LONGEST_NAME / 2),
                       NULL);
}

uint32_t page_names_number(struct page_names *names, const char *name)
{
    if (!name || !*name)
        return PAGE_NO_NAME;
    g_autofree char *text = shortened(name);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(names->numbers, text));
    if (number)
        return number;
    if (names->written_bytes > MOST_BYTES)
        return PAGE_NAME_LEFT_OUT;

    g_autofree char *written = escaped(escape_json, text);
    names->written_bytes += strlen(written) + 1;
    number = names->texts->len;
    g_hash_table_insert(names->numbers, text, GUINT_TO_POINTER(number));
    g_ptr_array_add(names->texts, g_steal_pointer(&text));
    return number;
}

void page_names_write(const struct page_names *names, struct json_writer *json)
{
    json_put_texts(json, "names", names->texts);
}
