#include "analyzer/timeline/sections.h"

#include "analyzer/timeline/power.h"

#include <math.h>

enum {
    ROWS_ON_A_SCREEN = 40
};

static GArray *windows_of(const struct timeline_tables *tables, uint32_t phase)
{
    const struct phase_windows *phases = tables->phases;
    return windows_within(phase == TRACE_NONE ? phases->total : phases->of_phase->pdata[phase],
                          tables->filter->windows);
}

static struct cell energy_cell(const void *source, uint32_t phase)
{
    const struct timeline_tables *tables = source;
    g_autoptr(GArray) windows = windows_of(tables, phase);
    return measured_cell(timeline_joules(tables->timeline, windows));
}

static struct cell memory_cell(double bytes)
{
    return bytes >= 0 && bytes < 0x1p64 ? cell_bytes((uint64_t)bytes) : cell_none();
}

/* Returns whether a row has figures but no sample of its own. */
static bool add_rows(const struct timeline_tables *tables, struct table *table, uint32_t phase)
{
    const struct timeline *timeline = tables->timeline;
    const char *name = phase == TRACE_NONE ? "total" : trace_phase(timeline->trace, phase)->name;
    g_autoptr(GArray) windows = windows_of(tables, phase);
    bool borrows = false;
    for (size_t i = 0; windows->len > 0 && i < timeline->devices->len; i++) {
        const struct timeline_device *device = timeline->devices->pdata[i];
        struct power_use use = power_use_over(device, windows);
        table_add_row(table,
                      cell_styled(cell_text(name), phase == TRACE_NONE ? STYLE_BOLD : STYLE_PLAIN),
                      cell_text(device->name), cell_count(use.samples),
                      measured_cell(power_mean_watts(use)), measured_cell(use.peak_watts),
                      measured_cell(use.joules), measured_cell(use.peak_celsius),
                      memory_cell(use.peak_memory_bytes), cell_nanoseconds(use.measured_ns));
        borrows |= use.samples == 0 && !isnan(use.joules);
    }
    return borrows;
}

void describe_power(const struct timeline_tables *tables)
{
    add_phase_column(tables, "energy_joules", energy_cell, tables);

    struct table *table = document_add_table(tables->document, "power", "Spyre power");
    table->human_limit = ROWS_ON_A_SCREEN;
    table_add_column(table, "phase", "phase", 0);
    table_add_column(table, "device", "device", 0);
    table_add_column(table, "samples", "samples", 0);
    table_add_column(table, "mean_watts", "mean W", 0);
    table_add_column(table, "peak_watts", "peak W", 0);
    table_add_column(table, "energy_joules", "energy J", 0);
    table_add_column(table, "peak_celsius", "peak °C", COLUMN_HIDE_IF_EMPTY);
    table_add_column(table, "peak_memory_bytes", "peak memory", COLUMN_HIDE_IF_EMPTY);
    table_add_column(table, "measured_ns", NULL, 0);

    g_autoptr(GArray) phases = trace_phases_in_order(tables->timeline->trace);
    bool borrows = false;
    for (size_t i = 0; i < phases->len; i++)
        borrows |= add_rows(tables, table, g_array_index(phases, uint32_t, i));
    add_rows(tables, table, TRACE_NONE);
    if (borrows)
        document_add_note(tables->document, STYLE_DIM,
                          "A phase with no sample shows the last one before it; record with a "
                          "shorter --spyre-interval to see into it.");
}
