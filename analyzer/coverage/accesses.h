/* Collects the byte ranges that touched one file, each tagged with a row, for coverage.h. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum access_kind {
    ACCESS_READ,      /* a whole read */
    ACCESS_READ_NAME, /* only tells a read from others; its parts are added apart */
    ACCESS_READ_PART,
    ACCESS_LOAD,
    /* `length` is an index into the runs. */
    ACCESS_READ_RUN,
    ACCESS_LOAD_RUN,
};
enum {
    ACCESS_KIND_BITS = 3
};

struct access {
    uint64_t offset;
    uint32_t length;
    uint32_t tag; /* the row, above the kind */
};

/* Accesses with gaps between them; or, with a count of 1, a range too long for struct access. */
struct access_run {
    uint64_t length;
    uint32_t step, count;
};

/* Hears of each access that is dropped as a repeat, but for loads. */
struct repeat_listener {
    void (*hear)(struct repeat_listener *listener, const struct access *repeat);
};

/* Starts zeroed. */
struct accesses {
    struct access *items;
    size_t count, capacity;
    size_t compact_at;
    GArray *runs;                     /* or NULL */
    struct repeat_listener *listener; /* optional */
};

static inline enum access_kind access_kind(const struct access *access)
{
    return access->tag & ((1 << ACCESS_KIND_BITS) - 1);
}

static inline uint32_t access_row(const struct access *access)
{
    return access->tag >> ACCESS_KIND_BITS;
}

/* Sets memory aside for about `count`. Of all files' `total`, that is also the file's share of the
 * memory that may fill before repeats are dropped. */
void accesses_expect(struct accesses *accesses, uint64_t count, uint64_t total);
void accesses_clear(struct accesses *accesses);

/* Drops repeats, or else grows. */
void accesses_make_room(struct accesses *accesses);

static inline void accesses_push(struct accesses *accesses, uint64_t offset, uint32_t length,
                                 uint32_t row, enum access_kind kind)
{
    if (accesses->count == accesses->capacity)
        accesses_make_room(accesses);
    accesses->items[accesses->count++] =
        (struct access){offset, length, row << ACCESS_KIND_BITS | kind};
}

/* `kind` is ACCESS_READ, ACCESS_READ_NAME or ACCESS_READ_PART. */
void accesses_add_long_read(struct accesses *accesses, uint64_t offset, uint64_t length,
                            uint32_t row, enum access_kind kind);

static inline void accesses_add_read(struct accesses *accesses, uint64_t offset, uint64_t length,
                                     uint32_t row, enum access_kind kind)
{
    if (length <= UINT32_MAX)
        accesses_push(accesses, offset, length, row, kind);
    else
        accesses_add_long_read(accesses, offset, length, row, kind);
}

/* `count` loads of `length` bytes, rising from `offset` by `step`. */
void accesses_add_loads(struct accesses *accesses, uint64_t offset, uint64_t length, uint32_t step,
                        uint32_t count, uint32_t row);

/* By offset, length and tag. */
void accesses_sort(struct access *items, size_t count);
