#include "analyzer/timeline/describe.h"

static const int ROWS_ON_A_SCREEN = 40;

struct cell measured_cell(double value)
{
    return isnan(value) ? cell_none() : cell_real(power_rounded(value));
}

void add_phase_column(const struct timeline_tables *tables, const char *key,
                      const struct cell *cells)
{
    const struct report *report = tables->report;
    unsigned column = table_add_column(tables->rows, key, NULL, 0);
    table_set(tables->rows, TABLE_TOTAL_ROW, column, cells[report->trace->phases->len]);
    for (size_t i = 0; report_is_by(report, KEY_PHASE) && i < report->rows->len; i++)
        if (report_row(report, i)->phase != TRACE_NONE)
            table_set(tables->rows, i, column, cells[report_row(report, i)->phase]);
}

static struct cell memory_cell(double bytes)
{
    return bytes >= 0 && bytes < 0x1p64 ? cell_bytes((uint64_t)bytes) : cell_none();
}

/* Returns whether a row has figures but no sample of its own. */
static bool add_power_rows(const struct timeline_tables *tables, struct table *table,
                           uint32_t phase, struct cell *energies)
{
    const struct timeline *timeline = tables->timeline;
    bool is_total = phase == timeline->trace->phases->len;
    const char *name = is_total ? "total" : trace_phase(timeline->trace, phase)->name;
    g_autoptr(GArray) windows =
        windows_within(is_total ? tables->phases->total : tables->phases->of_phase->pdata[phase],
                       tables->filter->windows);
    energies[phase] = measured_cell(timeline_joules(timeline, windows));
    bool borrows = false;
    for (size_t i = 0; windows->len > 0 && i < timeline->devices->len; i++) {
        const struct timeline_device *device = timeline->devices->pdata[i];
        struct power_use use = power_use_over(device, windows);
        table_add_row(table, cell_styled(cell_text(name), is_total ? STYLE_BOLD : STYLE_PLAIN),
                      cell_text(device->name), cell_count(use.samples),
                      measured_cell(use.mean_watts), measured_cell(use.peak_watts),
                      measured_cell(use.joules), measured_cell(use.peak_celsius),
                      memory_cell(use.peak_memory_bytes), cell_nanoseconds(use.measured_ns));
        borrows |= use.samples == 0 && !isnan(use.joules);
    }
    return borrows;
}

static void describe_power(const struct timeline_tables *tables)
{
    uint32_t total = tables->timeline->trace->phases->len;
    g_autofree struct cell *energies = g_new(struct cell, total + 1);
    const struct file_format *format = format_by_sample(SAMPLE_POWER);
    g_autofree char *title = g_strconcat(format->title, " power", NULL);
    struct table *table = document_add_table(tables->document, "power", title);
    table->human_limit = ROWS_ON_A_SCREEN;
    table_add_columns(
        table, {"phase", "phase", 0}, {"device", "device", 0}, {"samples", "samples", 0},
        {"mean_watts", "mean W", 0}, {"peak_watts", "peak W", 0}, {"energy_joules", "energy J", 0},
        {"peak_celsius", "peak °C", COLUMN_HIDE_IF_EMPTY},
        {"peak_memory_bytes", "peak memory", COLUMN_HIDE_IF_EMPTY}, {"measured_ns", NULL, 0});

    g_autoptr(GArray) phases = trace_phases_in_order(tables->timeline->trace);
    bool borrows = false;
    for (size_t i = 0; i < phases->len; i++)
        borrows |= add_power_rows(tables, table, g_array_index(phases, uint32_t, i), energies);
    add_power_rows(tables, table, total, energies);
    add_phase_column(tables, "energy_joules", energies);
    if (borrows)
        document_add_note(tables->document, STYLE_DIM,
                          "A phase with no sample shows the last one before it; record with a "
                          "shorter --%s-interval to see into it.",
                          format->name);
}

struct timeline_tables *timeline_tables_start(struct scan *scan, const struct timeline *timeline,
                                              const struct report *report,
                                              const struct trace_filter *filter)
{
    struct timeline_tables *tables = g_new(struct timeline_tables, 1);
    *tables = (struct timeline_tables){timeline, report, .filter = filter};
    if (timeline->devices->len > 0 || timeline->log || timeline->kernels)
        tables->phases = phase_windows_new(report->selection);
    tables->meter = meter_new(timeline);
    stages_start(tables, scan);
    if (timeline->log)
        requests_start(tables);
    meter_start(tables->meter, scan, report->selection);
    return tables;
}

void timeline_tables_free(struct timeline_tables *tables)
{
    for (size_t i = 0; i < IB_STAGE_COUNT; i++)
        report_free(tables->stages[i]);
    if (tables->lengths)
        free_all(tables->lengths, tables->slowest, tables->slow);
    meter_free(tables->meter);
    g_clear_pointer(&tables->phases, phase_windows_free);
    g_free(tables);
}

void timeline_describe(struct timeline_tables *tables, struct document *document,
                       struct table *rows)
{
    tables->document = document;
    tables->rows = rows;
    if (tables->timeline->devices->len > 0)
        describe_power(tables);
    struct kernel_counts *kernels = tables->timeline->kernels ? count_kernels(tables) : NULL;
    if (tables->timeline->log) {
        describe_stages(tables, STAGE_BUILT_IN);
        describe_slowest(tables);
    }
    if (kernels)
        describe_kernels(tables, kernels);
    if (tables->timeline->log) {
        describe_stages(tables, STAGE_CUSTOM);
        describe_slow(tables);
    }
    if (kernels)
        describe_stages(tables, STAGE_RANGE);
}

void timeline_append_stage_rows(const struct report *report, const struct document *document,
                                struct table *rows)
{
    const struct table *stages = document_find_table(document, "stages");
    if (!stages || !report_is_by(report, KEY_PHASE))
        return;
    unsigned mark = table_add_column(rows, "stage", NULL, 0);
    g_autofree struct cell *cells = g_new(struct cell, stages->columns->len);
    for (size_t stage = 0; stage < stages->row_count; stage++) {
        size_t row = rows->row_count;
        table_add_row(rows, cell_none());
        table_set(rows, row, mark, cell_bool(true));
        table_get_row(stages, stage, cells);
        for (unsigned from = 0; from < stages->columns->len; from++)
            for (unsigned to = 0; table_column(stages, from)->key && to < mark; to++)
                if (g_strcmp0(table_column(stages, from)->key, table_column(rows, to)->key) == 0)
                    table_set(rows, row, to, cells[from]);
    }
}
