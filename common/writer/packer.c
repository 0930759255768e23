/* Turns a journal's words into tokens. This runs for every load that is in no run. */
#include "common/trace/load_codec.h"

enum {
    LONGEST_PERIOD = 48 /* in bytes; a loop within a loop errs in the same ways in each round */
};

static inline uint8_t *put_hits(uint8_t *at, size_t hits)
{
    if (__builtin_expect(hits <= TOKEN_MANY_HITS - TOKEN_HITS, 1)) {
        *at = TOKEN_HITS + hits - 1;
        return at + (hits != 0);
    }
    *at++ = TOKEN_MANY_HITS;
    *at++ = hits;
    *at++ = hits >> 8;
    return at;
}

static bool are_alike(struct load_shape a, struct load_shape b)
{
    return a.count == b.count && a.stride == b.stride;
}

static uint8_t *put_shape(uint8_t *at, const struct load_model *model, struct load_shape old,
                          struct load_shape shape)
{
    if (are_alike(shape, model->shape)) {
        *at++ = TOKEN_SAME_SHAPE;
        return at;
    }
    uint8_t *token = at;
    at += 2;
    token[0] = TOKEN_SHAPE;
    token[1] = trace_put_wide(&at, shape.count, shape.count != old.count);
    token[1] |= trace_put_wide(&at, trace_zigzag(shape.stride), shape.stride != old.stride) << 4;
    return at;
}

static uint8_t *put_spelt(uint8_t *at, const struct load_model *model, uint32_t node,
                          uint64_t offset)
{
    const struct load_node *from = &model->nodes[model->node], *to = &model->nodes[node];
    enum spelt_node spelt = node == from->other.node   ? SPELT_OTHER
                            : node == from->usual.node ? SPELT_USUAL
                                                       : SPELT_NUMBER;
    uint8_t *token = at++;
    if (spelt == SPELT_NUMBER) {
        *at++ = node;
        *at++ = node >> 8;
    }
    int64_t own = offset - to->offset;
    uint64_t from_last = trace_zigzag(offset - model->offset),
             from_own =
                 trace_zigzag(own >> load_node_alignment(to)) | -(uint64_t) !!(own & to->still);
    uint64_t distance = MIN(from_last, from_own);
    *token = TOKEN_SPELT + 16 * spelt + SPELT_FROM_OWN * (distance != from_last) +
             trace_put_wide(&at, distance, distance != 0);
    return at;
}

static inline uint8_t *put_miss(uint8_t *at, struct load_model *model, size_t hits, uint32_t node,
                                uint64_t offset)
{
    struct load_edge other = model->nodes[model->node].other;
    uint64_t ahead = offset - model->offset - 1;
    if (node == other.node && offset == load_model_foresee(model, other)) {
        size_t along = hits <= MOST_HITS_BEFORE_OTHER ? hits : 0;
        at = put_hits(at, hits - along);
        *at++ = TOKEN_OTHER + along;
        load_model_took_other(model, offset);
        return at;
    }
    if (node == other.node && ahead < NEAR_DISTANCES) {
        size_t along = hits <= MOST_HITS_BEFORE_NEAR ? hits : 0;
        at = put_hits(at, hits - along);
        *at++ = TOKEN_NEAR + NEAR_DISTANCES * along + ahead;
    } else {
        at = put_spelt(put_hits(at, hits), model, node, offset);
    }
    load_model_learn(model, node, offset);
    return at;
}

/* Looks for a period in the middle of the tokens, and leaves out its repeats. */
static size_t fold_repeats(uint8_t *tokens, size_t size)
{
    size_t middle = size / 2;
    uint32_t sample = *(const trace_unaligned_u64 *)(tokens + middle);
    for (size_t period = 1; period <= MIN(middle, LONGEST_PERIOD); period++) {
        if (sample != (uint32_t) * (const trace_unaligned_u64 *)(tokens + middle - period))
            continue;
        size_t first = middle, end = middle;
        while (end < size && tokens[end] == tokens[end - period])
            end++;
        while (first > period && tokens[first - 1] == tokens[first - 1 - period])
            first--;
        if (end - first < MAX(size / 4, 2 * sizeof(struct load_repeat)))
            continue;
        struct load_repeat repeat = {TOKEN_REPEAT, period, first, end - first};
        memmove(tokens + sizeof repeat, tokens, first);
        memmove(tokens + sizeof repeat + first, tokens + end, size - end);
        memcpy(tokens, &repeat, sizeof repeat);
        return sizeof repeat + size - repeat.size;
    }
    return size;
}

struct packing trace_pack_loads(struct load_model *kept_model, const uint64_t *words, size_t count,
                                uint8_t *tokens)
{
    struct load_model model = *kept_model;
    struct packing packing = {.singles = count};
    uint8_t *at = tokens;
    size_t hits = 0;
    for (const uint64_t *word = words; word < words + count;) {
        uint32_t node = *word >> TRACE_OFFSET_BITS;
        uint64_t offset = *word++ & TRACE_OFFSET_MASK;
        if (__builtin_expect(node & 1, 0)) {
            struct load_shape shape = *(const struct load_shape *)word++;
            struct load_node *own = &model.nodes[node];
            packing.singles -= 2;
            packing.loads_in_runs += shape.count;
            if (!shape.count)
                continue;
            if (shape.count == 1) {
                node--;
            } else if (!are_alike(shape, own->shape)) {
                at = put_shape(put_hits(at, hits), &model, own->shape, shape);
                hits = 0;
                own->shape = shape;
            }
            model.shape = shape.count == 1 ? model.shape : shape;
        }
        struct load_edge usual = model.nodes[model.node].usual;
        if (node == usual.node && offset == load_model_foresee(&model, usual)) {
            load_model_hit(&model, node, offset);
            hits++;
            continue;
        }
        at = put_miss(at, &model, hits, node, offset);
        hits = 0;
    }
    *kept_model = model;
    packing.size = fold_repeats(tokens, put_hits(at, hits) - tokens);
    return packing;
}
