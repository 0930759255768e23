/*
 * Packed loads. Writer and reader keep the same model, which foresees each load, or run of loads,
 * from the one before it. Only its mistakes take room. docs/trace-format.md has the rules in full.
 */
#pragma once

#include "common/trace/read_codec.h"

/* A journal's word is a node above an offset. A source has two nodes: for loads, and for runs. */
enum {
    TRACE_OFFSET_BITS = 48,
    TRACE_MOST_SOURCES = 2047, /* they count from 1 */
    TRACE_MOST_WORDS = 512,    /* in a journal, and so items in a packed record */
    TRACE_MOST_ROUNDS = 1 << 16,
};
#define TRACE_OFFSET_MASK ((UINT64_C(1) << TRACE_OFFSET_BITS) - 1)
#define TRACE_RUN_IN_LOOP 0x80000000u /* in a count: add the rounds of the journal's loop */

static inline uint32_t load_node_of(uint32_t source, bool is_run)
{
    return 2 * source + is_run;
}

/* The word after a run's first. */
struct __attribute__((may_alias)) load_shape {
    uint32_t count;
    int32_t stride;
};

/* A token's first byte. An item that is as the usual edge foresees is a hit. */
enum load_token {
    TOKEN_NEAR = 0x00,      /* + 32 * hits + distance - 1: then the other edge's node, just ahead */
    TOKEN_HITS = 0xa0,      /* + hits - 1 */
    TOKEN_MANY_HITS = 0xbf, /* u16 hits */
    TOKEN_SPELT = 0xc0,     /* + 16 * enum spelt_node + SPELT_FROM_OWN + the distance's size */
    TOKEN_SHAPE = 0xf0,     /* a byte with two sizes, then the next item's count and stride */
    TOKEN_SAME_SHAPE = 0xf1, /* the next item has the last run's */
    TOKEN_REPEAT = 0xf2,     /* only at the start: struct load_repeat */
    TOKEN_OTHER = 0xf8,      /* + hits: then an item as the other edge foresees */

    NEAR_DISTANCES = 32,
    MOST_HITS_BEFORE_NEAR = 4,
    MOST_HITS_BEFORE_OTHER = 7,
    SPELT_FROM_OWN = 8,
    MOST_DOUBTS = 3,
};

/* After `place` bytes of what follows, `size` are left out: each as that `period` before it. */
struct TRACE_PACKED load_repeat {
    uint8_t token, period;
    uint16_t place, size;
};

enum spelt_node {
    SPELT_USUAL,
    SPELT_OTHER,
    SPELT_NUMBER, /* u16 */
};

struct load_edge {
    int64_t reach;
    uint64_t node; /* 0 for none */
};

struct load_node {
    struct load_edge usual, other;
    uint64_t offset; /* its latest */
    struct load_shape shape;
    uint64_t still;  /* the low bits that all its offsets have shared */
    uint32_t doubts; /* of the usual edge, since that was last right */
    uint32_t was_seen;
};
#define NEW_LOAD_NODE ((struct load_node){.shape.count = 1, .still = UINT8_MAX})

/* Begins anew with each journal, at node 0. */
struct load_model {
    struct load_node *nodes;
    uint32_t node; /* of the latest item */
    uint64_t offset;
    struct load_shape shape; /* of the latest run */
};

/* Rounding down to the node's alignment is what foresees the loads of `memchr` and its kin. */
static inline uint64_t load_model_foresee(const struct load_model *model, struct load_edge edge)
{
    const struct load_node *to = &model->nodes[edge.node];
    uint64_t farthest = model->offset + edge.reach;
    return farthest - ((farthest - to->offset) & to->still);
}

/* How far a distance from the node's own offset is shifted. */
static inline unsigned load_node_alignment(const struct load_node *node)
{
    return __builtin_ctzll(node->still + 1);
}

static inline void load_model_move(struct load_model *model, uint32_t node, uint64_t offset)
{
    model->node = node;
    model->offset = model->nodes[node].offset = offset;
}

static inline void load_model_hit(struct load_model *model, uint32_t node, uint64_t offset)
{
    model->nodes[model->node].doubts = 0;
    load_model_move(model, node, offset);
}

static inline void load_model_took_other(struct load_model *model, uint64_t offset)
{
    struct load_node *from = &model->nodes[model->node];
    struct load_edge taken = from->other;
    if (++from->doubts >= MOST_DOUBTS) {
        from->other = from->usual;
        from->usual = taken;
        from->doubts = 1;
    }
    load_model_move(model, taken.node, offset);
}

/* An edge whose offsets cannot be foreseen ends up as the other one, and leaves the usual alone. */
static inline void load_model_learn(struct load_model *model, uint32_t node, uint64_t offset)
{
    struct load_node *from = &model->nodes[model->node], *to = &model->nodes[node];
    struct load_edge edge = {offset - model->offset, node};
    uint64_t changed = offset ^ to->offset;
    if (__builtin_expect(changed & to->still, 0) && to->was_seen)
        to->still &= (changed & -changed) - 1;
    to->was_seen = true;
    load_model_move(model, node, offset);
    if (!from->usual.node ||
        (from->usual.node == node && (uint64_t)edge.reach - from->usual.reach <= to->still)) {
        from->usual = edge;
        return;
    }
    if (from->usual.node == node && from->doubts++ && from->other.node &&
        from->other.node != node) {
        from->usual = from->other;
        from->doubts = 1;
    }
    from->other = edge;
}

static inline uint64_t trace_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value >> 63);
}

static inline int64_t trace_unzigzag(uint64_t value)
{
    return value >> 1 ^ -(value & 1);
}

/* The rounds that the journal's loop has begun. */
static inline uint32_t trace_journal_rounds(const struct trace_journal *journal)
{
    uint64_t way = journal->loop_mark - journal->loop_origin, step = journal->loop_step;
    uint64_t rounds = !step ? 0 : (int64_t)step < 0 ? -way / -step : way / step;
    return rounds <= TRACE_MOST_ROUNDS ? rounds : 0;
}

/* The most bytes that packing so many words can touch. */
#define TRACE_PACKED_ROOM(words) (16 * (words) + TRACE_READ_WINDOW)

struct packing {
    size_t size;
    uint64_t singles, loads_in_runs;
};

/* common/writer/packer.c. No run among the words may be in a loop. */
struct packing trace_pack_loads(struct load_model *kept_model, const uint64_t *words, size_t count,
                                uint8_t *tokens);
