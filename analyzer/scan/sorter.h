/*
 * Sorts any number of keys in bounded memory, on all cores, and thins repeats. Each core gathers
 * keys in an inlet, which sorts and packs them into a run when it is full. Runs stay in memory up
 * to scan_memory_limit, and further ones go to an unnamed temporary file.
 */
#pragma once

#include "analyzer/base/base.h"

/* Packs well where neighbours in order have equal or similar halves of `minor`. */
struct sort_key {
    uint64_t major, minor;
};

static inline bool key_precedes(struct sort_key a, struct sort_key b)
{
    return (a.major < b.major) | ((a.major == b.major) & (a.minor < b.minor));
}

/* Within memory. `scratch` has room for as many. */
void keys_sort(struct sort_key *keys, size_t count, struct sort_key *scratch);

struct sorter *sorter_new(void);
void sorter_free(struct sorter *sorter);

/* One thread's way into a sorter. It starts zeroed but for that. */
struct sorter_inlet {
    struct sorter *sorter;
    struct sort_key *keys;
    size_t count, capacity;
};

void sorter_inlet_make_room(struct sorter_inlet *inlet);

static inline void sorter_inlet_add(struct sorter_inlet *inlet, struct sort_key key)
{
    if (inlet->count == inlet->capacity)
        sorter_inlet_make_room(inlet);
    inlet->keys[inlet->count++] = key;
}

/* Hands over what it holds, and leaves it empty. */
void sorter_inlet_close(struct sorter_inlet *inlet);

/*
 * Gives all keys in rising order, a slice at a time, until `take` returns false. A key that was
 * added more than once comes at least twice. Calls never overlap. Fails if the temporary file could
 * not be used.
 */
typedef bool sorted_fn(void *context, const struct sort_key *keys, size_t count);
bool sorter_drain(struct sorter *sorter, sorted_fn *take, void *context, GError **error);
