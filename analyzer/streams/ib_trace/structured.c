/* The IBTRACE1 form, and the .ibtrace files in which IB-Robot merges several machines' events. */
#include "analyzer/streams/ib_trace/reading.h"

#define MERGED_KIND "ibrobot-merged-trace"

enum slot {
    TRACE_ID = IB_FIELD_COUNT,
    INFERENCE_ID,
    NAME,
    VERSION,
    CLOCK,
    /* These name a clock. */
    MACHINE_ID,
    HOST,
    BOOT_ID,
    MAPPING,
    SOURCE,
    REFERENCE,
    CALIBRATION,
    SEGMENT,
    ORIGINAL_NS,
    UNCERTAINTY_NS,
    END_UNCERTAINTY_NS,
    KIND,
    EVENT_COUNT,
    UNCALIBRATED_COUNT,
    SLOT_COUNT,
    PLAIN_SLOT_COUNT = MAPPING,
};

#define FIELDS                                                                                     \
    JSON_OBJECT_FIELD(                                                                             \
        "fields", JSON_FIELD("component_id", IB_FIELD_COMPONENT),                                  \
        JSON_FIELD("origin", IB_FIELD_ORIGIN), JSON_FIELD("request_id", IB_FIELD_REQUEST_ID),      \
        JSON_FIELD("trace_id", TRACE_ID), JSON_FIELD("span_id", IB_FIELD_SPAN_ID),                 \
        JSON_FIELD("span_name", IB_FIELD_SPAN_NAME), JSON_FIELD("status", IB_FIELD_STATUS),        \
        JSON_FIELD("duration_ns", IB_FIELD_DURATION_NS), JSON_FIELD("key", IB_FIELD_KEY),          \
        JSON_FIELD("ready", IB_FIELD_READY), JSON_FIELD("age_ms", IB_FIELD_AGE_MS),                \
        JSON_FIELD("transport_ms", IB_FIELD_TRANSPORT_MS),                                         \
        JSON_FIELD("publish_ms", IB_FIELD_PUBLISH_MS),                                             \
        JSON_FIELD("decode_ms", IB_FIELD_DECODE_MS), JSON_FIELD("success", IB_FIELD_SUCCESS),      \
        JSON_FIELD("inference_id", INFERENCE_ID),                                                  \
        JSON_FIELD("publish_end_ns", IB_FIELD_PUBLISH_END_NS)),                                    \
        JSON_FIELD("timestamp_ns", IB_FIELD_TS_NS)
#define MACHINE                                                                                    \
    JSON_FIELD("machine_id", MACHINE_ID), JSON_FIELD("host", HOST), JSON_FIELD("boot_id", BOOT_ID)

static const struct json_field message_fields[] =
    JSON_FIELDS(JSON_FIELD("event", NAME), JSON_FIELD("clock", CLOCK), FIELDS,
                JSON_FIELD("schema_version", VERSION), JSON_OBJECT_FIELD("provenance", MACHINE));

static const struct json_field record_fields[] = JSON_FIELDS(
    JSON_FIELD("kind", KIND), JSON_FIELD("schema_version", VERSION),
    JSON_FIELD("event_count", EVENT_COUNT),
    JSON_FIELD("uncalibrated_event_count", UNCALIBRATED_COUNT),
    JSON_OBJECT_FIELD(
        "event", JSON_FIELD("name", NAME), FIELDS, JSON_OBJECT_FIELD("origin", MACHINE),
        JSON_OBJECT_FIELD(
            "time_mapping", JSON_FIELD("status", MAPPING), JSON_FIELD("source_id", SOURCE),
            JSON_FIELD("reference_id", REFERENCE), JSON_FIELD("calibration_sha256", CALIBRATION),
            JSON_FIELD("segment_id", SEGMENT), JSON_FIELD("original_timestamp_ns", ORIGINAL_NS),
            JSON_FIELD("uncertainty_ns", UNCERTAINTY_NS),
            JSON_FIELD("end_ns_uncertainty_ns", END_UNCERTAINTY_NS))));

static uint32_t label_of(struct ib_log *log, struct slice text)
{
    return names_number(&log->labels, slice_assign(log->scratch, text)) + 1;
}

static void describe_machine(struct ib_log *log, const struct slice *values, bool is_calibrated)
{
    struct ib_machine machine = {.host = g_strndup(values[HOST].text, values[HOST].length)};
    int64_t original_ns, mapped_ns;
    if (is_calibrated) {
        machine.reference = label_of(log, values[REFERENCE]);
        machine.calibration = label_of(log, values[CALIBRATION]);
        machine.segment = label_of(log, values[SEGMENT]);
        if (slice_to_integer(values[ORIGINAL_NS], &original_ns) &&
            slice_to_integer(values[IB_FIELD_TS_NS], &mapped_ns))
            machine.to_own_clock_ns = original_ns - mapped_ns;
    }
    g_array_append_val(log->machines, machine);
}

/* A machine has a new clock after each boot, and another for each stretch that was calibrated. */
static uint16_t machine_of(struct ib_log *log, const struct slice *values, bool is_merged)
{
    bool is_calibrated = is_merged && slice_is(values[MAPPING], "calibrated");
    enum slot name = values[MACHINE_ID].length > 0 ? MACHINE_ID : HOST;
    if (values[name].length == 0 && !is_merged)
        return 0;
    const enum slot parts[] = {values[name].length > 0 ? name : SOURCE, BOOT_ID, REFERENCE,
                               CALIBRATION, SEGMENT};
    GString *key = g_string_truncate(log->scratch, 0);
    for (size_t i = 0; i < (is_calibrated ? G_N_ELEMENTS(parts) : 2); i++)
        g_string_append_c(g_string_append_len(key, values[parts[i]].text, values[parts[i]].length),
                          '\n');
    uint32_t number = names_find(&log->machine_keys, key->str);
    if (number != NO_SUCH_NAME)
        return number + 1;
    if (log->machines->len >= IB_MACHINE_LIMIT + 1) {
        ib_note_problem(log, IB_TOO_MANY_MACHINES);
        return IB_MACHINE_LIMIT + 1;
    }
    number = names_number(&log->machine_keys, key->str);
    describe_machine(log, values, is_calibrated);
    return number + 1;
}

static enum ib_problem make_event(struct ib_log *log, const struct slice *values, bool is_merged,
                                  struct ib_event *event)
{
    if (values[NAME].length == 0)
        return IB_BAD_JSON;
    event->name = values[NAME];
    event->structured = true;
    event->has = UINT32_MAX;
    memcpy(event->fields, values, sizeof event->fields);
    if (values[TRACE_ID].length > 0 || values[IB_FIELD_REQUEST_ID].length == 0)
        event->fields[IB_FIELD_REQUEST_ID] =
            values[values[TRACE_ID].length > 0 ? TRACE_ID : INFERENCE_ID];
    event->time = (struct ib_stamp){.machine = machine_of(log, values, is_merged)};
    return IB_FINE;
}

enum ib_problem ib_event_from_json(struct ib_log *log, struct slice message, struct ib_event *event)
{
    struct slice values[PLAIN_SLOT_COUNT];
    json_reader_load(
        &log->json, slice_between(message.text + strlen(IB_STRUCTURED_PREFIX), slice_end(message)));
    if (!json_pick(&log->json, message_fields, values, PLAIN_SLOT_COUNT))
        return log->json.scan.fault == JSON_TOO_DEEP ? IB_DEEP_JSON : IB_BAD_JSON;
    if (!json_finish(&log->json, NULL))
        return IB_BAD_JSON;
    if (values[VERSION].length > 0 && !slice_is(values[VERSION], "1"))
        return IB_UNKNOWN_SCHEMA;
    if (values[CLOCK].length > 0 && !slice_is(values[CLOCK], "realtime"))
        return IB_OTHER_CLOCK;
    return make_event(log, values, false, event);
}

static bool pick_record(struct ib_log *log, const struct line_reader *lines, struct slice *values,
                        GError **error)
{
    json_reader_load(&log->json, (struct slice){lines->text, lines->length});
    bool picked = json_pick(&log->json, record_fields, values, SLOT_COUNT);
    if (json_finish(&log->json, error) && picked)
        return true;
    g_prefix_error(error, "%s:%" PRIu64 ": ", log->source, lines->number);
    return false;
}

bool ib_starts_merged_file(const struct line_reader *lines)
{
    return lines->text[0] == '{' && strstr(lines->text, "\"" MERGED_KIND "\"");
}

static void collect_record(struct ib_log *log, const struct slice *values)
{
    struct ib_event event;
    enum ib_problem problem = make_event(log, values, true, &event);
    int64_t ns;
    if (slice_to_integer(
            values[values[END_UNCERTAINTY_NS].length ? END_UNCERTAINTY_NS : UNCERTAINTY_NS], &ns))
        event.time.uncertainty_ns = CLAMP(ns, 0, UINT32_MAX);
    ib_collect_event(log, problem, &event, (struct ib_stamp){0}, true);
}

static bool is_count(struct slice text, int64_t count)
{
    int64_t given;
    return slice_to_integer(text, &given) && given == count;
}

bool ib_read_merged_file(struct ib_log *log, struct line_reader *lines, GError **error)
{
    struct slice values[SLOT_COUNT];
    if (!pick_record(log, lines, values, error))
        return false;
    if (!slice_is(values[KIND], MERGED_KIND) || !slice_is(values[VERSION], "1"))
        return line_reader_fail(lines, error,
                                "only schema_version 1 of a merged trace can be read");
    int64_t calibrated = 0, uncalibrated = 0;
    bool has_ended = false;
    while (line_reader_next(lines, error)) {
        log->position = lines->number;
        if (!*json_past_blanks(lines->text))
            continue;
        if (has_ended)
            return line_reader_fail(lines, error, "more follows the merged trace's end record");
        if (!pick_record(log, lines, values, error))
            return false;
        has_ended = slice_is(values[KIND], "end");
        if (has_ended && !(is_count(values[EVENT_COUNT], calibrated) &&
                           is_count(values[UNCALIBRATED_COUNT], uncalibrated)))
            return line_reader_fail(lines, error,
                                    "the merged trace is damaged: its end record counts other "
                                    "than the %" PRId64 " events that it holds",
                                    calibrated + uncalibrated);
        if (has_ended)
            continue;
        bool is_calibrated = slice_is(values[KIND], "event");
        if (!is_calibrated && !slice_is(values[KIND], "uncalibrated_event"))
            return line_reader_fail(lines, error, "this is no record of a merged trace");
        *(is_calibrated ? &calibrated : &uncalibrated) += 1;
        collect_record(log, values);
    }
    return !lines->failed &&
           (has_ended || line_reader_fail(lines, error, "the merged trace is cut short"));
}
