/* Two passes of a radix sort order keys by their leading bits, which leaves few out of place. */
#include "analyzer/scan/sorter.h"

enum {
    INSERTION_SIZE = 32,
    MOST_DIGIT_BITS = 11,
};

/* The bits that one round sorts by. */
struct prefix {
    bool of_minor; /* once the majors are all equal */
    uint64_t least;
    unsigned shift;
};

static inline uint64_t prefix_of(struct prefix prefix, const struct sort_key *key)
{
    return ((prefix.of_minor ? key->minor : key->major) - prefix.least) >> prefix.shift;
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

static struct prefix choose_prefix(const struct sort_key *keys, size_t count, unsigned bits,
                                   bool of_minor)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = of_minor ? keys[i].minor : keys[i].major;
        least = MIN(least, value);
        most = MAX(most, value);
    }
    if (least == most && !of_minor)
        return choose_prefix(keys, count, bits, true);
    unsigned length = 64 - __builtin_clzll((most - least) | 1);
    return (struct prefix){of_minor, least, length > bits ? length - bits : 0};
}

static void sort_by_prefix(struct sort_key *keys, size_t count, struct sort_key *scratch,
                           struct prefix prefix, unsigned digit_bits)
{
    uint32_t mask = (1U << digit_bits) - 1, low[1 << MOST_DIGIT_BITS], high[1 << MOST_DIGIT_BITS];
    for (uint32_t digit = 0; digit <= mask; digit++)
        low[digit] = high[digit] = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = prefix_of(prefix, &keys[i]);
        low[value & mask]++;
        high[value >> digit_bits]++;
    }
    for (uint32_t digit = 1; digit <= mask; digit++) {
        low[digit] += low[digit - 1];
        high[digit] += high[digit - 1];
    }
    for (size_t i = count; i-- > 0;)
        scratch[--low[prefix_of(prefix, &keys[i]) & mask]] = keys[i];
    prefix.shift += digit_bits;
    for (size_t i = count; i-- > 0;)
        keys[--high[prefix_of(prefix, &scratch[i])]] = scratch[i];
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
    unsigned digit_bits = MIN(g_bit_storage(count) / 2 + 2, MOST_DIGIT_BITS);
    struct prefix prefix = choose_prefix(keys, count, 2 * digit_bits, false);
    sort_by_prefix(keys, count, scratch, prefix, digit_bits);

    for (size_t end = 1; (end = find_descent(keys, end, count)) < count;) {
        uint64_t shared = prefix_of(prefix, &keys[end]);
        size_t start = end - 1;
        while (start > 0 && prefix_of(prefix, &keys[start - 1]) == shared)
            start--;
        while (end < count && prefix_of(prefix, &keys[end]) == shared)
            end++;
        keys_sort(keys + start, end - start, scratch);
    }
}
