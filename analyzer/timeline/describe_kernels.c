#include "analyzer/timeline/sections.h"

#include "analyzer/base/units.h"

struct launch_tally {
    uint64_t launches, launch_ns, gpu_ns;
};

struct tallies {
    struct launch_tally *of_phase, total;
    uint64_t outside_run;
};

/* For each pid that took part on the profiler's host: its stretches, by time. */
static GHashTable *index_stretches(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    GHashTable *by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < trace->stretches->len; i++) {
        struct trace_stretch *stretch = trace_stretch(trace, i);
        const struct trace_process *process = trace_process(trace, stretch->process);
        if (process->host != timeline->kernel_host)
            continue;
        GPtrArray *stretches = g_hash_table_lookup(by_pid, GUINT_TO_POINTER(process->pid));
        if (!stretches)
            g_hash_table_insert(by_pid, GUINT_TO_POINTER(process->pid),
                                stretches = g_ptr_array_new());
        g_ptr_array_add(stretches, stretch);
    }
    return by_pid;
}

static int compare_time_with_stretch(const void *time_ns, const void *element)
{
    const struct trace_stretch *stretch = *(struct trace_stretch *const *)element;
    uint64_t time = *(const uint64_t *)time_ns;
    return time < stretch->start_ns ? -1 : time >= stretch->end_ns;
}

/* The phase of the process that launched it; of the run, where that process was not traced. */
static uint32_t phase_of(const struct timeline_tables *tables, GHashTable *by_pid, int64_t pid,
                         uint64_t time_ns)
{
    const struct trace_selection *selection = tables->report->selection;
    if (selection->windows && trace_find_window(selection->windows, time_ns) == TRACE_NONE)
        return TRACE_NONE;
    const GPtrArray *stretches = g_hash_table_lookup(by_pid, GUINT_TO_POINTER(pid));
    struct trace_stretch **own = stretches ? bsearch(&time_ns, stretches->pdata, stretches->len,
                                                     sizeof(void *), compare_time_with_stretch)
                                           : NULL;
    if (!own)
        return phase_windows_find(tables->phases, time_ns);
    bool is_chosen = selection->processes[(*own)->process] && selection->phases[(*own)->phase];
    return is_chosen ? (*own)->phase : TRACE_NONE;
}

static void count_run(struct launch_tally *tally, const struct kernel_run *run)
{
    tally->launches += run->has_call;
    tally->launch_ns += run->call_ns;
    tally->gpu_ns += run->gpu_ns;
}

static void count_runs(const struct timeline_tables *tables, struct tallies *tallies)
{
    const struct timeline *timeline = tables->timeline;
    g_autoptr(GHashTable) by_pid = index_stretches(timeline);
    for (size_t i = 0; i < timeline->kernels->runs->len; i++) {
        const struct kernel_run *run = kernel_trace_run(timeline->kernels, i);
        int64_t time_ns = kernel_run_start_ns(run) + timeline->kernel_shift_ns;
        if (!timeline_overlaps_run(timeline, time_ns, time_ns)) {
            tallies->outside_run++;
            continue;
        }
        uint32_t phase = phase_of(tables, by_pid, run->pid, time_ns);
        if (phase != TRACE_NONE) {
            count_run(&tallies->of_phase[phase], run);
            count_run(&tallies->total, run);
        }
    }
}

static const struct launch_tally *tally_of(const struct tallies *tallies, uint32_t phase)
{
    return phase == TRACE_NONE ? &tallies->total : &tallies->of_phase[phase];
}

static struct cell launches_cell(const void *tallies, uint32_t phase)
{
    return cell_count(tally_of(tallies, phase)->launches);
}

static struct cell gpu_time_cell(const void *tallies, uint32_t phase)
{
    return cell_nanoseconds(tally_of(tallies, phase)->gpu_ns);
}

void describe_kernels(const struct timeline_tables *tables)
{
    const struct trace *trace = tables->timeline->trace;
    g_autofree struct launch_tally *of_phase = g_new0(struct launch_tally, trace->phases->len);
    struct tallies tallies = {.of_phase = of_phase};
    count_runs(tables, &tallies);
    add_phase_column(tables, "launches", launches_cell, &tallies);
    add_phase_column(tables, "gpu_ns", gpu_time_cell, &tallies);

    struct table *table = document_add_table(tables->document, "kernels", "Kernels");
    table->total_key = NULL;
    table_add_column(table, "phase", "phase", 0);
    table_add_column(table, "launches", "launches", 0);
    table_add_column(table, "launch_ns", "launch time", 0);
    table_add_column(table, "gpu_ns", "GPU time", 0);
    g_autoptr(GArray) phases = trace_phases_in_order(trace);
    for (size_t i = 0; i < phases->len; i++) {
        uint32_t phase = g_array_index(phases, uint32_t, i);
        const struct launch_tally *tally = &of_phase[phase];
        if (tally->launches > 0 || tally->gpu_ns > 0)
            table_add_row(table, cell_text(trace_phase(trace, phase)->name),
                          cell_count(tally->launches), cell_nanoseconds(tally->launch_ns),
                          cell_nanoseconds(tally->gpu_ns));
    }
    table_set_total(table, cell_text("total"), cell_count(tallies.total.launches),
                    cell_nanoseconds(tallies.total.launch_ns),
                    cell_nanoseconds(tallies.total.gpu_ns));
    document_add_member(tables->document, "kernels_outside_run", cell_count(tallies.outside_run));
    if (tallies.outside_run > 0)
        document_add_note(tables->document, STYLE_DIM,
                          "Not counted: %s kernel%s launched before or after the run",
                          human_count(tallies.outside_run).text, plural(tallies.outside_run));
}
