/* The order of a report's rows and files. It never depends on the order in which they were met. */
#include "analyzer/report/tally.h"

static int compare_counts(const struct report_counts *a, const struct report_counts *b)
{
    return COMPARE(report_bytes(b), report_bytes(a))
               ?: COMPARE(b->reads + b->loads, a->reads + a->loads);
}

static int compare_by_size(const void *a, const void *b)
{
    const struct report_row *first = a, *second = b;
    int order =
        compare_counts(&first->counts, &second->counts) ?: strcmp(first->name, second->name);
    /* Different keys may join to one name. */
    for (unsigned i = 0; !order && i < KEY_COUNT; i++)
        order = g_strcmp0(first->keys[i], second->keys[i]);
    return order;
}

static int compare_by_object_size(const void *a, const void *b)
{
    const struct report_row *first = a, *second = b;
    return COMPARE(second->object_bytes, first->object_bytes)
               ?: strverscmp(first->name, second->name);
}

/* Phases go by time, and processes by rank. */
static int compare_by_first_key(const void *a, const void *b, void *data)
{
    const struct report *report = data;
    const struct trace *trace = report->trace;
    const struct report_row *first = a, *second = b;
    if (report->keys[0] == KEY_PHASE)
        return COMPARE(trace_phase(trace, first->phase)->first_ns,
                       trace_phase(trace, second->phase)->first_ns)
                   ?: COMPARE(first->phase, second->phase);
    return COMPARE(trace_process(trace, first->process)->rank,
                   trace_process(trace, second->process)->rank)
               ?: COMPARE(first->process, second->process);
}

static int compare_paths(const struct trace *trace, uint32_t first, uint32_t second)
{
    return strcmp(trace_file(trace, first)->path, trace_file(trace, second)->path);
}

static int compare_files(const void *left, const void *right, void *trace)
{
    const struct report_file *a = left, *b = right;
    return compare_counts(&a->counts, &b->counts) ?: compare_paths(trace, a->file, b->file);
}

static int compare_chunk_uses(const void *left, const void *right, void *trace)
{
    const struct chunk_use *a = left, *b = right;
    return COMPARE(b->bytes, a->bytes) ?: compare_paths(trace, a->file, b->file);
}

void report_order(struct report *report, size_t top)
{
    void *trace = (void *)report->trace;
    g_array_sort_with_data(report->files, compare_files, trace);
    g_array_sort_with_data(report->chunk_uses, compare_chunk_uses, trace);
    g_array_sort(report->rows, report->only_unused ? compare_by_object_size : compare_by_size);
    g_array_sort(report->subtotals, compare_by_size);
    if (top && top < report->rows->len) {
        report->rows_left_out = report->rows->len - top;
        g_array_set_size(report->rows, top);
    }
    /* GLib's sort is stable, so rows of one phase or process stay largest first. */
    if (report->keys[0] == KEY_PHASE || report->keys[0] == KEY_PROCESS) {
        g_array_sort_with_data(report->rows, compare_by_first_key, report);
        g_array_sort_with_data(report->subtotals, compare_by_first_key, report);
    }
}
