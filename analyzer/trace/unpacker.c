#include "analyzer/trace/unpacker.h"

enum {
    LONG_RUN = 16 /* the single loads of a source that has such may well lead up to the next */
};

struct unpacker *unpacker_new(void)
{
    struct unpacker *unpacker = g_new0(struct unpacker, 1);
    unpacker->words = array_of(uint64_t);
    unpacker->sources = array_of(struct trace_load_source);
    unpacker->nodes = array_of(struct load_node);
    return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
    free_all(unpacker->words, unpacker->sources, unpacker->nodes, unpacker);
}

static void end_journal(struct unpacker *unpacker)
{
    g_array_set_size(unpacker->words, 0);
    g_array_set_size(unpacker->nodes, 0);
}

static void clear_loads(struct unpacker *unpacker)
{
    unpacker->count = unpacker->taken = unpacker->next = 0;
    unpacker->first_count = unpacker->firsts_taken = 0;
}

void unpacker_reset(struct unpacker *unpacker)
{
    end_journal(unpacker);
    clear_loads(unpacker);
}

static void add_source(struct unpacker *unpacker, struct trace_load_source source)
{
    g_array_append_val(unpacker->sources, source);
    array_add(unpacker->nodes, NEW_LOAD_NODE);
    array_add(unpacker->nodes, NEW_LOAD_NODE);
    unpacker->model.nodes = (void *)unpacker->nodes->data;
}

bool unpacker_take_journal(struct unpacker *unpacker, const struct sized_record *record)
{
    size_t words = (record->size - sizeof unpacker->journal) / sizeof(uint64_t);
    if (record->size < sizeof unpacker->journal || words > TRACE_MOST_WORDS)
        return false;
    memcpy(&unpacker->journal, record->bytes, sizeof unpacker->journal);
    g_array_append_vals(unpacker->words, record->bytes + record->size - words * sizeof(uint64_t),
                        words);
    unpacker->model = (struct load_model){0};
    unpacker->packed_count = 0;
    g_array_set_size(unpacker->sources, 0);
    add_source(unpacker, (struct trace_load_source){0});
    return true;
}

bool unpacker_take_source(struct unpacker *unpacker, const struct sized_record *record)
{
    struct trace_load_source source;
    if (record->size < sizeof source || !unpacker->nodes->len ||
        unpacker->sources->len > TRACE_MOST_SOURCES)
        return false;
    memcpy(&source, record->bytes, sizeof source);
    add_source(unpacker, source);
    return source.width;
}

static inline bool is_node(const struct unpacker *unpacker, uint32_t node)
{
    return node >= load_node_of(1, false) && node < unpacker->nodes->len;
}

/* A loop's first rounds come apart from its others, and a long loop in pieces. */
static bool join_run(struct unpacked_load *earlier, uint64_t offset, struct load_shape shape)
{
    if ((earlier->shape.count > 1 && earlier->shape.stride != shape.stride) ||
        earlier->offset + (int64_t)shape.stride * earlier->shape.count != offset ||
        (uint64_t)earlier->shape.count + shape.count > UINT32_MAX)
        return false;
    earlier->shape = (struct load_shape){earlier->shape.count + shape.count, shape.stride};
    return true;
}

/* One record's loads, under way. */
struct reading {
    struct unpacker *unpacker;
    struct load_model model;
    const uint8_t *at;
    const uint8_t *shape_token; /* that waits for the next run; or NULL */
    size_t count, joined;
};

static inline bool add_load(struct reading *reading, uint32_t node, uint64_t offset,
                            struct load_shape shape)
{
    struct unpacker *unpacker = reading->unpacker;
    size_t source = node / 2, latest = unpacker->latest[source], count = reading->count;
    if (count + reading->joined == TRACE_MOST_WORDS || offset > TRACE_OFFSET_MASK)
        return false;
    struct unpacked_load *earlier = &unpacker->loads[latest];
    if (latest >= count || earlier->source != source) {
        unpacker->firsts[unpacker->first_count++] = count;
    } else if (node & 1 && join_run(earlier, offset, shape)) {
        reading->joined++;
        return true;
    } else {
        earlier->next = count;
    }
    unpacker->latest[source] = count;
    unpacker->loads[reading->count++] = (struct unpacked_load){offset, shape, source, 0};
    return true;
}

static inline bool add_run(struct reading *reading, uint32_t node, uint64_t offset,
                           struct load_shape shape)
{
    return shape.count && offset + (int64_t)shape.stride * (shape.count - 1) <= TRACE_OFFSET_MASK &&
           add_load(reading, node, offset, shape);
}

/* Returns the token's end. */
static inline const uint8_t *read_shape(const uint8_t *token, struct load_shape *shape)
{
    const uint8_t *at = token + 2;
    shape->count = trace_take(&at, token[1] & 7, shape->count);
    shape->stride = trace_unzigzag(trace_take(&at, token[1] >> 4 & 7, trace_zigzag(shape->stride)));
    return at;
}

/* The model has moved on to it. */
static inline bool add_item(struct reading *reading)
{
    struct load_model *model = &reading->model;
    if (!(model->node & 1)) {
        struct load_shape runs = model->nodes[model->node + 1].shape;
        return runs.count < LONG_RUN
                   ? add_load(reading, model->node, model->offset, (struct load_shape){1, 0})
                   : add_load(reading, model->node + 1, model->offset,
                              (struct load_shape){1, runs.stride});
    }
    struct load_shape *shape = &model->nodes[model->node].shape;
    if (reading->shape_token && *reading->shape_token == TOKEN_SHAPE)
        read_shape(reading->shape_token, shape);
    else if (reading->shape_token)
        *shape = model->shape;
    reading->shape_token = NULL;
    model->shape = *shape;
    return add_run(reading, model->node, model->offset, *shape);
}

static inline bool take_hits(struct reading *reading, size_t hits)
{
    struct load_model *model = &reading->model;
    for (; hits; hits--) {
        struct load_edge usual = model->nodes[model->node].usual;
        if (!usual.node)
            return false;
        load_model_hit(model, usual.node, load_model_foresee(model, usual));
        if (!add_item(reading))
            return false;
    }
    return true;
}

/* A distance of 0 stands for the one that the edge foresees. */
static inline bool take_other(struct reading *reading, uint64_t distance)
{
    struct load_model *model = &reading->model;
    struct load_edge other = model->nodes[model->node].other;
    if (!other.node)
        return false;
    if (distance)
        load_model_learn(model, other.node, model->offset + distance);
    else
        load_model_took_other(model, load_model_foresee(model, other));
    return add_item(reading);
}

static inline bool take_spelt(struct reading *reading, unsigned token)
{
    struct load_model *model = &reading->model;
    const struct load_node *from = &model->nodes[model->node];
    uint32_t node = token / 16 == SPELT_USUAL   ? from->usual.node
                    : token / 16 == SPELT_OTHER ? from->other.node
                                                : trace_take(&reading->at, sizeof(uint16_t), 0);
    uint64_t distance = trace_unzigzag(trace_take(&reading->at, token % SPELT_FROM_OWN, 0));
    if (!is_node(reading->unpacker, node))
        return false;
    const struct load_node *to = &model->nodes[node];
    load_model_learn(model, node,
                     token & SPELT_FROM_OWN ? to->offset + (distance << load_node_alignment(to))
                                            : model->offset + distance);
    return add_item(reading);
}

static inline bool take_token(struct reading *reading)
{
    unsigned token = *reading->at++;
    if (token < TOKEN_HITS)
        return take_hits(reading, token / NEAR_DISTANCES) &&
               take_other(reading, token % NEAR_DISTANCES + 1);
    if (token < TOKEN_SPELT)
        return take_hits(reading, token == TOKEN_MANY_HITS
                                      ? trace_take(&reading->at, sizeof(uint16_t), 0)
                                      : token - TOKEN_HITS + 1);
    if (token < TOKEN_SHAPE)
        return take_spelt(reading, token - TOKEN_SPELT);
    if (token >= TOKEN_OTHER)
        return take_hits(reading, token - TOKEN_OTHER) && take_other(reading, 0);
    reading->shape_token = reading->at - 1;
    if (token == TOKEN_SHAPE)
        reading->at = read_shape(reading->shape_token, &(struct load_shape){0});
    return token <= TOKEN_SAME_SHAPE;
}

/* Returns the whole size, or 0 at damage. */
static size_t unfold_repeats(const uint8_t *tokens, size_t size, uint8_t *whole, size_t room)
{
    struct load_repeat repeat;
    if (size < sizeof repeat)
        return 0;
    memcpy(&repeat, tokens, sizeof repeat);
    tokens += sizeof repeat;
    size -= sizeof repeat;
    if (!repeat.period || repeat.period > repeat.place || repeat.place > size ||
        size + repeat.size + TRACE_READ_WINDOW > room)
        return 0;
    memcpy(whole, tokens, repeat.place);
    for (size_t i = repeat.place; i < (size_t)repeat.place + repeat.size; i++)
        whole[i] = whole[i - repeat.period];
    memcpy(whole + repeat.place + repeat.size, tokens + repeat.place, size - repeat.place);
    memset(whole + size + repeat.size, 0, TRACE_READ_WINDOW);
    return size + repeat.size;
}

__attribute__((flatten)) bool unpacker_take_packed(struct unpacker *unpacker, const uint8_t *tokens,
                                                   size_t size)
{
    uint8_t whole[TRACE_PACKED_ROOM(TRACE_MOST_WORDS)];
    clear_loads(unpacker);
    if (!unpacker->nodes->len)
        return false;
    if (size && *tokens == TOKEN_REPEAT) {
        if (!(size = unfold_repeats(tokens, size, whole, sizeof whole)))
            return false;
        tokens = whole;
    }
    struct reading reading = {.unpacker = unpacker, .model = unpacker->model, .at = tokens};
    bool is_sound = true;
    while (is_sound && reading.at < tokens + size)
        is_sound = take_token(&reading);
    unpacker->model = reading.model;
    unpacker->count = reading.count;
    unpacker->packed_count++;
    return is_sound && reading.at == tokens + size;
}

/* A running program may be rewriting the words, so nonsense only ends them. */
void unpacker_finish_journal(struct unpacker *unpacker)
{
    const uint64_t *words = (const void *)unpacker->words->data;
    size_t count =
        unpacker->journal.packed_count == unpacker->packed_count ? unpacker->words->len : 0;
    struct reading reading = {.unpacker = unpacker};
    clear_loads(unpacker);
    for (size_t i = 0; i < count && is_node(unpacker, words[i] >> TRACE_OFFSET_BITS); i++) {
        uint32_t node = words[i] >> TRACE_OFFSET_BITS;
        uint64_t offset = words[i] & TRACE_OFFSET_MASK;
        struct load_shape shape = {.count = 1};
        if (node & 1 && ++i == count)
            break;
        if (node & 1)
            shape = *(const struct load_shape *)&words[i];
        if (shape.count & TRACE_RUN_IN_LOOP)
            shape.count += trace_journal_rounds(&unpacker->journal) - TRACE_RUN_IN_LOOP;
        if (shape.count && !add_run(&reading, node, offset, shape))
            break;
    }
    unpacker->count = reading.count;
    end_journal(unpacker);
}
