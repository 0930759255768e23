/* What happened in each stage, over all the times that it was gone through. */
#include "analyzer/timeline/describe.h"

static const size_t ROWS_ON_A_SCREEN = 20;

GArray *chosen_part_of(const struct timeline_tables *tables, GArray *windows)
{
    const struct trace_filter *filter = tables->filter;
    bool has_phases = filter->phases && *filter->phases;
    g_autoptr(GArray) in_phases =
        windows_within(windows_merge(windows), has_phases ? tables->phases->total : NULL);
    g_array_unref(windows);
    return windows_within(in_phases, filter->windows);
}

static GArray *windows_of(const struct timeline_tables *tables, const struct timeline_stage *stage)
{
    GArray *windows = array_of(struct trace_window);
    windows_add_spans(windows, tables->timeline, stage->spans);
    return chosen_part_of(tables, windows);
}

/* Only the built-in stages, which are few, have a report each for their unique bytes. */
void stages_start(struct timeline_tables *tables, struct scan *scan)
{
    for (size_t i = 0; i < tables->timeline->stages->len; i++) {
        const struct timeline_stage *stage = timeline_stage(tables->timeline, i);
        g_autoptr(GArray) windows = windows_of(tables, stage);
        meter_expect(tables->meter, windows);
        struct report_request request = {.filter = *tables->filter, .skip_layouts = true};
        request.filter.windows = windows;
        if (stage->kind == STAGE_BUILT_IN && windows->len > 0)
            tables->stages[i] = report_start(scan, &request);
    }
}

void add_meter_columns(struct table *table, enum meter_figure first)
{
    table_add_column_list(table, meter_columns + first, METER_FIGURE_COUNT - first);
}

/* They are the last columns, and it is the last row. */
void set_meter_cells(struct table *table, const struct meter_reading *reading,
                     enum meter_figure first)
{
    for (enum meter_figure figure = first; figure < METER_FIGURE_COUNT; figure++)
        table_set(table, table->row_count - 1, table->columns->len - METER_FIGURE_COUNT + figure,
                  meter_cell(reading, figure));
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
    const struct timeline_stage *stage = timeline_stage(tables->timeline, index);
    g_autoptr(GArray) windows = windows_of(tables, stage);
    if (windows->len == 0)
        return;
    struct ib_distribution times =
        ib_distribution_at(stage->spans, offsetof(struct timeline_span, ms));
    struct meter_reading reading = meter_read(tables->meter, windows);
    const struct report_counts *unions =
        stage->kind == STAGE_BUILT_IN ? &tables->stages[index]->total : NULL;
    table_add_row(table, cell_text(stage->name), cell_text(stage->label), cell_count(times.count),
                  cell_nanoseconds(summed_length(windows)), cell_real(times.mean),
                  cell_real(times.p50), cell_real(times.p95), cell_real(times.p99),
                  cell_real(times.max), meter_cell(&reading, METER_READS),
                  unions ? cell_count(unions->distinct_reads) : cell_none(),
                  meter_cell(&reading, METER_READ_BYTES), meter_cell(&reading, METER_LOADS),
                  meter_cell(&reading, METER_LOAD_BYTES),
                  unions ? cell_bytes(unions->unique_bytes) : cell_none(),
                  unions ? cell_count(unions->ranges) : cell_none(),
                  measured_cell(timeline_joules(tables->timeline, windows)));
    set_meter_cells(table, &reading, METER_READ_NS);
}

void describe_stages(const struct timeline_tables *tables, enum stage_kind kind)
{
    static const char *const keys[] = {"stages", "custom_stages", "annotated_ranges"};
    static const char *const titles[] = {"Inference stages", "Custom stages", "Annotated ranges"};
    bool is_built_in = kind == STAGE_BUILT_IN;
    struct table *table = document_add_table(tables->document, keys[kind], titles[kind]);
    table->human_limit = ROWS_ON_A_SCREEN;
    table_add_columns(table, {"name", kind == STAGE_RANGE ? "range" : "stage", 0},
                      {"label", NULL, 0}, {"count", is_built_in ? "requests" : "count", 0},
                      {"time_ns", NULL, 0}, {"mean_ms", NULL, 0}, {"p50_ms", "p50 ms", 0},
                      {"p95_ms", "p95 ms", 0}, {"p99_ms", NULL, 0}, {"max_ms", NULL, 0},
                      meter_columns[METER_READS], {"distinct_reads", NULL, 0},
                      meter_columns[METER_READ_BYTES], meter_columns[METER_LOADS],
                      meter_columns[METER_LOAD_BYTES],
                      {"unique_bytes", is_built_in ? "unique" : NULL, COLUMN_OPTIONAL},
                      {"ranges", NULL, 0}, {"energy_joules", "energy J", COLUMN_HIDE_IF_EMPTY});
    add_meter_columns(table, METER_READ_NS);
    for (size_t i = 0; i < tables->timeline->stages->len; i++)
        if (timeline_stage(tables->timeline, i)->kind == kind)
            add_stage(tables, table, i);
}
