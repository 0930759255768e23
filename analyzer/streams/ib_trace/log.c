#include "analyzer/streams/ib_trace/reading.h"

static const struct {
    const char *noun;
    const char *what_happened;
} problem_texts[IB_PROBLEM_COUNT] = {
    [IB_NOT_AN_EVENT] = {"message", "skipped, for not starting with [event]"},
    [IB_NO_STAMP] = {"event", "skipped, for having no time stamp"},
    [IB_BAD_STAMP] = {"bad time stamp", "ignored: _ts_ns and its like are whole nanoseconds"},
    [IB_BAD_JSON] = {"IBTRACE1 message", "skipped, for not being a JSON object with an event"},
    [IB_DEEP_JSON] = {"IBTRACE1 message", "skipped, for nesting deeper than the limit of 256"},
    [IB_UNKNOWN_SCHEMA] = {"IBTRACE1 message", "skipped, for a schema_version other than 1"},
    [IB_NOT_A_NUMBER] = {"value", "dropped, for not being a number"},
    [IB_NOT_FINITE] = {"value", "dropped, for not being finite"},
    [IB_ENDS_BEFORE_START] = {"stage", "dropped, for an end before the beginning"},
    [IB_REPEATED_SPAN] = {"stage", "left out, for a span that repeats in its request"},
    [IB_CLOCK_CHANGE] = {"jump", "of one hour taken as a daylight-saving change"},
    [IB_OTHER_CLOCK] = {"IBTRACE1 message", "skipped, for a clock other than realtime"},
    [IB_CLOCK_STEP] = {"span", "timed by duration_ns while the clock was stepped; stages that "
                               "reach across the step may be wrong"},
    [IB_ACROSS_MACHINES] =
        {"stage", "withheld, for starting and ending on two machines or boots, "
                  "whose clocks differ; calibrate and merge their traces into an .ibtrace file"},
    [IB_UNCERTAIN] =
        {"stage",
         "withheld, for a clock calibration that breaks off or is uncertain by over 100 µs"},
    [IB_UNPAIRED] = {"event", "left out, for a _begin or _end that has no partner"},
    [IB_TOO_MANY_STAGES] = {"event", "left out, for a custom stage past the limit of 1000"},
    [IB_TOO_MANY_MACHINES] =
        {"event", "taken as having a clock of its own, for a machine past the limit of 10000"},
};

static void free_observation(void *observation)
{
    for (enum ib_delay delay = 0; delay < IB_DELAY_COUNT; delay++)
        g_array_unref(((struct ib_observation *)observation)->samples[delay]);
    g_free(observation);
}

struct ib_log *ib_log_new(int64_t reference_unix_ns)
{
    struct ib_log *log = on_heap((struct ib_log){
        .requests = pointers_freed_by(g_free),
        .observations = pointers_freed_by(free_observation),
        .request_index.by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .observation_index.by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .open_spans =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .custom_stages = array_of(struct ib_custom_stage),
        .machines = array_of(struct ib_machine),
        .custom_names = names_new(),
        .machine_keys = names_new(),
        .labels = names_new(),
        .json = json_reader_for(NULL),
        .scratch = g_string_new(NULL),
        .reference_unix_ns = reference_unix_ns,
    });
    array_add(log->machines, (struct ib_machine){.host = g_strdup("")});
    return log;
}

void ib_log_free(struct ib_log *log)
{
    g_hash_table_destroy(log->request_index.by_name);
    g_hash_table_destroy(log->observation_index.by_name);
    g_hash_table_destroy(log->open_spans);
    FOR_EACH(struct ib_custom_stage, stage, log->custom_stages)
        free_all(stage->passages, stage->edges);
    FOR_EACH(struct ib_machine, machine, log->machines)
        g_free(machine->host);
    names_clear(&log->custom_names);
    names_clear(&log->machine_keys);
    names_clear(&log->labels);
    json_reader_clear(&log->json);
    g_string_free(log->scratch, true);
    free_all(log->requests, log->observations, log->custom_stages, log->machines);
    for (enum ib_problem problem = 0; problem < IB_PROBLEM_COUNT; problem++)
        g_free(log->problems[problem].first_place);
    g_free(log);
}

bool ib_log_read_lines(struct ib_log *log, struct input *input, GError **error)
{
    log->source = input_name(input);
    log->unit = "line";
    int64_t reference = log->reference_unix_ns;
    struct ib_clock clock = {.reference_ns = reference + ib_offset_from_unix(reference)};

    g_auto(LineReader) lines = line_reader_for(input);
    uint64_t searched = 0;
    bool has_colours = false;
    while (line_reader_next(&lines, error)) {
        /* One search of the buffer is far quicker than one of each line. */
        if (searched != lines.refills)
            has_colours = memchr(lines.buffer->str, IB_ESCAPE, lines.buffer->len);
        searched = lines.refills;
        log->position = lines.number;
        if (lines.number == 1 && ib_starts_merged_file(&lines))
            return ib_read_merged_file(log, &lines, error);
        struct ib_line line;
        if (!ib_line_split(lines.text,
                           has_colours ? ib_remove_colours(lines.text, lines.length) : lines.length,
                           &line)) {
            log->foreign_lines += lines.length > 0;
            continue;
        }
        struct ib_stamp written = ib_stamp_of(&clock, &line);
        if (clock.just_changed)
            ib_note_problem(log, IB_CLOCK_CHANGE);
        ib_collect_message(log, line.message, written, true);
    }
    return !lines.failed;
}

bool ib_log_read_path(struct ib_log *log, const char *path, GError **error)
{
    if (strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_DIR))
        return ib_log_read_ctf(log, path, error);
    g_autoptr(Input) input = input_open(path, error);
    if (!input)
        return false;
    static const char *const ctf_magics[] = {"\xc1\x1f\xfc\xc1", "\xc1\xfc\x1f\xc1",
                                             "\x57\x1d\xd1\x75", "\x75\xd1\x1d\x57", "/* CTF"};
    for (size_t i = 0; i < G_N_ELEMENTS(ctf_magics); i++)
        if (slice_starts_with(input_start(input), ctf_magics[i]))
            return fail(error, "%s: is one file of a CTF trace; give the trace's folder", path);
    return ib_log_read_lines(log, input, error);
}

void ib_log_finish(struct ib_log *log)
{
    /* One offset for the whole log keeps durations the same in every time zone. */
    int64_t near_ns = log->first_zoneless_ns - ib_offset_from_unix(log->first_zoneless_ns);
    int64_t zone_offset_ns = log->knows_zone ? log->zone_offset_ns : -ib_offset_from_unix(near_ns);
    ib_finish_spans(log);
    ib_finish_custom_stages(log, zone_offset_ns);
    for (size_t i = 0; i < log->requests->len; i++)
        ib_finish_request(log, log->requests->pdata[i], zone_offset_ns);
    FOR_EACH_POINTER(struct ib_observation, observation, log->observations)
        for (enum ib_delay delay = 0; delay < IB_DELAY_COUNT; delay++)
            ib_samples_drop_twins(observation->samples[delay]);
}

static void warn_of_discards(GPtrArray *warnings, uint64_t count, const char *noun)
{
    if (count > 0)
        strings_add(warnings,
                    "LTTng discarded %" PRIu64 " %s%s, so stages may be "
                    "missing; record with larger sub-buffers",
                    count, noun, plural(count));
}

GPtrArray *ib_log_warnings(const struct ib_log *log)
{
    GPtrArray *warnings = pointers_freed_by(g_free);
    warn_of_discards(warnings, log->discarded_events, "event");
    warn_of_discards(warnings, log->discarded_packets, "whole packet");
    for (enum ib_problem problem = 0; problem < IB_PROBLEM_COUNT; problem++) {
        uint64_t count = log->problems[problem].count;
        if (count > 0)
            strings_add(warnings, "%" PRIu64 " %s%s %s (%s%s)", count, problem_texts[problem].noun,
                        plural(count), problem_texts[problem].what_happened,
                        count > 1 ? "first: " : "", log->problems[problem].first_place);
    }
    return warnings;
}
