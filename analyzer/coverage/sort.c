/* A radix sort from the top bits down, in place until a part fits in the processor's cache. */
#include "analyzer/coverage/accesses.h"

#include <string.h>

enum {
    INSERTION_SIZE = 24,
    SCRATCH_SIZE = 1 << 17,
    IN_PLACE_BITS = 8,
    MOST_BITS = 16,
};

/* How one pass divides its items. */
struct split {
    bool by_offset; /* once offsets are all equal, by length and tag */
    uint64_t least;
    unsigned shift;
    size_t bucket_count;
};

static inline uint64_t minor_key(const struct access *item)
{
    return (uint64_t)item->length << 32 | item->tag;
}

static inline bool comes_before(const struct access *a, const struct access *b)
{
    return a->offset != b->offset ? a->offset < b->offset : minor_key(a) < minor_key(b);
}

static inline size_t bucket_of(struct split split, const struct access *item)
{
    return ((split.by_offset ? item->offset : minor_key(item)) - split.least) >> split.shift;
}

static void insertion_sort(struct access *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct access item = items[i];
        size_t at = i;
        for (; at > 0 && comes_before(&item, &items[at - 1]); at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static bool is_sorted(const struct access *items, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (comes_before(&items[i], &items[i - 1]))
            return false;
    return true;
}

static unsigned bit_length(uint64_t number)
{
    return 64 - __builtin_clzll(number | 1);
}

static struct split choose_split(const struct access *items, size_t count, bool by_offset)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = by_offset ? items[i].offset : minor_key(&items[i]);
        least = MIN(least, key);
        most = MAX(most, key);
    }
    unsigned bits = count > SCRATCH_SIZE ? IN_PLACE_BITS : MIN(bit_length(count) + 1, MOST_BITS);
    if (count > (size_t)SCRATCH_SIZE << (IN_PLACE_BITS - 3))
        bits += 2;
    unsigned shift = bit_length(most - least) > bits ? bit_length(most - least) - bits : 0;
    return (struct split){by_offset, least, shift, ((most - least) >> shift) + 1};
}

/* Each swap puts one item in its bucket. Passing over the rest, rather than following each
 * displaced item, lets the swaps overlap in the processor. */
static void spread_in_place(struct access *items, struct split split, size_t *next,
                            const size_t *ends)
{
    for (bool unfinished = true; unfinished;) {
        unfinished = false;
        for (size_t bucket = 0; bucket < split.bucket_count; bucket++) {
            for (size_t at = next[bucket]; at < ends[bucket]; at++) {
                struct access item = items[at];
                struct access *place = &items[next[bucket_of(split, &item)]++];
                __builtin_prefetch(place + 8, 1);
                items[at] = *place;
                *place = item;
            }
            unfinished |= next[bucket] < ends[bucket];
        }
    }
}

/* Returns where each bucket ends, in a new array. */
static size_t *spread(struct access *items, size_t count, struct split split,
                      struct access *scratch)
{
    size_t *next = g_new0(size_t, split.bucket_count + 1);
    for (size_t i = 0; i < count; i++)
        next[bucket_of(split, &items[i]) + 1]++;
    for (size_t bucket = 0; bucket < split.bucket_count; bucket++)
        next[bucket + 1] += next[bucket];

    if (count > SCRATCH_SIZE) {
        g_autofree size_t *ends = g_memdup2(next + 1, split.bucket_count * sizeof *next);
        spread_in_place(items, split, next, ends);
    } else {
        memcpy(scratch, items, count * sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[next[bucket_of(split, &scratch[i])]++] = scratch[i];
    }
    return next;
}

static void sort_part(struct access *items, size_t count, struct access *scratch)
{
    if (is_sorted(items, count))
        return;
    struct split split = choose_split(items, count, true);
    if (split.bucket_count == 1)
        split = choose_split(items, count, false);
    g_autofree size_t *ends = spread(items, count, split, scratch);

    /* Neighbouring small buckets share one insertion sort. */
    size_t start = 0, small_start = 0;
    for (size_t bucket = 0; bucket < split.bucket_count; start = ends[bucket++]) {
        if (ends[bucket] - start <= INSERTION_SIZE)
            continue;
        insertion_sort(items + small_start, start - small_start);
        sort_part(items + start, ends[bucket] - start, scratch);
        small_start = ends[bucket];
    }
    insertion_sort(items + small_start, count - small_start);
}

void accesses_sort(struct access *items, size_t count)
{
    if (count <= INSERTION_SIZE) {
        insertion_sort(items, count);
        return;
    }
    g_autofree struct access *scratch = g_new(struct access, MIN(count, SCRATCH_SIZE));
    sort_part(items, count, scratch);
}
