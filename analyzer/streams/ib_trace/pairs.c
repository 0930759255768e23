/* The "[event] key=value" form. */
#include "analyzer/streams/ib_trace/event.h"

static const struct slice field_names[IB_FIELD_COUNT] = {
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

enum ib_field ib_field_named(struct slice name)
{
    enum ib_field field = 0;
    while (field < IB_FIELD_COUNT && !slice_equal(name, field_names[field]))
        field++;
    return field;
}

const char *ib_event_tag_end(struct slice text)
{
    if (!slice_starts_with(text, "["))
        return NULL;
    const char *at = text.text + 1, *end = slice_end(text);
    while (at < end && (is(*at, WORD) || (uint8_t)*at >= 0x80))
        at++;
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

static const char *plain_value_end(const char *at, const char *end)
{
    while (at < end && !is(*at, ENDS_VALUE))
        at++;
    return at;
}

/* The field whose name is the last word of `text`. */
static enum ib_field field_before(struct slice text)
{
    /* Unrolled, the lengths are constants and the comparisons need no calls. */
#pragma GCC unroll 16
    for (enum ib_field field = 0; field < IB_FIELD_COUNT; field++) {
        size_t length = field_names[field].length;
        if (text.length >= length &&
            memcmp(slice_end(text) - length, field_names[field].text, length) == 0 &&
            (text.length == length || !is(slice_end(text)[-1 - (ptrdiff_t)length], WORD)))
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

enum ib_problem ib_event_from_pairs(struct slice message, struct ib_event *event)
{
    const char *at = ib_event_tag_end(message), *end = slice_end(message);
    if (!at)
        return IB_NOT_AN_EVENT;
    event->name = slice_between(message.text + 1, at - 1);
    event->structured = false;
    for (enum ib_field field = 0; field < IB_FIELD_COUNT; field++)
        event->fields[field].length = 0;

    struct closers closers = {0};
    for (const char *equals; (equals = memchr(at, '=', end - at));) {
        enum ib_field field = field_before(slice_between(at, equals));
        const char *value = equals + 1;
        at = enclosed_value_end(value, end, &closers);
        if (!at)
            at = plain_value_end(value, end);
        if (field != IB_FIELD_COUNT && at > value)
            event->fields[field] = unquoted(value, at);
    }
    return IB_FINE;
}
