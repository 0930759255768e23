/* Kernels, counted in the phase that launched them. */
#include "analyzer/timeline/describe.h"

/* A process's stay in a phase. */
struct stay {
    uint32_t host;
    int64_t pid;
    struct trace_stretch stretch;
};

static int compare_stays(const void *left, const void *right)
{
    const struct stay *a = left, *b = right;
    return COMPARE(a->host, b->host) ?: COMPARE(a->pid, b->pid) ?: compare_by_start(&a->stretch, &b->stretch);
}

/* 0 if the first starts within the second. */
static int compare_start_with_stay(const void *left, const void *right)
{
    const struct stay *a = left, *b = right;
    int order = compare_stays(a, b);
    return a->host != b->host || a->pid != b->pid || order < 0
               ? order
               : a->stretch.start_ns >= b->stretch.end_ns;
}

static GArray *list_stays(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    GArray *stays = array_of(struct stay);
    FOR_EACH(struct trace_stretch, stretch, trace->stretches) {
        const struct trace_process *process = trace_process(trace, stretch->process);
        array_add(stays, (struct stay){process->host, process->pid, *stretch});
    }
    g_array_sort(stays, compare_stays);
    return stays;
}

/* The phase of the process that launched it; of the run, where that process was not traced. */
static uint32_t phase_of(const struct timeline_tables *tables, const GArray *stays,
                         const struct kernel_run *run, uint64_t time_ns)
{
    const struct trace_selection *selection = tables->report->selection;
    if (selection->windows && trace_find_window(selection->windows, time_ns) == TRACE_NONE)
        return TRACE_NONE;
    struct stay launch = {
        timeline_clock_of_run(tables->timeline, run)->host, run->pid, {.start_ns = time_ns}};
    const struct stay *own = stays->len ? bsearch(&launch, stays->data, stays->len, sizeof launch,
                                                  compare_start_with_stay)
                                        : NULL;
    if (own)
        return selection->processes[own->stretch.process] && selection->phases[own->stretch.phase]
                   ? own->stretch.phase
                   : TRACE_NONE;
    uint32_t window = trace_find_window(tables->phases->total, time_ns);
    return window == TRACE_NONE ? window : g_array_index(tables->phases->owners, uint32_t, window);
}

/* Each has a cell for every phase, and then one for the total. */
struct kernel_counts {
    struct cell *launches, *launch_ns, *gpu_ns;
    uint64_t outside; /* launched before or after the run */
};

static void count_run(struct kernel_counts tally, uint32_t phase, const struct kernel_run *run)
{
    tally.launches[phase].count += run->has_call;
    tally.launch_ns[phase].count += run->call_ns;
    tally.gpu_ns[phase].count += run->gpu_ns;
}

struct kernel_counts *count_kernels(const struct timeline_tables *tables)
{
    const struct timeline *timeline = tables->timeline;
    size_t total = timeline->trace->phases->len, count = total + 1;
    struct cell *cells = g_new(struct cell, 3 * count);
    for (size_t i = 0; i < 3 * count; i++)
        cells[i] = i < count ? cell_count(0) : cell_nanoseconds(0);
    struct kernel_counts tally = {cells, cells + count, cells + 2 * count, 0};
    g_autoptr(GArray) stays = list_stays(timeline);
    FOR_EACH(const struct kernel_run, run, timeline->kernels->runs) {
        const struct timeline_clock *clock = timeline_clock_of_run(timeline, run);
        if (clock->is_foreign)
            continue;
        int64_t time_ns = kernel_run_start_ns(run) + clock->shift_ns;
        bool is_inside = timeline_overlaps_run(timeline, time_ns, time_ns);
        uint32_t phase = is_inside ? phase_of(tables, stays, run, time_ns) : TRACE_NONE;
        tally.outside += !is_inside;
        if (phase != TRACE_NONE) {
            count_run(tally, phase, run);
            count_run(tally, total, run);
            meter_add_kernel(tables->meter, time_ns, run);
        }
    }
    return on_heap(tally);
}

void describe_kernels(const struct timeline_tables *tables, struct kernel_counts *counts)
{
    const struct trace *trace = tables->timeline->trace;
    struct kernel_counts tally = *counts;
    size_t total = trace->phases->len, outside = tally.outside;
    add_phase_column(tables, "launches", tally.launches);
    add_phase_column(tables, "gpu_ns", tally.gpu_ns);

    struct table *table = document_add_table(tables->document, "kernels", "Kernels");
    table->total_key = NULL;
    table_add_columns(table, {"phase", "phase", 0}, {"launches", "launches", 0},
                      {"launch_ns", "launch time", 0}, {"gpu_ns", "GPU time", 0});
    g_autoptr(GArray) phases = trace_phases_in_order(trace);
    FOR_EACH(uint32_t, phase, phases)
        if (tally.launches[*phase].count > 0 || tally.gpu_ns[*phase].count > 0)
            table_add_row(table, cell_text(trace_phase(trace, *phase)->name),
                          tally.launches[*phase], tally.launch_ns[*phase], tally.gpu_ns[*phase]);
    table_set_total(table, cell_text("total"), tally.launches[total], tally.launch_ns[total],
                    tally.gpu_ns[total]);
    document_add_member(tables->document, "kernels_outside_run", cell_count(outside));
    if (outside > 0)
        document_add_note(tables->document, STYLE_DIM,
                          "Not counted: %s kernel%s launched before or after the run",
                          human_count(outside).text, plural(outside));
    free_all(counts->launches, counts);
}
