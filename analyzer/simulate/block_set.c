#include "analyzer/simulate/block_set.h"

#include "analyzer/base/id_map.h"

#include <glib.h>

enum {
    WORD_BITS = 64,
    PART_WORDS = 8,
};

struct block_set {
    uint64_t count;
    uint64_t first_part[PART_WORDS]; /* all that most files need */
    struct id_map parts;             /* numbers the others as they lie in `words` */
    GArray *words;                   /* or NULL */
};

struct block_set *block_set_new(void)
{
    return g_new0(struct block_set, 1);
}

void block_set_free(struct block_set *set)
{
    id_map_clear(&set->parts);
    g_clear_pointer(&set->words, g_array_unref);
    g_free(set);
}

uint64_t block_set_count(const struct block_set *set)
{
    return set->count;
}

static uint64_t *word_of(struct block_set *set, uint64_t block)
{
    uint64_t word = block / WORD_BITS;

    if (word < PART_WORDS)
        return &set->first_part[word];
    if (!set->words)
        set->words = g_array_new(false, true, sizeof(uint64_t));

    guint start = id_map_number(&set->parts, word / PART_WORDS) * PART_WORDS;
    if (start == set->words->len)
        g_array_set_size(set->words, start + PART_WORDS);
    return &g_array_index(set->words, uint64_t, start + word % PART_WORDS);
}

/* Passes over the blocks from `block` that are, or are not, in the set, and puts them in. */
static uint64_t add_while(struct block_set *set, uint64_t block, uint64_t beyond, bool present)
{
    while (block < beyond) {
        uint64_t *word = word_of(set, block);
        unsigned shift = block % WORD_BITS;
        uint64_t others = (present ? ~*word : *word) >> shift;
        uint64_t alike = others ? (unsigned)__builtin_ctzll(others) : WORD_BITS - shift;

        if (alike == 0)
            break;
        alike = MIN(alike, beyond - block);
        *word |= UINT64_MAX >> (WORD_BITS - alike) << shift;
        block += alike;
    }
    return block;
}

uint64_t block_set_add_next_run(struct block_set *set, uint64_t *first, uint64_t beyond)
{
    *first = add_while(set, *first, beyond, true);

    uint64_t length = add_while(set, *first, beyond, false) - *first;
    set->count += length;
    return length;
}
