#include "tracer/loads/guards/sparse_bits.h"

#include "common/raw_memory.h"

enum {
    WORD_BITS = 64,
    LEAF_BITS = 1 << 20,
    FAN_OUT = 1 << 14,
};
static const uint64_t BRANCH_BITS = (uint64_t)LEAF_BITS * FAN_OUT;

static uint64_t *find_leaf(const struct sparse_bits *bits, uint64_t index)
{
    uint64_t **branch = bits->branches ? bits->branches[index / BRANCH_BITS % FAN_OUT] : NULL;
    return branch ? branch[index / LEAF_BITS % FAN_OUT] : NULL;
}

static uint64_t *make_leaf(struct sparse_bits *bits, uint64_t index)
{
    if (!bits->branches && !(bits->branches = raw_allocate(FAN_OUT * sizeof(void *))))
        return NULL;
    uint64_t ***branch = &bits->branches[index / BRANCH_BITS % FAN_OUT];
    if (!*branch && !(*branch = raw_allocate(FAN_OUT * sizeof(void *))))
        return NULL;
    uint64_t **leaf = &(*branch)[index / LEAF_BITS % FAN_OUT];
    if (!*leaf)
        *leaf = raw_allocate(LEAF_BITS / 8);
    return *leaf;
}

static uint64_t next_multiple(uint64_t index, uint64_t step, uint64_t limit)
{
    return MIN((index / step + 1) * step, limit);
}

/* Words that are right already are not stored to, so untouched pages stay without memory. */
static void fill_in_leaf(uint64_t *leaf, uint64_t start, uint64_t end, bool value)
{
    for (uint64_t next; start < end; start = next) {
        next = next_multiple(start, WORD_BITS, end);
        uint64_t mask = UINT64_MAX >> (WORD_BITS - (next - start)) << start % WORD_BITS;
        uint64_t *word = &leaf[start % LEAF_BITS / WORD_BITS];
        uint64_t wanted = value ? *word | mask : *word & ~mask;
        if (*word != wanted)
            *word = wanted;
    }
}

bool sparse_bits_set(struct sparse_bits *bits, uint64_t start, uint64_t end)
{
    for (uint64_t next; start < end; start = next) {
        next = next_multiple(start, LEAF_BITS, end);
        uint64_t *leaf = make_leaf(bits, start);
        if (!leaf)
            return false;
        fill_in_leaf(leaf, start, next, true);
    }
    return true;
}

void sparse_bits_clear(struct sparse_bits *bits, uint64_t start, uint64_t end)
{
    for (uint64_t next; bits->branches && start < end; start = next) {
        next = next_multiple(start, LEAF_BITS, end);
        uint64_t *leaf = find_leaf(bits, start);
        if (leaf && (next - start < LEAF_BITS ||
                     raw_syscall(SYS_madvise, leaf, LEAF_BITS / 8, MADV_DONTNEED) != 0))
            fill_in_leaf(leaf, start, next, false);
    }
}

void sparse_bits_free(struct sparse_bits *bits)
{
    if (!bits->branches)
        return;
    for (uint64_t ***branch = bits->branches; branch < bits->branches + FAN_OUT; branch++) {
        for (size_t leaf = 0; *branch && leaf < FAN_OUT; leaf++)
            if ((*branch)[leaf])
                raw_free((*branch)[leaf], LEAF_BITS / 8);
        if (*branch)
            raw_free(*branch, FAN_OUT * sizeof(void *));
    }
    raw_free(bits->branches, FAN_OUT * sizeof(void *));
}

static uint64_t word_at(const struct sparse_bits *bits, uint64_t index)
{
    const uint64_t *leaf = find_leaf(bits, index);
    return leaf ? leaf[index % LEAF_BITS / WORD_BITS] : 0;
}

bool sparse_bits_has(const struct sparse_bits *bits, uint64_t index)
{
    return word_at(bits, index) >> index % WORD_BITS & 1;
}

uint64_t sparse_bits_run_end(const struct sparse_bits *bits, uint64_t index, uint64_t limit)
{
    uint64_t same = sparse_bits_has(bits, index) ? UINT64_MAX : 0;
    for (uint64_t at = index; at < limit; at = next_multiple(at, WORD_BITS, limit)) {
        uint64_t different = (word_at(bits, at) ^ same) >> at % WORD_BITS;
        if (different)
            return MIN(at + __builtin_ctzll(different), limit);
    }
    return limit;
}

uint64_t sparse_bits_run_start(const struct sparse_bits *bits, uint64_t index, uint64_t limit)
{
    uint64_t same = sparse_bits_has(bits, index) ? UINT64_MAX : 0;
    for (uint64_t at = index; at > limit; at = (at - 1) / WORD_BITS * WORD_BITS) {
        uint64_t different = (word_at(bits, at - 1) ^ same)
                             << (WORD_BITS - 1 - (at - 1) % WORD_BITS);
        if (different)
            return MAX(at - __builtin_clzll(different), limit);
    }
    return limit;
}
