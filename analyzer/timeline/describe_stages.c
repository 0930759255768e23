/* What was read in each stage of all requests, and of the slowest. */
#include "analyzer/timeline/describe.h"

static const int SLOWEST_REQUESTS = 3;

/* One stage of one request. */
struct passage {
    struct timeline_span span;
    struct trace_window window;
    struct report_counts counts;
};

#define passage_at(passages, i) (&g_array_index((GArray *)(passages), struct passage, i))

/* Each request's whole comes first, and then its steps. */
static GArray *list_passages(const struct timeline *timeline)
{
    GArray *passages = array_of(struct passage);
    g_autoptr(GPtrArray) slowest = ib_slowest_requests(timeline->stages, SLOWEST_REQUESTS);
    for (size_t i = 0; i < slowest->len; i++) {
        for (size_t place = 0; place < IB_STAGE_COUNT; place++) {
            const struct ib_stage *stage = &ib_stages[(place + IB_STAGE_TOTAL) % IB_STAGE_COUNT];
            struct passage passage = {0};
            if ((place == 0 || stage->is_step) &&
                timeline_stage_span(timeline, slowest->pdata[i], stage, &passage.span)) {
                passage.window = timeline_window_of(timeline, passage.span);
                g_array_append_val(passages, passage);
            }
        }
    }
    return passages;
}

static bool count_events(void *passages, const struct trace_event *events, size_t count)
{
    for (guint i = 0; i < ((GArray *)passages)->len; i++) {
        struct passage *passage = passage_at(passages, i);
        struct trace_window window = passage->window;
        FOR_EACH_IN(event, events, count)
            if (event->time_ns >= window.start_ns && event->time_ns < window.end_ns)
                counts_add_portion(&passage->counts, (struct portion){event, event->count,
                                                                      .bytes = event_bytes(event)});
    }
    return true;
}

static void *copy_passages(void *passages)
{
    return g_array_copy(passages);
}

static void merge_passages(void *passages, void *part)
{
    for (guint i = 0; i < ((GArray *)part)->len; i++)
        counts_add(&passage_at(passages, i)->counts, &passage_at(part, i)->counts);
    g_array_unref(part);
}

/* The part of `windows` that lies in the phases and stages that --phase chose. */
static GArray *narrow(const struct timeline_tables *tables, const GArray *windows)
{
    const struct trace_filter *filter = tables->filter;
    bool has_phases = filter->phases && *filter->phases;
    g_autoptr(GArray) in_phases =
        windows_within(windows, has_phases ? tables->phases->total : NULL);
    return windows_within(in_phases, filter->windows);
}

void stages_start(struct timeline_tables *tables, struct scan *scan)
{
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
        g_autoptr(GArray) whole = timeline_stage_windows(tables->timeline, 1U << stage);
        g_autoptr(GArray) windows = narrow(tables, whole);
        struct report_request request = {.filter = *tables->filter, .skip_layouts = true};
        request.filter.windows = windows;
        tables->stages[stage] = windows->len > 0 ? report_start(scan, &request) : NULL;
    }
    tables->passages = list_passages(tables->timeline);
    scan_add(scan,
             (struct sink){tables->report->selection, .state = tables->passages,
                           .add = count_events, .split = copy_passages, .merge = merge_passages});
}

static uint64_t summed_length(const GArray *windows)
{
    uint64_t sum_ns = 0;
    FOR_EACH(struct trace_window, window, windows)
        sum_ns += window->end_ns - window->start_ns;
    return sum_ns;
}

static void add_stage(const struct timeline_tables *tables, struct table *table, size_t index)
{
    const struct timeline *timeline = tables->timeline;
    const struct ib_stage *stage = &ib_stages[index];
    struct ib_distribution times =
        ib_distribution_at(timeline->stage_spans[index], offsetof(struct timeline_span, ms));
    const GArray *windows = tables->stages[index]->selection->windows;
    const struct report_counts *counts = &tables->stages[index]->total;
    table_add_row(
        table, cell_text(stage->name), cell_text(stage->label), cell_count(times.count),
        cell_nanoseconds(summed_length(windows)), cell_real(times.mean), cell_real(times.p50),
        cell_real(times.p95), cell_real(times.p99), cell_real(times.max), cell_count(counts->reads),
        cell_count(counts->distinct_reads), cell_bytes(counts->read_bytes),
        cell_count(counts->loads), cell_bytes(counts->load_bytes), cell_bytes(counts->unique_bytes),
        cell_count(counts->ranges), measured_cell(timeline_joules(timeline, windows)));
}

static void add_passage(const struct timeline_tables *tables, struct table *table,
                        const struct passage *passage)
{
    g_autoptr(GArray) whole = array_of(struct trace_window);
    g_autoptr(GArray) windows = narrow(tables, g_array_append_val(whole, passage->window));
    if (windows->len > 0)
        table_add_row(table, cell_text(passage->span.detail), cell_text(passage->span.name),
                      cell_real(passage->span.ms), cell_count(passage->counts.reads),
                      cell_bytes(passage->counts.read_bytes), cell_count(passage->counts.loads),
                      cell_bytes(passage->counts.load_bytes),
                      measured_cell(timeline_joules(tables->timeline, windows)));
}

void describe_stages(const struct timeline_tables *tables)
{
    struct table *table = document_add_table(tables->document, "stages", "Inference stages");
    table_add_columns(
        table, {"name", "stage", 0}, {"label", NULL, 0}, {"count", "requests", 0},
        {"time_ns", NULL, 0}, {"mean_ms", NULL, 0}, {"p50_ms", "p50 ms", 0},
        {"p95_ms", "p95 ms", 0}, {"p99_ms", NULL, 0}, {"max_ms", NULL, 0}, {"reads", "reads", 0},
        {"distinct_reads", NULL, 0}, {"read_bytes", "bytes", 0}, {"loads", "loads", 0},
        {"load_bytes", "loaded", COLUMN_HIDE_IF_EMPTY}, {"unique_bytes", "unique", COLUMN_OPTIONAL},
        {"ranges", NULL, 0}, {"energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY});
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
        if (tables->stages[stage])
            add_stage(tables, table, stage);

    table = document_add_table(tables->document, "slowest_requests", "Slowest requests");
    table_add_columns(table, {"request_id", "request", 0}, {"stage", "stage", 0}, {"ms", "ms", 0},
                      {"reads", "reads", 0}, {"read_bytes", "bytes", 0}, {"loads", "loads", 0},
                      {"load_bytes", "loaded", COLUMN_HIDE_IF_EMPTY},
                      {"energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY});
    for (guint i = 0; i < tables->passages->len; i++)
        add_passage(tables, table, passage_at(tables->passages, i));
}
