/* Finds out which profiler wrote a JSON file, while it reads it. */
#include "analyzer/streams/kernels/reading.h"

static const struct {
    const char *key, *format;
} foreign_keys[] = {
    {"resourceSpans", "an OpenTelemetry trace"},
    {"profiles", "a speedscope profile"},
    {"nodes", "a PyTorch execution trace or a V8 profile"},
    {"schema", "one of readscope's own results or a PyTorch execution trace"},
};

struct json_file {
    struct kernel_reading *reading;
    struct json_reader *json;
    struct chrome_findings saw;
    bool has_events, has_kineto_keys, has_ranks, has_damage;
    int64_t base_time_ns;
    const char *other_format;
};

/* A bare quote can end a value early, so it counts only if a comma or `closer` follows. */
static bool pick_whole(struct json_reader *json, struct slice *fields, char closer)
{
    while (json_try_pick(json, chrome_fields, fields, CHROME_FIELD_COUNT)) {
        const char *next = json_past_blanks(json->at);
        if (*next == ',' || *next == closer || (next == json->end && json->has_all))
            return true;
        json->at = json->record.text;
        if (next < json->end || !json_read_more(json))
            break;
    }
    return false;
}

static void read_events(struct json_file *file)
{
    struct json_reader *json = file->json;
    struct chrome_event event;
    if (!json_enter(json, '['))
        return;
    file->has_events = true;
    while (json_next_item(json)) {
        bool is_event = json_peek(json) == '{';
        if (is_event && pick_whole(json, event.fields, ']')) {
            event.text = json->record;
            chrome_take_event(file->reading, &event, &file->saw, &json->error);
        } else if (is_event && !json->error && pass_damaged_event(file->reading, json)) {
            file->has_damage = true;
        } else {
            json_skip(json);
        }
    }
}

/* PyTorch writes the trace's own path, and the user's metadata, unescaped. */
static void skip_member(struct json_reader *json)
{
    struct slice ignored[CHROME_FIELD_COUNT];
    if (json_peek(json) != '"' ||
        (!pick_whole(json, ignored, '}') && !json->error && !pass_damaged_string(json)))
        json_skip(json);
}

static void read_member(struct json_file *file, struct slice key)
{
    struct json_reader *json = file->json;
    struct slice text;
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_keys); i++)
        if (!file->other_format && slice_is(key, foreign_keys[i].key))
            file->other_format = foreign_keys[i].format;
    file->has_kineto_keys |= slice_is(key, "schemaVersion") || slice_is(key, "deviceProperties") ||
                             slice_is(key, "baseTimeNanoseconds");
    if (slice_is(key, "traceEvents") && !file->has_ranks) {
        read_events(file);
    } else if (slice_is(key, "rocprofiler-sdk-tool") && !file->has_events) {
        file->has_ranks = true;
        read_rocprofv3_ranks(file->reading, json);
    } else if (slice_is(key, "baseTimeNanoseconds")) {
        if (json_take(json, &text) &&
            (!slice_to_scaled(text, 0, &file->base_time_ns) || file->base_time_ns < 0))
            fail(&json->error, "baseTimeNanoseconds is not a time");
    } else if (file->has_kineto_keys || slice_is(key, "traceName")) {
        skip_member(json);
    } else {
        json_skip(json);
    }
}

/* What the file is, if it is not from rocprof or PyTorch; else NULL. */
static const char *other_format(const struct json_file *file)
{
    struct chrome_findings saw = file->saw;
    if (!file->has_events)
        return file->other_format ? file->other_format : "JSON with no traceEvents";
    if (saw.rocprof && saw.kineto)
        return "a mix of rocprof and PyTorch events, whose clocks differ";
    if (saw.kineto || file->has_kineto_keys)
        return NULL;
    if (saw.foreign_launch)
        return "a trace whose HIP launches have no args.BeginNs, as from rocprofv2";
    if (saw.rocprof)
        return NULL;
    return saw.other          ? "a Chrome-format trace from another tool"
           : file->has_damage ? "not valid JSON"
                              : NULL;
}

static void shift(int64_t *ns, int64_t base_ns)
{
    *ns = MIN(MIN(*ns, SLICE_INTEGER_LIMIT) + base_ns, SLICE_INTEGER_LIMIT);
}

static void add_base_time(struct kernel_reading *reading, guint first_range, int64_t base_ns)
{
    struct kernel_trace *trace = reading->trace;
    FOR_EACH(struct kernel_run, call, reading->calls)
        shift(&call->call_start_ns, base_ns);
    for (guint i = reading->first_run; i < trace->runs->len; i++)
        shift(&kernel_trace_run(trace, i)->gpu_start_ns, base_ns);
    for (guint i = first_range; i < trace->ranges->len; i++)
        shift(&g_array_index(trace->ranges, struct annotated_range, i).start_ns, base_ns);
    if (trace->first_cpu_ns <= trace->last_cpu_ns) {
        shift(&trace->first_cpu_ns, base_ns);
        shift(&trace->last_cpu_ns, base_ns);
    }
}

bool read_kernel_json(struct kernel_reading *reading, struct input *input, GError **error)
{
    struct kernel_trace *trace = reading->trace;
    int64_t first_cpu_ns = trace->first_cpu_ns, last_cpu_ns = trace->last_cpu_ns;
    trace->first_cpu_ns = INT64_MAX;
    trace->last_cpu_ns = INT64_MIN;
    guint first_range = trace->ranges->len;

    g_auto(JsonReader) json = json_reader_for(input);
    struct json_file file = {.reading = reading, .json = &json};
    struct slice key;
    if (json_peek(&json) == '[')
        read_events(&file);
    else if (json_enter(&json, '{'))
        while (json_next_key(&json, &key))
            read_member(&file, key);
    if (!json_finish(&json, error))
        return false;
    if (!file.has_ranks && other_format(&file))
        return fail_other_format(reading->file, other_format(&file), error);

    if (!file.saw.rocprof)
        add_base_time(reading, first_range, file.base_time_ns);
    trace->first_cpu_ns = MIN(trace->first_cpu_ns, first_cpu_ns);
    trace->last_cpu_ns = MAX(trace->last_cpu_ns, last_cpu_ns);
    if (file.has_ranks ||
        reading_end_source(reading, file.saw.rocprof ? KERNELS_ROCPROF : KERNELS_KINETO, NULL,
                           error))
        return true;
    g_prefix_error(error, "%s: ", reading->file);
    return false;
}
