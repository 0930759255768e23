/* The order of a report's rows and files. It never depends on the order in which they were met. */
#include "analyzer/base/compare.h"
#include "analyzer/report/rows.h"

#include <string.h>

static int compare_counts(const struct report_counts *first, const struct report_counts *second)
{
    int by_bytes = COMPARE(report_bytes(second), report_bytes(first));
    return by_bytes ? by_bytes
                    : COMPARE(second->reads + second->loads, first->reads + first->loads);
}

static int compare_by_size(const void *a, const void *b)
{
    const struct report_row *first = a, *second = b;
    int order = compare_counts(&first->counts, &second->counts);
    order = order ? order : strcmp(first->name, second->name);
    /* Different keys may join to one name. */
    for (unsigned i = 0; !order && i < KEY_COUNT; i++)
        order = g_strcmp0(first->keys[i], second->keys[i]);
    return order;
}

static int compare_by_phase(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    uint32_t first = ((const struct report_row *)a)->phase;
    uint32_t second = ((const struct report_row *)b)->phase;
    int by_time =
        COMPARE(trace_phase(trace, first)->first_ns, trace_phase(trace, second)->first_ns);
    return by_time ? by_time : COMPARE(first, second);
}

static int compare_by_process(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    uint32_t first = ((const struct report_row *)a)->process;
    uint32_t second = ((const struct report_row *)b)->process;
    int by_rank = COMPARE(trace_process(trace, first)->rank, trace_process(trace, second)->rank);
    return by_rank ? by_rank : COMPARE(first, second);
}

static int compare_files(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    const struct report_file *first = a, *second = b;
    int by_counts = compare_counts(&first->counts, &second->counts);
    return by_counts ? by_counts
                     : strcmp(trace_file(trace, first->file)->path,
                              trace_file(trace, second->file)->path);
}

static int compare_chunk_uses(const void *a, const void *b, void *data)
{
    const struct trace *trace = data;
    const struct chunk_use *first = a, *second = b;
    int by_bytes = COMPARE(second->bytes, first->bytes);
    return by_bytes ? by_bytes
                    : strcmp(trace_file(trace, first->file)->path,
                             trace_file(trace, second->file)->path);
}

/* GLib's sort is stable, so rows of one phase or process stay largest first. */
static void order_by_first_key(const struct report *report, GArray *rows)
{
    if (report->keys[0] == KEY_PHASE)
        g_array_sort_with_data(rows, compare_by_phase, (void *)report->trace);
    else if (report->keys[0] == KEY_PROCESS)
        g_array_sort_with_data(rows, compare_by_process, (void *)report->trace);
}

void report_order(struct report *report, size_t top)
{
    void *trace = (void *)report->trace;
    g_array_sort_with_data(report->files, compare_files, trace);
    g_array_sort_with_data(report->chunk_uses, compare_chunk_uses, trace);
    g_array_sort(report->rows, compare_by_size);
    g_array_sort(report->subtotals, compare_by_size);
    if (top && top < report->rows->len) {
        report->rows_left_out = report->rows->len - top;
        g_array_set_size(report->rows, top);
    }
    order_by_first_key(report, report->rows);
    order_by_first_key(report, report->subtotals);
}
