#include "analyzer/streams/ib_trace/log.h"

/* Indexes into ib_stages. analyze_trace.py's JSON lists the reported durations last. */
static const uint8_t json_order[IB_STAGE_COUNT] = {0, 1, 2, 3, 4, 7, 8, 10, 11, 5, 6, 9};

static const char *const outcome_names[] = {"completed", "failed", "unfinished"};

static struct cell stage_cell(const struct ib_request *request, size_t stage)
{
    return isnan(request->ms[stage]) ? cell_none() : cell_float(request->ms[stage]);
}

static void fill_request(void *log, size_t row, struct cell *cells)
{
    const struct ib_request *request = ((struct ib_log *)log)->requests->pdata[row];
    cells[0] = cell_text(request->id);
    for (size_t i = 0; i < IB_STAGE_COUNT; i++)
        cells[1 + i] = stage_cell(request, json_order[i]);
}

static void fill_request_and_outcome(void *log, size_t row, struct cell *cells)
{
    fill_request(log, row, cells);
    const struct ib_request *request = ((struct ib_log *)log)->requests->pdata[row];
    cells[1 + IB_STAGE_COUNT] = cell_text(outcome_names[ib_request_outcome(request)]);
}

/* With only analyze_trace.py's keys, unless `with_outcome`. */
static void add_requests(struct document *document, struct ib_log *log, bool with_outcome)
{
    struct table *table = document_add_table(document, "requests", NULL);
    table->data_only = true;
    table_add_column(table, "request_id", NULL, 0);
    for (size_t i = 0; i < IB_STAGE_COUNT; i++)
        table_add_column(table, ib_stages[json_order[i]].name, NULL, 0);
    if (with_outcome)
        table_add_column(table, "outcome", NULL, 0);
    table_set_source(table, log->requests->len,
                     with_outcome ? fill_request_and_outcome : fill_request, log);
}

static void add_observation_samples(struct document *document, const struct ib_log *log)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    FOR_EACH_POINTER(const struct ib_observation, observation, log->observations) {
        json_begin_object(&json, observation->key);
        for (enum ib_delay delay = 0; delay < IB_DELAY_COUNT; delay++) {
            const GArray *samples = observation->samples[delay];
            json_begin_array(&json, delay == IB_AGE ? "age_ms" : "transport_ms");
            FOR_EACH(struct ib_sample, sample, samples)
                json_put(&json, NULL, cell_float(sample->ms));
            json_end_array(&json);
        }
        json_end_object(&json);
    }
    json_end_object(&json);
    document_add_json(document, "observations", &json);
}

GPtrArray *ib_log_all_warnings(const struct ib_log *log)
{
    GPtrArray *warnings = ib_log_warnings(log);
    char *few = ib_warning_of_few_requests(log);
    if (few)
        g_ptr_array_add(warnings, few);
    return warnings;
}

static void add_summary(struct document *document, const struct ib_log *log)
{
    document_add_object(document, "summary", {"requests", cell_count(log->requests->len)},
                        {"failed", cell_count(log->outcomes[IB_FAILED])},
                        {"unfinished", cell_count(log->outcomes[IB_UNFINISHED])},
                        {"events", cell_count(log->events)},
                        {"skipped_lines", cell_count(log->skipped_lines + log->foreign_lines)},
                        {"discarded_events", cell_count(log->discarded_events)});
    g_autoptr(GPtrArray) warnings = ib_log_all_warnings(log);
    document_add_texts(document, "warnings", warnings);
}

static void add_stages(struct document *document, const struct ib_log *log, bool are_custom)
{
    struct table *table =
        are_custom ? document_add_table(document, "custom_stages", "Custom stages, in ms")
                   : document_add_table(document, "stages", "Stages, in ms");
    table_add_columns(table, {"name", NULL, 0}, {NULL, "Stage", 0},
                      {"count", are_custom ? "Count" : "Requests", 0}, {"mean_ms", "Mean", 0},
                      {"p50_ms", "p50", 0}, {"p95_ms", "p95", 0}, {"p99_ms", "p99", 0},
                      {"max_ms", "Max", 0},
                      {are_custom ? "failed" : NULL, "Failed", COLUMN_HIDE_IF_EMPTY});
    size_t end = are_custom ? ib_stage_count(log) : IB_STAGE_COUNT;
    for (size_t stage = are_custom ? IB_STAGE_COUNT : 0; stage < end; stage++) {
        struct ib_distribution times = ib_stage_distribution(log, stage);
        uint64_t failed = are_custom ? ib_custom_stage(log, stage)->failed : 0;
        const char *name = ib_stage_name(log, stage);
        if (times.count > 0 || failed > 0)
            table_add_row(table, cell_text(name),
                          cell_text(are_custom ? name : ib_stages[stage].label),
                          cell_count(times.count), cell_float(times.mean), cell_float(times.p50),
                          cell_float(times.p95), cell_float(times.p99), cell_float(times.max),
                          cell_count(failed));
    }
}

static void put_custom_stage(struct json_writer *json, const struct ib_log *log, size_t index)
{
    const struct ib_custom_stage *stage = ib_custom_stage(log, index);
    struct ib_distribution times = ib_stage_distribution(log, index);
    json_begin_object(json, stage->name);
    json_put_members(json, {"count", cell_count(times.count)}, {"mean_ms", cell_float(times.mean)},
                     {"p50_ms", cell_float(times.p50)}, {"p95_ms", cell_float(times.p95)},
                     {"p99_ms", cell_float(times.p99)}, {"max_ms", cell_float(times.max)},
                     {"failed", cell_count(stage->failed)});
    json_begin_array(json, "samples");
    FOR_EACH(const struct ib_passage, passage, stage->passages) {
        json_begin_object(json, NULL);
        json_put_members(json,
                         {"request_id", cell_text(passage->request ? passage->request->id : NULL)},
                         {"ms", cell_float(passage->ms)});
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_custom_stages_by_name(struct document *document, const struct ib_log *log)
{
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    for (size_t stage = IB_STAGE_COUNT; stage < ib_stage_count(log); stage++)
        if (ib_custom_stage(log, stage)->passages->len > 0 ||
            ib_custom_stage(log, stage)->failed > 0)
            put_custom_stage(&json, log, stage);
    json_end_object(&json);
    document_add_json(document, "custom_stages", &json);
}

static void add_observation_summary(struct document *document, const struct ib_log *log)
{
    struct table *table = document_add_table(document, "freshness", "Observations, in ms");
    table_add_columns(table, {"key", "Observation", 0}, {"transport_p50_ms", "Transport p50", 0},
                      {"transport_p95_ms", "Transport p95", 0}, {"age_p50_ms", "Age p50", 0},
                      {"age_p95_ms", "Age p95", 0});
    g_autoptr(GPtrArray) sorted = ib_observations_by_key(log);
    FOR_EACH_POINTER(const struct ib_observation, observation, sorted) {
        struct ib_distribution transport = ib_distribution_of(observation->samples[IB_TRANSPORT]);
        struct ib_distribution age = ib_distribution_of(observation->samples[IB_AGE]);
        table_add_row(table, cell_text(observation->key), cell_float(transport.p50),
                      cell_float(transport.p95), cell_float(age.p50), cell_float(age.p95));
    }
}

static void add_slowest(struct document *document, const GArray *lengths, size_t top)
{
    struct table *table = document_add_table(document, "slowest", "Slowest requests, in ms");
    table_add_column(table, "request_id", "Request", 0);
    for (size_t i = 0; i < IB_STAGE_COUNT; i++) {
        const struct ib_stage *stage = &ib_stages[(i + IB_STAGE_TOTAL) % IB_STAGE_COUNT];
        table_add_column(table, stage->name, stage->heading, COLUMN_HIDE_IF_EMPTY);
    }
    unsigned span = table_add_column(table, "span_ms", "All stages", COLUMN_HIDE_IF_EMPTY);
    g_autoptr(GArray) slowest = ib_longest(lengths, top);
    for (size_t row = 0; row < slowest->len; row++) {
        struct ib_ranked each = g_array_index(slowest, struct ib_ranked, row);
        table_add_row(table, cell_text(each.request->id));
        for (size_t i = 0; i < IB_STAGE_COUNT; i++)
            table_set(table, row, 1 + i,
                      stage_cell(each.request, (i + IB_STAGE_TOTAL) % IB_STAGE_COUNT));
        if (each.request->has_custom_stage && isnan(each.request->ms[IB_STAGE_TOTAL]))
            table_set(table, row, span, cell_float(each.ms));
    }
}

static void add_outcome(struct document *document, const struct ib_log *log,
                        enum ib_outcome outcome, size_t top)
{
    g_autofree char *title = g_strdup_printf("%u of %u requests %s", log->outcomes[outcome],
                                             log->requests->len, outcome_names[outcome]);
    struct table *table = document_add_table(document, outcome_names[outcome], title);
    table->human_limit = top;
    table_add_column(table, "request_id", "Request", 0);
    table_add_column(table, "last_event", "Got as far as", 0);
    FOR_EACH_POINTER(const struct ib_request, request, log->requests)
        if (ib_request_outcome(request) == outcome)
            table_add_row(table, cell_text(request->id), cell_text(ib_request_last_event(request)));
}

void ib_log_write(struct ib_log *log, enum output_format format, enum ib_table table, size_t top,
                  FILE *out)
{
    g_autoptr(Document) document = document_new();
    bool is_csv = format == FORMAT_CSV, is_markdown = format == FORMAT_MARKDOWN;
    if (format == FORMAT_JSON) {
        document_add_member(document, "command", cell_text("ib-trace"));
        add_requests(document, log, false);
        add_observation_samples(document, log);
        add_summary(document, log);
    } else if (format == FORMAT_TEXT) {
        ib_write_classic_report(log, out);
    } else if (is_markdown) {
        document_add_heading(document, "Inference chain latency: %u request%s", log->requests->len,
                             plural(log->requests->len));
    }
    if (is_csv && table == IB_TABLE_REQUESTS)
        add_requests(document, log, true);
    if (is_csv ? table == IB_TABLE_STAGES : format != FORMAT_TEXT)
        add_stages(document, log, false);
    if (is_csv ? table == IB_TABLE_OBSERVATIONS : is_markdown)
        add_observation_summary(document, log);
    g_autoptr(GArray) lengths = ib_request_lengths(log);
    if (!is_csv) {
        add_slowest(document, lengths, top ? top : SIZE_MAX);
        add_outcome(document, log, IB_FAILED, top);
        add_outcome(document, log, IB_UNFINISHED, top);
    }
    if (format == FORMAT_JSON)
        add_custom_stages_by_name(document, log);
    else if (!is_csv || table == IB_TABLE_CUSTOM)
        add_stages(document, log, true);
    if (!is_csv || table == IB_TABLE_SLOW) {
        g_autoptr(GArray) slow = ib_slow_requests(log, lengths);
        ib_add_slow_requests(document, log, slow)->human_limit = top;
    }
    document_write(document, format, out);
}
