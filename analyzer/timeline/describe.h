/* What the timeline adds to a report. */
#pragma once

#include "analyzer/report/report.h"
#include "analyzer/timeline/meter.h"

typedef struct timeline_tables TimelineTables;

/* Adds what counts the stages to the scan that `report` was started in, with that `filter`. */
struct timeline_tables *timeline_tables_start(struct scan *scan, const struct timeline *timeline,
                                              const struct report *report,
                                              const struct trace_filter *filter);
void timeline_tables_free(struct timeline_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimelineTables, timeline_tables_free)

/*
 * After the scan, adds the tables of power, stages, requests and kernels, and columns
 * to `rows`, the table that report_describe returned.
 */
void timeline_describe(struct timeline_tables *tables, struct document *document,
                       struct table *rows);

/*
 * Appends the "stages" to a report's rows by phase, marked with "stage". It is for JSON and CSV:
 * stages overlap the phases and each other, which people see better in a table of their own.
 */
void timeline_append_stage_rows(const struct report *report, const struct document *document,
                                struct table *rows);

/* Private to this folder: the parts of timeline_describe. */
struct timeline_tables {
    const struct timeline *timeline;
    const struct report *report;
    const struct trace_filter *filter;
    struct phase_windows *phases;
    struct report *stages[IB_STAGE_COUNT]; /* NULL for one that has no time in what was chosen */
    struct meter *meter;
    GArray *lengths, *slowest, *slow; /* of the log's requests */
    struct document *document;
    struct table *rows;
};

/*
 * Adds a column for scripts: to the total always, and to the rows if they are by phase. There is a
 * cell for each of the trace's phases, and then one for the total.
 */
void add_phase_column(const struct timeline_tables *tables, const char *key,
                      const struct cell *cells);

/* Rounded; blank for NaN. */
struct cell measured_cell(double value);

/* The part of `windows`, which it frees, that lies in the phases and stages that --phase chose. */
GArray *chosen_part_of(const struct timeline_tables *tables, GArray *windows);

/* Columns and cells for the figures from `first` on. */
void add_meter_columns(struct table *table, enum meter_figure first);
void set_meter_cells(struct table *table, const struct meter_reading *reading,
                     enum meter_figure first);

void stages_start(struct timeline_tables *tables, struct scan *scan);
void requests_start(struct timeline_tables *tables);
void describe_stages(const struct timeline_tables *tables, enum stage_kind kind);
void describe_slowest(const struct timeline_tables *tables);
void describe_slow(const struct timeline_tables *tables);

/* The first counts the kernels, by phase and into the meter. The second frees its result. */
struct kernel_counts *count_kernels(const struct timeline_tables *tables);
void describe_kernels(const struct timeline_tables *tables, struct kernel_counts *counts);
