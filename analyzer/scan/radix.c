/* Two passes of a radix sort order keys by their leading bits, which leaves few out of place. */
#include "analyzer/scan/sorter.h"

enum {
    INSERTION_SIZE = 32,
    SMALL_COUNT = 512, /* for which wide digits have too many counters */
    NARROW_DIGIT = 6,
    WIDE_DIGIT = 11,
};

/* Stretches the values that one round sorts by over 64 bits, so that digits have fixed places. */
struct scale {
    size_t field; /* `major`, or `minor` once those are all equal */
    uint64_t least, factor;
};

static inline uint64_t scaled(struct scale scale, const struct sort_key *key)
{
    return (G_STRUCT_MEMBER(uint64_t, key, scale.field) - scale.least) * scale.factor;
}

static void insertion_sort(struct sort_key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_key key = keys[i];
        size_t at = i;
        for (; at > 0 && key_precedes(key, keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* The first key from `at` that belongs before its predecessor; or `count`. */
static inline size_t find_descent(const struct sort_key *keys, size_t at, size_t count)
{
    while (at < count &&
           (keys[at].major > keys[at - 1].major || !key_precedes(keys[at], keys[at - 1])))
        at++;
    return at;
}

/* The keys are not all equal. */
static struct scale choose_scale(const struct sort_key *keys, size_t count, size_t field)
{
    uint64_t least = UINT64_MAX, most = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, G_STRUCT_MEMBER(uint64_t, &keys[i], field));
        most = MAX(most, G_STRUCT_MEMBER(uint64_t, &keys[i], field));
    }
    if (least == most)
        return choose_scale(keys, count, offsetof(struct sort_key, minor));
    return (struct scale){field, least, UINT64_MAX / (most - least)};
}

__attribute__((always_inline)) static inline void
sort_by_digits(struct sort_key *keys, size_t count, struct sort_key *scratch, struct scale scale,
               const unsigned bits)
{
    const unsigned mask = (1U << bits) - 1, high_shift = 64 - bits, low_shift = 64 - 2 * bits;
    uint32_t low[1 << WIDE_DIGIT], high[1 << WIDE_DIGIT];
    for (unsigned digit = 0; digit <= mask; digit++)
        low[digit] = high[digit] = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t value = scaled(scale, &keys[i]);
        low[value >> low_shift & mask]++;
        high[value >> high_shift]++;
    }
    for (unsigned digit = 1; digit <= mask; digit++) {
        low[digit] += low[digit - 1];
        high[digit] += high[digit - 1];
    }
#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;)
        scratch[--low[scaled(scale, &keys[i]) >> low_shift & mask]] = keys[i];
#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;)
        keys[--high[scaled(scale, &scratch[i]) >> high_shift]] = scratch[i];
}

void keys_sort(struct sort_key *keys, size_t count, struct sort_key *scratch)
{
    g_assert(count <= UINT32_MAX);
    if (count <= INSERTION_SIZE) {
        insertion_sort(keys, count);
        return;
    }
    if (find_descent(keys, 1, count) == count)
        return;
    struct scale scale = choose_scale(keys, count, offsetof(struct sort_key, major));
    if (count <= SMALL_COUNT)
        sort_by_digits(keys, count, scratch, scale, NARROW_DIGIT);
    else
        sort_by_digits(keys, count, scratch, scale, WIDE_DIGIT);

    unsigned shift = 64 - 2 * (count <= SMALL_COUNT ? NARROW_DIGIT : WIDE_DIGIT);
    for (size_t end = 1; (end = find_descent(keys, end, count)) < count;) {
        uint64_t digits = scaled(scale, &keys[end]) >> shift;
        size_t start = end - 1;
        while (start > 0 && scaled(scale, &keys[start - 1]) >> shift == digits)
            start--;
        while (end < count && scaled(scale, &keys[end]) >> shift == digits)
            end++;
        keys_sort(keys + start, end - start, scratch);
    }
}
