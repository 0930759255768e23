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

static inline bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static inline const char *tag_end(struct slice text)
{
    if (!slice_starts_with(text, "["))
        return NULL;
    const char *end = slice_end(text), *at = lanes_past_word(text.text + 1, end, 0x80, 0xff);
    return at > text.text + 1 && at < end && *at == ']' ? at + 1 : NULL;
}

const char *ib_event_tag_end(struct slice text)
{
    return tag_end(text);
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
    for (; at < end; at += sizeof(lanes)) {
        lanes bytes = lanes_at(at);
        unsigned ends =
            lanes_mask(((bytes & (uint8_t) ~' ') == 0) | ((lanes)(bytes - '\t') <= '\r' - '\t') |
                       (bytes == ',') | (bytes == '}'));
        if (ends)
            return MIN(at + __builtin_ctz(ends), end);
    }
    return end;
}

/* Whether the text's last word is the field's name, whose length is constant when inlined. */
static inline __attribute__((always_inline)) bool ends_in(struct slice text, enum ib_field field)
{
    size_t length = field_names[field].length;
    return text.length >= length &&
           memcmp(slice_end(text) - length, field_names[field].text, length) == 0 &&
           (text.length == length || !is_in_word(slice_end(text)[-1 - (ptrdiff_t)length]));
}

#define TRY(field)                                                                                 \
    if (ends_in(text, IB_FIELD_##field))                                                           \
    return IB_FIELD_##field

/* Most keys are of no use, and their last two letters say so. */
static inline enum ib_field field_before(struct slice text)
{
    const char *ending = slice_end(text) - 2;
    if (memcmp(ending, "id", 2) == 0) {
        TRY(REQUEST_ID);
        TRY(SPAN_ID);
    } else if (ending[1] == 'y') {
        TRY(KEY);
        TRY(READY);
    } else if (memcmp(ending, "ms", 2) == 0) {
        TRY(AGE_MS);
        TRY(TRANSPORT_MS);
        TRY(PUBLISH_MS);
        TRY(DECODE_MS);
    } else if (ending[1] == 's') {
        TRY(TS_NS);
        TRY(SUCCESS);
        TRY(PUBLISH_END_NS);
        TRY(STATUS);
    } else if (memcmp(ending, "me", 2) == 0) {
        TRY(SPAN_NAME);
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
    const char *end;
    struct closers closers;
};

/* Whether a sign lies in a plain value that was passed over, as in url=?request_id=z. */
static bool is_in_value(struct pair_reader *reader, const char *equals)
{
    for (const char *at = reader->taken; (at = lanes_find(at, equals, '=')) < equals;) {
        at = reader->taken = plain_value_end(at, reader->end);
        if (at > equals)
            return true;
    }
    return false;
}

static __attribute__((noinline)) void take_any_pair(struct pair_reader *reader, const char *equals,
                                                    enum ib_field field)
{
    const char *value = equals + 1;
    if (is_in_value(reader, equals))
        return;
    reader->taken = enclosed_value_end(value, reader->end, &reader->closers)
                        ?: plain_value_end(value, reader->end);
    if (field != IB_FIELD_COUNT && reader->taken > value) {
        reader->event->fields[field] = unquoted(value, reader->taken);
        reader->event->has |= 1U << field;
    }
}

/* Nearly all are " key=value", with only letters, digits and the like in the value. */
static inline void take_pair(struct pair_reader *reader, const char *equals)
{
    const char *value = equals + 1;
    if (equals < reader->taken)
        return;
    enum ib_field field = field_before(slice_between(reader->taken, equals));
    if (field == IB_FIELD_COUNT && *value != '"' && *value != '[')
        return;
    lane_hits first = (lane_hits)lanes_at(value),
              second = (lane_hits)lanes_at(value + sizeof first);
    unsigned stops = lanes_mask((first <= ',') | (first == '}')) |
                     lanes_mask((second <= ',') | (second == '}')) << sizeof first;
    const char *end = value + __builtin_ctz(stops | 1U << 31);
    if (field == IB_FIELD_COUNT || *value == '[' || end == value ||
        (end < reader->end ? *end != ' ' : end > reader->end) ||
        equals[-1 - (ptrdiff_t)field_names[field].length] != ' ') {
        take_any_pair(reader, equals, field);
        return;
    }
    reader->event->fields[field] = slice_between(value, end);
    reader->event->has |= 1U << field;
}

/* A bit for each sign that a quote or a bracket follows, or whose key may end as a field's does. */
static inline unsigned find_signs(const char *at)
{
    lanes last = lanes_at(at - 1), next = lanes_at(at + 1);
    return lanes_mask((lanes_at(at) == '=') & ((last == 'd') | (last == 'y') | (last == 's') |
                                               ((last == 'e') & (lanes_at(at - 2) == 'm')) |
                                               (next == '"') | (next == '[')));
}

enum ib_problem ib_event_from_pairs(struct slice message, struct ib_event *event)
{
    const char *at = tag_end(message), *end = slice_end(message);
    if (!at)
        return IB_NOT_AN_EVENT;
    event->name = slice_between(message.text + 1, at - 1);
    event->structured = false;
    event->has = 0;
    event->time = (struct ib_stamp){0};

    struct pair_reader reader = {.event = event, .taken = at, .end = end};
    /* The tag holds no sign, and to start before it spares the search a wait for its end. */
    const ptrdiff_t block = 64;
    for (at = message.text + strlen("[x"); at < end; at += block) {
        uint64_t signs = 0;
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < block; i += sizeof(lanes))
            signs |= (uint64_t)find_signs(at + i) << i;
        if (end - at < block)
            signs &= (UINT64_C(1) << (end - at)) - 1;
        for (; signs; signs &= signs - 1)
            take_pair(&reader, at + __builtin_ctzll(signs));
    }
    return IB_FINE;
}
