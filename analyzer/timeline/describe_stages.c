#include "analyzer/timeline/sections.h"

#include "analyzer/streams/ib_trace/statistics.h"
#include "analyzer/timeline/power.h"

static void add_columns(struct table *table)
{
    static const struct column columns[] = {
        {"name", "stage", 0},
        {"label", NULL, 0},
        {"count", "requests", 0},
        {"time_ns", NULL, 0},
        {"mean_ms", NULL, 0},
        {"p50_ms", "p50 ms", 0},
        {"p95_ms", "p95 ms", 0},
        {"p99_ms", NULL, 0},
        {"max_ms", NULL, 0},
        {"reads", "reads", 0},
        {"distinct_reads", NULL, 0},
        {"read_bytes", "bytes", 0},
        {"loads", "loads", 0},
        {"load_bytes", "loaded", COLUMN_HIDE_IF_EMPTY},
        {"unique_bytes", "unique", COLUMN_OPTIONAL},
        {"ranges", NULL, 0},
        {"energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_column(table, columns[i].key, columns[i].title, columns[i].flags);
}

static struct ib_distribution distribution_in_run(const struct timeline *timeline,
                                                  const struct ib_stage *stage)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < timeline->stages->requests->len; i++) {
        struct ib_stage_time time;
        if (timeline_stage_time(timeline, timeline->stages->requests->pdata[i], stage, &time))
            g_array_append_val(values, time.ms);
    }
    return ib_distribution_of(values);
}

static uint64_t summed_length(const GArray *windows)
{
    uint64_t sum_ns = 0;
    for (size_t i = 0; i < windows->len; i++)
        sum_ns += g_array_index(windows, struct trace_window, i).end_ns -
                  g_array_index(windows, struct trace_window, i).start_ns;
    return sum_ns;
}

static bool add_stage(const struct section_context *context, struct table *table, size_t index,
                      GError **error)
{
    const struct timeline *timeline = context->timeline;
    const struct ib_stage *stage = &ib_stages[index];
    struct ib_distribution times = distribution_in_run(timeline, stage);
    g_autoptr(GArray) whole = timeline_stage_windows(timeline, 1U << index);
    g_autoptr(GArray) windows = section_narrow(context, whole);
    if (times.count == 0 || windows->len == 0)
        return true;

    struct report_request request = {.filter = *context->filter, .skip_layouts = true};
    request.filter.windows = windows;
    g_autoptr(Report) report = report_build(timeline->trace, &request, error);
    if (!report)
        return false;
    const struct report_counts *counts = &report->total;
    table_add_row(
        table, cell_text(stage->name), cell_text(stage->label), cell_count(times.count),
        cell_nanoseconds(summed_length(windows)), cell_real(times.mean), cell_real(times.p50),
        cell_real(times.p95), cell_real(times.p99), cell_real(times.max), cell_count(counts->reads),
        cell_count(counts->distinct_reads), cell_bytes(counts->read_bytes),
        cell_count(counts->loads), cell_bytes(counts->load_bytes), cell_bytes(counts->unique_bytes),
        cell_count(counts->ranges), measured_cell(timeline_joules(timeline, windows)));
    return true;
}

bool describe_stages(const struct section_context *context, GError **error)
{
    struct table *table = document_add_table(context->document, "stages", "Inference stages");
    add_columns(table);
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
        if (!add_stage(context, table, stage, error))
            return false;
    return true;
}
