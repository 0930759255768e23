/* What happened in the slowest requests, and what set those above p95 apart from a typical one. */
#include "analyzer/timeline/describe.h"

enum {
    SLOWEST_REQUESTS = 3,
    EXPLAINED_TO_PEOPLE = 5,
    TYPICAL_SAMPLES = 1000, /* evenly spaced requests, for a median */
};

/* A request's time in a stage. NULL if it has none that can be placed beside the reads. */
static GArray *windows_of(const struct timeline_tables *tables, const struct ib_request *request,
                          size_t stage, double *ms)
{
    struct ib_passage own;
    size_t count;
    const struct ib_passage *passages =
        ib_passages_of(tables->timeline->log, request, stage, &own, &count);
    GArray *windows = array_of(struct trace_window);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        struct timeline_span span;
        if (timeline_place_passage(tables->timeline, &passages[i], &span))
            array_add(windows, timeline_window_of(tables->timeline, span));
        sum += span.ms;
    }
    if (ms)
        *ms = ib_rounded(sum);
    /* To skip a custom stage is to do nothing in it. */
    if (windows->len > 0 || (count == 0 && stage >= IB_STAGE_COUNT))
        return chosen_part_of(tables, windows);
    g_array_unref(windows);
    return NULL;
}

static void expect(const struct timeline_tables *tables, const struct ib_request *request,
                   size_t stage)
{
    g_autoptr(GArray) windows = windows_of(tables, request, stage, NULL);
    if (windows)
        meter_expect(tables->meter, windows);
}

static size_t sample_count(const struct timeline_tables *tables)
{
    return MIN(tables->lengths->len, TYPICAL_SAMPLES);
}

static const struct ib_request *sample_at(const struct timeline_tables *tables, size_t i)
{
    return g_array_index(tables->lengths, struct ib_ranked,
                         i * tables->lengths->len / sample_count(tables))
        .request;
}

void requests_start(struct timeline_tables *tables)
{
    const struct ib_log *log = tables->timeline->log;
    tables->lengths = ib_request_lengths(log);
    tables->slowest = ib_longest(tables->lengths, SLOWEST_REQUESTS);
    tables->slow = ib_slow_requests(log, tables->lengths);
    FOR_EACH(const struct ib_ranked, each, tables->slowest)
        for (size_t stage = 0; stage < ib_stage_count(log); stage++)
            expect(tables, each->request, stage);
    g_autofree bool *is_sampled = g_new0(bool, ib_stage_count(log));
    FOR_EACH(const struct ib_slow_request, slow, tables->slow) {
        expect(tables, slow->request, slow->stage);
        for (size_t i = 0; !is_sampled[slow->stage] && i < sample_count(tables); i++)
            expect(tables, sample_at(tables, i), slow->stage);
        is_sampled[slow->stage] = true;
    }
    char *few = ib_warning_of_few_requests(log);
    if (few)
        g_ptr_array_add(tables->timeline->warnings, few);
}

static void add_passage(const struct timeline_tables *tables, struct table *table,
                        const struct ib_request *request, size_t stage)
{
    double ms;
    g_autoptr(GArray) windows = windows_of(tables, request, stage, &ms);
    if (!windows || windows->len == 0)
        return;
    struct meter_reading reading = meter_read(tables->meter, windows);
    table_add_row(table, cell_text(request->id),
                  cell_text(ib_stage_name(tables->timeline->log, stage)), cell_real(ms),
                  meter_cell(&reading, METER_READS), meter_cell(&reading, METER_READ_BYTES),
                  meter_cell(&reading, METER_LOADS), meter_cell(&reading, METER_LOAD_BYTES),
                  measured_cell(timeline_joules(tables->timeline, windows)));
    set_meter_cells(table, &reading, METER_READ_NS);
}

/* Each request's whole comes first, and then its steps. */
void describe_slowest(const struct timeline_tables *tables)
{
    struct table *table =
        document_add_table(tables->document, "slowest_requests", "Slowest requests");
    table_add_columns(table, {"request_id", "request", 0}, {"stage", "stage", 0}, {"ms", "ms", 0});
    table_add_column_list(table, meter_columns, METER_READ_NS);
    table_add_column(table, "energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY);
    add_meter_columns(table, METER_READ_NS);
    FOR_EACH(const struct ib_ranked, each, tables->slowest) {
        add_passage(tables, table, each->request, IB_STAGE_TOTAL);
        for (size_t stage = 0; stage < ib_stage_count(tables->timeline->log); stage++)
            if (stage >= IB_STAGE_COUNT || ib_stages[stage].is_step)
                add_passage(tables, table, each->request, stage);
    }
}

static struct meter_reading read_request(const struct timeline_tables *tables,
                                         const struct ib_request *request, size_t stage)
{
    g_autoptr(GArray) windows = windows_of(tables, request, stage, NULL);
    if (windows)
        return meter_read(tables->meter, windows);
    struct meter_reading unknown;
    for (size_t figure = 0; figure < METER_FIGURE_COUNT; figure++)
        unknown.of[figure] = NAN;
    return unknown;
}

/* Each figure's own median. */
static struct meter_reading *read_typical(const struct timeline_tables *tables, size_t stage)
{
    g_autofree struct meter_reading *samples = g_new(struct meter_reading, TYPICAL_SAMPLES);
    for (size_t i = 0; i < sample_count(tables); i++)
        samples[i] = read_request(tables, sample_at(tables, i), stage);
    struct meter_reading typical;
    for (size_t figure = 0; figure < METER_FIGURE_COUNT; figure++) {
        double values[TYPICAL_SAMPLES];
        size_t count = 0;
        for (size_t i = 0; i < sample_count(tables); i++)
            if (!isnan(samples[i].of[figure]))
                values[count++] = samples[i].of[figure];
        typical.of[figure] = count > 0 ? ib_select(values, count, (count - 1) / 2) : NAN;
    }
    return on_heap(typical);
}

/* For people: a row for the request, and one for what is typical of that stage. */
static void add_comparison(struct table *table, const char *request, const char *stage, double ms,
                           const struct meter_reading *reading)
{
    table_add_row(table,
                  request ? cell_text(request) : cell_styled(cell_text("typical"), STYLE_DIM),
                  request ? cell_text(stage) : cell_none(), cell_real(ms));
    set_meter_cells(table, reading, 0);
}

void describe_slow(const struct timeline_tables *tables)
{
    const struct ib_log *log = tables->timeline->log;
    struct table *data = ib_add_slow_requests(tables->document, log, tables->slow);
    data->data_only = true;
    unsigned first = data->columns->len;
    for (size_t figure = 0; figure < METER_FIGURE_COUNT; figure++) {
        g_autofree char *key = g_strconcat("typical_", meter_columns[figure].key, NULL);
        table_add_columns(data, {meter_columns[figure].key, NULL, 0}, {key, NULL, 0});
    }
    struct table *shown = document_add_table(
        tables->document, NULL, "Requests above p95: the stage that grew, beside its median");
    table_add_columns(shown, {NULL, "request", 0}, {NULL, "stage", 0}, {NULL, "ms", 0});
    add_meter_columns(shown, 0);

    g_autoptr(GPtrArray) typicals = pointers_freed_by(g_free);
    g_ptr_array_set_size(typicals, (int)ib_stage_count(log));
    for (size_t row = 0; row < tables->slow->len; row++) {
        const struct ib_slow_request *slow =
            &g_array_index(tables->slow, struct ib_slow_request, row);
        if (!typicals->pdata[slow->stage])
            typicals->pdata[slow->stage] = read_typical(tables, slow->stage);
        const struct meter_reading *typical = typicals->pdata[slow->stage];
        struct meter_reading own = read_request(tables, slow->request, slow->stage);
        for (size_t figure = 0; figure < METER_FIGURE_COUNT; figure++) {
            table_set(data, row, first + 2 * figure, meter_cell(&own, figure));
            table_set(data, row, first + 2 * figure + 1, meter_cell(typical, figure));
        }
        if (row < EXPLAINED_TO_PEOPLE) {
            add_comparison(shown, slow->request->id, ib_stage_name(log, slow->stage),
                           slow->stage_ms, &own);
            add_comparison(shown, NULL, NULL, slow->typical_stage_ms, typical);
        }
    }
    if (tables->slow->len > EXPLAINED_TO_PEOPLE)
        document_add_note(tables->document, STYLE_DIM, "The JSON has all %s requests above p95.",
                          human_count(tables->slow->len).text);
}
