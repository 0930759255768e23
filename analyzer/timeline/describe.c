#include "analyzer/timeline/sections.h"

#include "analyzer/base/compare.h"
#include "analyzer/timeline/power.h"

#include <math.h>

struct cell measured_cell(double value)
{
    return isnan(value) ? cell_none() : cell_real(power_rounded(value));
}

void add_phase_column(const struct section_context *context, const char *key,
                      phase_cell_source *cell_of, const void *source)
{
    const struct report *report = context->report;
    unsigned column = table_add_column(context->rows, key, NULL, 0);
    table_set(context->rows, TABLE_TOTAL_ROW, column, cell_of(source, TRACE_NONE));
    for (size_t i = 0; report_is_by(report, KEY_PHASE) && i < report->rows->len; i++)
        if (report_row(report, i)->phase != TRACE_NONE)
            table_set(context->rows, i, column, cell_of(source, report_row(report, i)->phase));
}

GArray *section_narrow(const struct section_context *context, const GArray *windows)
{
    const struct trace_filter *filter = context->filter;
    bool has_phases = filter->phases && *filter->phases;
    g_autoptr(GArray) in_phases =
        windows_within(windows, has_phases ? context->phases->total : NULL);
    return windows_within(in_phases, filter->windows);
}

bool timeline_describe(const struct timeline *timeline, const struct report *report,
                       const struct trace_filter *filter, struct document *document,
                       struct table *rows, GError **error)
{
    if (timeline->devices->len == 0 && !timeline->stages && !timeline->kernels)
        return true;
    g_autoptr(PhaseWindows) phases = phase_windows_new(report->selection);
    struct section_context context = {timeline, report, filter, phases, document, rows};
    if (timeline->devices->len > 0)
        describe_power(&context);
    if (timeline->stages &&
        (!describe_stages(&context, error) || !describe_slowest_requests(&context, error)))
        return false;
    if (timeline->kernels)
        describe_kernels(&context);
    return true;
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
