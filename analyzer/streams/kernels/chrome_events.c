#include "analyzer/streams/kernels/reading.h"

static const int EVENT_SIZE_LIMIT = 64 << 20;

const struct slice chrome_field_keys[CHROME_FIELD_COUNT] = {
    [CHROME_NAME] = SLICE_INITIALIZER("name"),
    [CHROME_CATEGORY] = SLICE_INITIALIZER("cat"),
    [CHROME_PID] = SLICE_INITIALIZER("pid"),
    [CHROME_TS] = SLICE_INITIALIZER("ts"),
    [CHROME_DUR] = SLICE_INITIALIZER("dur"),
    [CHROME_ARG_BEGIN_NS] = SLICE_INITIALIZER("BeginNs"),
    [CHROME_ARG_END_NS] = SLICE_INITIALIZER("EndNs"),
    [CHROME_ARG_PID] = SLICE_INITIALIZER("pid"),
    [CHROME_ARG_ARGS] = SLICE_INITIALIZER("args"),
    [CHROME_ARG_KERNEL] = SLICE_INITIALIZER("kernel"),
    [CHROME_ARG_CORRELATION] = SLICE_INITIALIZER("correlation"),
};

static const struct {
    const char *start, *what;
} signatures[] = {
    {"SQLite format 3", "an SQLite database, as rocprof, rocpd and Nsight Systems write"},
    {"NVIDIA Tegra", "an Nsight Systems report"},
    {"NVR", "an Nsight Compute report"},
    {"\"Index\",", "rocprof's CSV"},
    {"Index,", "rocprof's CSV"},
    {"\"Name\",", "a profiler's CSV of statistics"},
    {"\"Kind\",", "rocprofv3's CSV"},
    {"\"Domain\",", "rocprofv3's CSV"},
    {"Dispatch_ID,", "rocprofv2's CSV"},
    {"pid,BeginNs,", "the CSV that this command writes"},
    {"\x89HDF", "an HDF5 file"},
    {"\177ELF", "a program"},
    {"<", "XML or HTML"},
};

static const struct {
    const char *key, *format;
} foreign_keys[] = {
    {"rocprofiler-sdk-tool", "rocprofv3's JSON"},
    {"resourceSpans", "an OpenTelemetry trace"},
    {"profiles", "a speedscope profile"},
    {"nodes", "a PyTorch execution trace or a V8 profile"},
    {"schema", "one of readscope's own results or a PyTorch execution trace"},
};

struct reader {
    chrome_event_handler *handler;
    void *context;
    struct chrome_header *header;
    bool keep_tokens;

    bool at_events, at_base_time; /* by the last key at the top */
    unsigned event_depth;         /* of each event's braces; 0 outside the list */
    uint64_t event_start;
    bool in_event, in_arguments;
    enum chrome_field wanted; /* the next value; CHROME_FIELD_COUNT for none */
    GString *tokens;          /* the whole event, or only the wanted values */
    struct {
        uint32_t start, length;
    } values[CHROME_FIELD_COUNT];
};

static enum chrome_field field_named(struct slice key, enum chrome_field field,
                                     enum chrome_field end)
{
    for (; field < end; field++)
        if (slice_equal(key, chrome_field_keys[field]))
            return field;
    return CHROME_FIELD_COUNT;
}

static bool finish_event(struct reader *reader, GError **error)
{
    struct chrome_event event;
    for (enum chrome_field field = 0; field < CHROME_FIELD_COUNT; field++)
        event.fields[field] = (struct slice){reader->tokens->str + reader->values[field].start,
                                             reader->values[field].length};
    event.tokens = (struct slice){reader->tokens->str, reader->tokens->len};
    reader->in_event = reader->in_arguments = false;
    reader->tokens->len = 0;
    memset(reader->values, 0, sizeof reader->values);
    return reader->handler(reader->context, &event, error);
}

static bool take_event_token(struct reader *reader, const struct json_token *token, GError **error)
{
    struct slice text = token->text;
    enum chrome_field wanted = reader->wanted;
    reader->wanted = CHROME_FIELD_COUNT;
    if (token->end - reader->event_start > EVENT_SIZE_LIMIT)
        return fail(error, "an event is larger than the limit of %d MiB", EVENT_SIZE_LIMIT >> 20);
    if (reader->keep_tokens || wanted != CHROME_FIELD_COUNT)
        json_tokens_append(reader->tokens, token);
    unsigned depth = token->depth - reader->event_depth;
    if (wanted != CHROME_FIELD_COUNT) {
        reader->values[wanted].start = reader->tokens->len - text.length;
        reader->values[wanted].length = text.length;
    } else if (token->kind == TOKEN_KEY && depth == 1) {
        reader->in_arguments = slice_is(text, "args");
        reader->wanted = field_named(text, 0, CHROME_FIRST_ARGUMENT);
    } else if (token->kind == TOKEN_KEY && depth == 2 && reader->in_arguments) {
        reader->wanted = field_named(text, CHROME_FIRST_ARGUMENT, CHROME_FIELD_COUNT);
    } else if (token->kind == TOKEN_OBJECT_END && depth == 0) {
        return finish_event(reader, error);
    }
    return true;
}

static void take_top_key(struct reader *reader, struct slice key)
{
    reader->at_events = slice_is(key, "traceEvents");
    reader->at_base_time = slice_is(key, "baseTimeNanoseconds");
    reader->header->has_kineto_keys |=
        slice_is(key, "schemaVersion") || slice_is(key, "deviceProperties") || reader->at_base_time;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_keys); i++)
        if (!reader->header->other_format && slice_is(key, foreign_keys[i].key))
            reader->header->other_format = foreign_keys[i].format;
}

static bool take_token(void *context, const struct json_token *token, GError **error)
{
    struct reader *reader = context;
    if (reader->event_depth && token->depth == reader->event_depth &&
        token->kind == TOKEN_OBJECT_START) {
        reader->in_event = true;
        reader->event_start = token->end - 1;
    }
    if (reader->in_event)
        return take_event_token(reader, token, error);

    struct slice text = token->text;
    if (token->kind == TOKEN_ARRAY_START &&
        (token->depth == 0 || (token->depth == 1 && reader->at_events))) {
        reader->event_depth = token->depth + 1;
        reader->header->has_events = true;
    } else if (token->depth < reader->event_depth) {
        reader->event_depth = 0;
    } else if (token->depth == 1 && token->kind == TOKEN_KEY) {
        take_top_key(reader, text);
    } else if (token->depth == 1 && reader->at_base_time &&
               (!slice_to_scaled(text, 0, &reader->header->base_time_ns) ||
                reader->header->base_time_ns < 0)) {
        return fail(error, "baseTimeNanoseconds is not a time");
    }
    return true;
}

static const char *format_by_start(struct slice start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (slice_starts_with(start, signatures[i].start))
            return signatures[i].what;
    /* A Perfetto trace opens with the tag 0x0a, which is also a line end, and then turns binary. */
    for (size_t i = 1; i < start.length && start.text[0] == '\n'; i++)
        if (g_ascii_iscntrl(start.text[i]) && !g_ascii_isspace(start.text[i]))
            return "a Perfetto or other protobuf trace";
    return NULL;
}

bool chrome_events_read(struct input *input, bool keep_tokens, chrome_event_handler *handler,
                        void *context, struct chrome_header *header, GError **error)
{
    g_autoptr(GString) tokens = g_string_new(NULL);
    *header = (struct chrome_header){.other_format = format_by_start(input_start(input))};
    struct reader reader = {.handler = handler,
                            .context = context,
                            .header = header,
                            .keep_tokens = keep_tokens,
                            .wanted = CHROME_FIELD_COUNT,
                            .tokens = tokens};
    return header->other_format || json_stream(input, take_token, &reader, error);
}
