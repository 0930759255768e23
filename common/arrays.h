/* Making, walking, ordering and searching GLib's arrays. Not for code in a traced process. */
#pragma once

#include "arch/libc.h"
#include "common/each.h"

#include <glib.h>

#define array_of(type) g_array_new(FALSE, FALSE, sizeof(type))
#define pointers_freed_by(function) g_ptr_array_new_with_free_func((GDestroyNotify)(function))

#define strings_add(strings, ...) g_ptr_array_add(strings, g_strdup_printf(__VA_ARGS__))

/* For a value that has no address, or needs no name. */
#define array_add(array, ...)                                                                      \
    g_array_append_vals(array, (__typeof__(__VA_ARGS__)[]){__VA_ARGS__}, 1)

/* A compound literal, as an array and its length; and as a copy to g_free. */
#define LIST_OF(type, ...) (const type[]){__VA_ARGS__}, G_N_ELEMENTS(((const type[]){__VA_ARGS__}))
#define on_heap(...) g_memdup2(&(__VA_ARGS__), sizeof(__VA_ARGS__))

/* Frees each in turn: GLib's containers in their own way, and any other pointer with g_free. */
#define free_all(...) (MAP(FREE_BY_TYPE, , __VA_ARGS__))
// clang-format off
#define FREE_BY_TYPE(unused, pointer)                                                              \
    _Generic(pointer, GArray *: g_array_unref, GPtrArray *: g_ptr_array_unref,                     \
             GByteArray *: g_byte_array_unref, GHashTable *: g_hash_table_unref,                   \
             GStringChunk *: g_string_chunk_free, default: g_free)(pointer)
// clang-format on

/* `item` points to each element of a GArray, or is each of a GPtrArray. Neither may grow. */
// NOLINTBEGIN(bugprone-macro-parentheses): they declare a variable
#define FOR_EACH(type, item, array)                                                                \
    for (type *item = (void *)(array)->data;                                                       \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)
#define FOR_EACH_POINTER(type, item, array)                                                        \
    for (type **item##_at = (void *)(array)->pdata, *item;                                         \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len &&                        \
         (item = *item##_at, 1);                                                                   \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* -1, 0 or 1, for a sort's comparison function. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For an array of strings. */
static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* For a GTree whose keys are strings. */
static inline int compare_text_keys(const void *a, const void *b, UNUSED void *nothing)
{
    return strcmp(a, b);
}

/* These two are for arrays of structs whose first member is a uint64_t, where each starts. */
static inline int compare_by_start(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The last of a sorted array that starts at or before `place`; or NULL. */
static inline void *last_starting_by(const GArray *array, uint64_t place)
{
    size_t size = g_array_get_element_size((GArray *)array), low = 0, high = array->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(array->data + middle * size) <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? array->data + (low - 1) * size : NULL;
}
