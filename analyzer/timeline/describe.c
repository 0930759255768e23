#include "analyzer/timeline/sections.h"

#include "analyzer/timeline/power.h"

#include <math.h>

struct cell measured_cell(double value)
{
    return isnan(value) ? cell_none() : cell_real(power_rounded(value));
}

void add_phase_column(const struct timeline_tables *tables, const char *key,
                      phase_cell_source *cell_of, const void *source)
{
    const struct report *report = tables->report;
    unsigned column = table_add_column(tables->rows, key, NULL, 0);
    table_set(tables->rows, TABLE_TOTAL_ROW, column, cell_of(source, TRACE_NONE));
    for (size_t i = 0; report_is_by(report, KEY_PHASE) && i < report->rows->len; i++)
        if (report_row(report, i)->phase != TRACE_NONE)
            table_set(tables->rows, i, column, cell_of(source, report_row(report, i)->phase));
}

struct timeline_tables *timeline_tables_start(struct scan *scan, const struct timeline *timeline,
                                              const struct report *report,
                                              const struct trace_filter *filter)
{
    struct timeline_tables *tables = g_new(struct timeline_tables, 1);
    *tables = (struct timeline_tables){timeline, report, .filter = filter};
    if (timeline->devices->len > 0 || timeline->stages || timeline->kernels)
        tables->phases = phase_windows_new(report->selection);
    if (timeline->stages)
        stages_start(tables, scan);
    return tables;
}

void timeline_tables_free(struct timeline_tables *tables)
{
    for (size_t i = 0; i < IB_STAGE_COUNT; i++)
        report_free(tables->stages[i]);
    g_clear_pointer(&tables->passages, g_array_unref);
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
    if (tables->timeline->stages)
        describe_stages(tables);
    if (tables->timeline->kernels)
        describe_kernels(tables);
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
