#include "analyzer/formats/parquet/thrift.h"

static const unsigned DEEPEST = 64;

static const uint8_t *advance(struct varint_reader *from, uint64_t count)
{
    const uint8_t *start = from->at;
    from->failed |= count > (size_t)(from->end - from->at);
    from->at += from->failed ? 0 : count;
    return start;
}

static uint8_t take_byte(struct varint_reader *from)
{
    const uint8_t *byte = advance(from, 1);
    return from->failed ? 0 : *byte;
}

/* Each item takes a byte at least. */
static uint64_t checked_count(struct varint_reader *from, uint64_t count)
{
    from->failed |= count > (size_t)(from->end - from->at);
    return from->failed ? 0 : count;
}

static uint64_t take_list_head(struct varint_reader *from, enum thrift_type *of)
{
    uint8_t head = take_byte(from);
    *of = head & 15;
    return checked_count(from, head >> 4 == 15 ? varint_take(from) : (uint64_t)head >> 4);
}

static void skip_value(struct varint_reader *from, enum thrift_type type, unsigned depth);

/* A field holds a boolean in its type; an item needs a byte. */
static void skip_items(struct varint_reader *from, uint64_t count, enum thrift_type even,
                       enum thrift_type odd, unsigned depth)
{
    for (uint64_t i = 0; i < count && !from->failed; i++)
        skip_value(from, MAX(i % 2 ? odd : even, THRIFT_BYTE), depth + 1);
}

static void skip_value(struct varint_reader *from, enum thrift_type type, unsigned depth)
{
    from->failed |= depth > DEEPEST;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        return;
    case THRIFT_BYTE:
    case THRIFT_DOUBLE:
    case THRIFT_UUID:
        advance(from, type == THRIFT_BYTE ? 1 : type == THRIFT_DOUBLE ? 8 : 16);
        return;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        varint_take(from);
        return;
    case THRIFT_BINARY:
        advance(from, varint_take(from));
        return;
    case THRIFT_LIST:
    case THRIFT_SET: {
        uint64_t count = take_list_head(from, &type);
        skip_items(from, count, type, type, depth);
        return;
    }
    case THRIFT_MAP: {
        uint64_t count = checked_count(from, varint_take(from));
        uint8_t types = count ? take_byte(from) : 0;
        skip_items(from, 2 * count, types >> 4, types & 15, depth);
        return;
    }
    case THRIFT_STRUCT:
        for (struct thrift_field field = {0}; thrift_next(from, &field);)
            skip_value(from, field.type, depth + 1);
        return;
    default:
        from->failed = true;
    }
}

void thrift_skip(struct varint_reader *from, enum thrift_type type)
{
    skip_value(from, type, 0);
}

uint64_t thrift_integer(struct varint_reader *from, enum thrift_type type)
{
    if (type >= THRIFT_I16 && type <= THRIFT_I64)
        return thrift_zigzag(from);
    thrift_skip(from, type);
    return 0;
}

struct slice thrift_binary(struct varint_reader *from, enum thrift_type type)
{
    if (type != THRIFT_BINARY) {
        thrift_skip(from, type);
        return (struct slice){"", 0};
    }
    const uint8_t *start = advance(from, varint_take(from));
    return (struct slice){(const char *)start, from->at - start};
}

uint64_t thrift_list(struct varint_reader *from, enum thrift_type type, enum thrift_type of)
{
    if (type != THRIFT_LIST) {
        thrift_skip(from, type);
        return 0;
    }
    uint64_t count = take_list_head(from, &type);
    if (type == of)
        return count;
    skip_items(from, count, type, type, 0);
    return 0;
}

void thrift_integers(struct varint_reader *from, uint64_t *values, size_t count)
{
    for (struct thrift_field field = {0}; thrift_next(from, &field);) {
        uint64_t value = thrift_integer(from, field.type);
        if (field.id < count)
            values[field.id] = value;
    }
}
