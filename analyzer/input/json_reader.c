#include "analyzer/input/json_reader.h"

#include "analyzer/input/lanes.h"

static const size_t PIECE_SIZE = 128 << 10;

static const char *const FAULTS[] = {
    [JSON_BAD_VALUE] = "a value was expected",
    [JSON_BAD_NUMBER] = "a number lacks a digit",
    [JSON_BAD_CHARACTER] = "a string holds a control character",
    [JSON_BAD_ESCAPE] = "a string holds a backslash that starts no escape",
    [JSON_NO_KEY] = "a key in quotes was expected",
    [JSON_NO_COLON] = "a colon was expected after the key",
    [JSON_NO_COMMA] = "a comma or a closing bracket was expected",
    [JSON_TRAILING_TEXT] = "more follows the document's end",
};

/* Makes room for `size` bytes of text, and keeps what is there. */
static void hold(struct json_reader *reader, size_t size)
{
    reader->at = g_string_set_size(reader->buffer, size + JSON_PADDING)->str;
    reader->end = memset(reader->buffer->str + size, 0, JSON_PADDING);
}

struct json_reader json_reader_for(struct input *input)
{
    struct json_reader reader = {.input = input,
                                 .buffer = g_string_new(NULL),
                                 .decoded = g_string_new(NULL),
                                 .has_all = !input};
    hold(&reader, 0);
    return reader;
}

void json_reader_load(struct json_reader *reader, struct slice text)
{
    g_clear_error(&reader->error);
    reader->depth = 0;
    hold(reader, text.length);
    memcpy(reader->buffer->str, text.text, text.length);
}

void json_reader_clear(struct json_reader *reader)
{
    g_string_free(reader->buffer, true);
    g_string_free(reader->decoded, true);
    g_clear_error(&reader->error);
}

uint64_t json_line(const struct json_reader *reader)
{
    uint64_t line = reader->earlier_lines + 1;
    const char *at = reader->buffer->str;
    for (size_t rounds; (rounds = MIN((reader->at - at) / sizeof(lanes), UINT8_MAX));) {
        lanes counts = {0};
        for (; rounds > 0; rounds--, at += sizeof(lanes))
            counts -= (lanes)(lanes_at(at) == '\n');
        for (size_t i = 0; i < sizeof counts; i++)
            line += counts[i];
    }
    for (; at < reader->at; at++)
        line += *at == '\n';
    return line;
}

bool json_read_more(struct json_reader *reader)
{
    size_t kept = reader->end - reader->at;
    if (reader->has_all || reader->error || kept > JSON_RECORD_LIMIT)
        return false;
    reader->earlier_lines = json_line(reader) - 1;
    reader->earlier_bytes += reader->at - reader->buffer->str;
    memmove(reader->buffer->str, reader->at, kept);
    /* An unfinished value is scanned again, so the text must grow by a share of its size. */
    size_t wanted = MAX(PIECE_SIZE, MIN(kept, JSON_RECORD_LIMIT - kept));
    hold(reader, kept + wanted);
    gssize size = input_read(reader->input, reader->buffer->str + kept, wanted, &reader->error);
    reader->is_input_error = size < 0;
    reader->has_all = size < (gssize)wanted;
    hold(reader, kept + MAX(size, 0));
    return size >= 0;
}

static bool refuse(struct json_reader *reader, const char *at, enum json_fault fault)
{
    GError **error = &reader->error;
    if (*error)
        return false;
    bool is_blank = reader->depth == 0 && reader->at == reader->end;
    reader->at = at;
    if (fault == JSON_TOO_DEEP)
        return fail(error, "JSON is nested deeper than the limit of %d", JSON_DEPTH_LIMIT);
    if (fault == JSON_TOO_LONG)
        return fail(error,
                    "a JSON string, number or run of blanks is longer than the limit of %d MiB",
                    JSON_TOKEN_LIMIT >> 20);
    if (at == reader->end)
        return fail(error, is_blank ? "there is no JSON in it" : "the JSON is cut short");
    return fail(error, "not valid JSON: %s", FAULTS[fault]);
}

static __attribute__((noinline)) char peek_further(struct json_reader *reader)
{
    for (size_t blanks = 0; !reader->error;) {
        const char *next = json_past_blanks(reader->at);
        blanks += next - reader->at;
        reader->at = next;
        if (blanks > JSON_TOKEN_LIMIT)
            refuse(reader, next, JSON_TOO_LONG);
        else if (next < reader->end || !json_read_more(reader))
            return *reader->at;
    }
    return 0;
}

char json_peek(struct json_reader *reader)
{
    return *reader->at > ' ' && !reader->error ? *reader->at : peek_further(reader);
}

static struct slice decode(struct json_reader *reader, struct slice content)
{
    struct slice text = json_unescape(content, reader->decoded->str + reader->decoded->len);
    reader->decoded->len += text.length;
    return text;
}

/* Once there is room for a whole record, no text of it moves. */
static void make_room(struct json_reader *reader)
{
    g_string_truncate(g_string_set_size(reader->decoded, reader->record.length + JSON_PADDING), 0);
}

bool json_try_pick(struct json_reader *reader, const struct json_field *fields,
                   struct slice *values, size_t count)
{
    struct json_scan *scan = &reader->scan;
    const char *after;
    json_peek(reader);
    do {
        for (size_t i = 0; i < count; i++)
            values[i] = (struct slice){"", 0};
        *scan = (struct json_scan){.values = values};
        after = json_scan_value(scan, reader->at, fields, reader->depth);
    } while ((after ? after : scan->fault_at) == reader->end && json_read_more(reader));

    if (reader->error)
        return false;
    if ((after ? after : scan->fault_at) - reader->at > JSON_RECORD_LIMIT)
        return fail(&reader->error, "an event is larger than the limit of %d MiB",
                    JSON_RECORD_LIMIT >> 20);
    if (!after)
        return scan->fault >= JSON_TOO_DEEP && refuse(reader, scan->fault_at, scan->fault);
    reader->record = slice_between(reader->at, after);
    reader->at = after;
    if (scan->escaped)
        make_room(reader);
    for (size_t i = 0; scan->escaped && i < count; i++)
        if (scan->escaped >> i & 1 && values[i].length > 0 && values[i].text[-1] == '"')
            values[i] = decode(reader, values[i]);
    return true;
}

bool json_pick(struct json_reader *reader, const struct json_field *fields, struct slice *values,
               size_t count)
{
    return json_try_pick(reader, fields, values, count) ||
           refuse(reader, reader->scan.fault_at, reader->scan.fault);
}

bool json_take(struct json_reader *reader, struct slice *text)
{
    char first = json_peek(reader);
    *text = (struct slice){"", 0};
    if (first == '{' || first == '[')
        return json_skip(reader);
    const char *after = first ? json_scan_value(&reader->scan, reader->at, NULL, 0) : NULL;
    if (after && after < reader->end) {
        reader->record = slice_between(reader->at, after);
        reader->at = after;
    } else if (!json_pick(reader, NULL, NULL, 0)) {
        return false;
    }
    if (first == '"')
        *text = (struct slice){reader->record.text + 1, reader->record.length - 2};
    else if (first != 'n')
        *text = reader->record;
    if (first == '"' && memchr(text->text, '\\', text->length)) {
        make_room(reader);
        *text = decode(reader, *text);
    }
    return true;
}

bool json_enter(struct json_reader *reader, char bracket)
{
    if (json_peek(reader) != bracket) {
        json_skip(reader);
        return false;
    }
    if (reader->depth == JSON_DEPTH_LIMIT)
        return refuse(reader, reader->at, JSON_TOO_DEEP);
    reader->at++;
    reader->depth++;
    return reader->is_fresh = true;
}

static bool has_next(struct json_reader *reader, char closer)
{
    char next = json_peek(reader);
    bool is_first = reader->is_fresh;
    reader->is_fresh = false;
    if (next == closer) {
        reader->at++;
        reader->depth--;
        return false;
    }
    if (!is_first && next != ',')
        return refuse(reader, reader->at, JSON_NO_COMMA);
    reader->at += !is_first;
    return !reader->error;
}

bool json_next_item(struct json_reader *reader)
{
    return has_next(reader, ']');
}

bool json_next_key(struct json_reader *reader, struct slice *key)
{
    if (!has_next(reader, '}'))
        return false;
    if (json_peek(reader) != '"')
        return refuse(reader, reader->at, JSON_NO_KEY);
    if (!json_take(reader, key))
        return false;
    /* Looking for the colon may move the buffer. */
    if (*reader->at != ':' && key->text != reader->decoded->str) {
        make_room(reader);
        key->text = memcpy(reader->decoded->str, key->text, key->length);
    }
    if (json_peek(reader) != ':')
        return refuse(reader, reader->at, JSON_NO_COLON);
    reader->at++;
    return true;
}

bool json_skip(struct json_reader *reader)
{
    char first = json_peek(reader);
    if (first != '{' && first != '[')
        return json_pick(reader, NULL, NULL, 0);
    /* Most containers lie within the buffer. */
    const char *after = json_scan_value(&reader->scan, reader->at, NULL, reader->depth);
    struct slice key;
    if (after)
        reader->at = after;
    else if (json_enter(reader, first))
        while (first == '{' ? json_next_key(reader, &key) : json_next_item(reader))
            json_skip(reader);
    return !reader->error;
}

bool json_finish(struct json_reader *reader, GError **error)
{
    json_peek(reader);
    if (reader->at < reader->end)
        refuse(reader, reader->at, JSON_TRAILING_TEXT);
    if (!reader->error)
        return true;
    if (reader->input && !reader->is_input_error)
        g_prefix_error(&reader->error, "%s:%" PRIu64 ": ", input_name(reader->input),
                       json_line(reader));
    g_propagate_error(error, g_steal_pointer(&reader->error));
    return false;
}
