/* Orders, and a search among what is in order. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* -1, 0 or 1, for a sort's comparison function. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For an array of strings. */
static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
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
