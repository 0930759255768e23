/* The "[event] key=value" form. */
#include "analyzer/streams/ib_trace/event.h"

#include "analyzer/input/lanes.h"

static const struct slice field_names[IB_PAIR_FIELD_COUNT] = {
    [IB_FIELD_REQUEST_ID] = SLICE_INITIALIZER("request_id"),
    [IB_FIELD_KEY] = SLICE_INITIALIZER("key"),
    [IB_FIELD_TS_NS] = SLICE_INITIALIZER("_ts_ns"),
    [IB_FIELD_READY] = SLICE_INITIALIZER("ready"),
    [IB_FIELD_AGE_MS] = SLICE_INITIALIZER("age_ms"),
    [IB_FIELD_TRANSPORT_MS] = SLICE_INITIALIZER("transport_ms"),
    [IB_FIELD_PUBLISH_MS] = SLICE_INITIALIZER("publish_ms"),
    [IB_FIELD_DECODE_MS] = SLICE_INITIALIZER("decode_ms"),
    [IB_FIELD_SUCCESS] = SLICE_INITIALIZER("success"),
    [IB_FIELD_PUBLISH_END_NS] = SLICE_INITIALIZER("publish_end_ns"),
    [IB_FIELD_SPAN_ID] = SLICE_INITIALIZER("span_id"),
    [IB_FIELD_SPAN_NAME] = SLICE_INITIALIZER("span_name"),
    [IB_FIELD_STATUS] = SLICE_INITIALIZER("status"),
};

enum {
    WORD = 1,
    ENDS_VALUE = 2,
};

static const uint8_t classes[256] = {
    ['0' ... '9'] = WORD, ['A' ... 'Z'] = WORD,         ['a' ... 'z'] = WORD,
    ['_'] = WORD,         ['\t' ... '\r'] = ENDS_VALUE, [' '] = ENDS_VALUE,
    [','] = ENDS_VALUE,   ['}'] = ENDS_VALUE,           ['\0'] = ENDS_VALUE,
};

static bool is(char character, int class)
{
    return classes[(uint8_t)character] & class;
}

const char *ib_event_tag_end(struct slice text)
{
    if (!slice_starts_with(text, "["))
        return NULL;
    const char *end = slice_end(text), *at = lanes_past_word(text.text + 1, end, true);
    return at > text.text + 1 && at < end && *at == ']' ? at + 1 : NULL;
}

/* Remembers a closing mark's absence, so that a line of opening marks takes linear time. */
struct closers {
    bool no_quote, no_bracket;
};

/* The end of a value in quotes or brackets, or NULL for another. */
static const char *enclosed_value_end(const char *start, const char *end, struct closers *closers)
{
    if (start == end || (*start != '"' && *start != '['))
        return NULL;
    bool *absent = *start == '"' ? &closers->no_quote : &closers->no_bracket;
    const char *closer =
        *absent ? NULL : memchr(start + 1, *start == '"' ? '"' : ']', end - start - 1);
    *absent = !closer;
    return closer ? closer + 1 : NULL;
}

static inline const char *plain_value_end(const char *at, const char *end)
{
    for (; at < end; at++) {
        lanes bytes = lanes_at(at);
        unsigned place = lanes_first((bytes <= ' ') | (bytes == ',') | (bytes == '}'));
        at += MIN(place, sizeof bytes - 1);
        if (place < sizeof bytes && is(*at, ENDS_VALUE))
            break;
    }
    return MIN(at, end);
}

/* The field whose name is the last word of `text`. */
static inline enum ib_field field_before(struct slice text)
{
    /* Most keys are of no use, and their last two letters say so. */
#define ENDING(a, b) (1U << ((a)*3 + (b)) % 32)
    const uint32_t endings = ENDING('i', 'd') | ENDING('e', 'y') | ENDING('n', 's') |
                             ENDING('d', 'y') | ENDING('m', 's') | ENDING('s', 's') |
                             ENDING('m', 'e') | ENDING('u', 's');
    const uint8_t *end = (const uint8_t *)slice_end(text);
    if (!(endings & ENDING(end[-2], end[-1])))
        return IB_FIELD_COUNT;
        /* Unrolled, the lengths are constants and the comparisons need no calls. */
#pragma GCC unroll 16
    for (enum ib_field field = 0; field < IB_PAIR_FIELD_COUNT; field++) {
        size_t length = field_names[field].length;
        if (text.length >= length && memcmp(end - length, field_names[field].text, length) == 0 &&
            (text.length == length || !is((char)end[-1 - (ptrdiff_t)length], WORD)))
            return field;
    }
    return IB_FIELD_COUNT;
}

static struct slice unquoted(const char *start, const char *end)
{
    while (start < end && *start == '"')
        start++;
    while (start < end && end[-1] == '"')
        end--;
    return slice_between(start, end);
}

struct pair_reader {
    struct ib_event *event;
    const char *taken; /* no key starts before it */
    const char *value; /* the last plain one, if its end has not been looked for */
    const char *end;
    struct closers closers;
};

static inline void take_pair(struct pair_reader *reader, const char *equals)
{
    const char *value = equals + 1;
    if (equals < reader->taken)
        return;
    enum ib_field field = field_before(slice_between(reader->taken, equals));
    if (field == IB_FIELD_COUNT && *value != '"' && *value != '[') {
        reader->value = value;
        return;
    }
    /* What looks like a key can lie in the last value, as in url=?request_id=z. */
    bool is_apart =
        field != IB_FIELD_COUNT && equals[-1 - (ptrdiff_t)field_names[field].length] == ' ';
    if (!is_apart && reader->value && plain_value_end(reader->value, equals) == equals) {
        reader->value = value;
        return;
    }
    reader->value = NULL;
    reader->taken = enclosed_value_end(value, reader->end, &reader->closers)
                        ?: plain_value_end(value, reader->end);
    if (field != IB_FIELD_COUNT && reader->taken > value) {
        reader->event->fields[field] = unquoted(value, reader->taken);
        reader->event->has |= 1U << field;
    }
}

enum ib_problem ib_event_from_pairs(struct slice message, struct ib_event *event)
{
    const char *at = ib_event_tag_end(message), *end = slice_end(message);
    if (!at)
        return IB_NOT_AN_EVENT;
    event->name = slice_between(message.text + 1, at - 1);
    event->structured = false;
    event->has = 0;
    event->time = (struct ib_stamp){0};

    struct pair_reader reader = {.event = event, .taken = at, .end = end};
    for (const ptrdiff_t block = 64; at < end; at += block) {
        uint64_t signs = 0;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < block; i += sizeof(lanes))
            signs |= (uint64_t)lanes_mask(lanes_at(at + i) == '=') << i;
        if (end - at < block)
            signs &= (UINT64_C(1) << (end - at)) - 1;
        for (; signs; signs &= signs - 1)
            take_pair(&reader, at + __builtin_ctzll(signs));
    }
    return IB_FINE;
}
