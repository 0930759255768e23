/* When each process was in each phase. */
#include "analyzer/trace/selection.h"
#include "analyzer/trace/store.h"

#define mark_at(marks, i) (&g_array_index(marks, struct phase_mark, i))

void marks_assign(struct trace *trace)
{
    struct trace_store *store = trace->store;
    g_autoptr(GArray) noted = store->marks;
    store->marks = array_of(struct phase_mark);

    for (unsigned i = 0; i < store->images->len; i++) {
        const struct image *image = store_image(store, i);
        uint32_t phase = store_look_up(store, i, image->header.start_phase, DEFINES_PHASE);
        struct phase_mark mark = {.time_ns = image->start_ns,
                                  .process = image->process,
                                  .phase = phase == TRACE_NONE ? TRACE_MAIN_PHASE : phase};
        if (mark.process != TRACE_NONE)
            g_array_append_val(store->marks, mark);
    }
    for (unsigned i = 0; i < noted->len; i++) {
        struct phase_mark *mark = mark_at(noted, i);
        mark->process = process_of(trace, mark->image, mark->pid, mark->time_ns);
        if (mark->process == TRACE_NONE || (store->has_outer_phases && !mark->is_outer))
            continue;
        trace_process(trace, mark->process)->has_markers |= mark->is_marker;
        trace_phase(trace, mark->phase)->is_marked |= mark->is_marker;
        g_array_append_val(store->marks, *mark);
    }
}

static int compare_marks(const void *a, const void *b)
{
    const struct phase_mark *first = a, *second = b;
    return COMPARE(first->process, second->process) ?: COMPARE(first->time_ns, second->time_ns);
}

static void add_stretch(struct trace *trace, struct trace_stretch stretch)
{
    struct trace_phase *phase = trace_phase(trace, stretch.phase);
    phase->first_ns = MIN(phase->first_ns, stretch.start_ns);
    unsigned count = trace->stretches->len;
    struct trace_stretch *last = count ? trace_stretch(trace, count - 1) : NULL;
    if (last && last->process == stretch.process && last->phase == stretch.phase)
        last->end_ns = stretch.end_ns;
    else
        g_array_append_val(trace->stretches, stretch);
}

void stretches_build(struct trace *trace)
{
    GArray *marks = trace->store->marks;
    g_array_sort(marks, compare_marks);
    for (unsigned i = 0; i < marks->len; i++) {
        const struct phase_mark *mark = mark_at(marks, i);
        bool has_next = i + 1 < marks->len && mark[1].process == mark->process;
        uint64_t end_ns = has_next ? mark[1].time_ns : trace_process(trace, mark->process)->end_ns;
        if (end_ns > mark->time_ns || mark->is_marker || !has_next)
            add_stretch(trace, (struct trace_stretch){mark->time_ns, MAX(end_ns, mark->time_ns),
                                                      mark->process, mark->phase});
    }
    g_array_set_size(marks, 0);
}

static bool takes_part(const struct trace_process *process)
{
    return process->has_markers || process->reads_data;
}

GArray *trace_timed_stretches(const struct trace_selection *selection)
{
    const struct trace *trace = selection->trace;
    bool all_wait = true;
    for (unsigned i = 0; i < trace->processes->len; i++)
        all_wait &= !(selection->processes[i] && takes_part(trace_process(trace, i)));

    GArray *stretches = array_of(struct trace_stretch);
    FOR_EACH(const struct trace_stretch, stretch, trace->stretches)
        if (selection->phases[stretch->phase] && selection->processes[stretch->process] &&
            (all_wait || takes_part(trace_process(trace, stretch->process))))
            g_array_append_val(stretches, *stretch);
    g_array_sort(stretches, compare_by_start);
    return stretches;
}

static void add_uncovered(uint64_t *sum_ns, uint64_t *covered_ns,
                          const struct trace_stretch *stretch)
{
    if (stretch->end_ns > *covered_ns) {
        *sum_ns += stretch->end_ns - MAX(stretch->start_ns, *covered_ns);
        *covered_ns = stretch->end_ns;
    }
}

uint64_t *trace_phase_times(const struct trace_selection *selection)
{
    unsigned all = selection->trace->phases->len;
    uint64_t *times = g_new0(uint64_t, all + 1);
    g_autofree uint64_t *covered = g_new0(uint64_t, all + 1);
    g_autoptr(GArray) stretches = trace_timed_stretches(selection);
    FOR_EACH(const struct trace_stretch, stretch, stretches) {
        add_uncovered(&times[stretch->phase], &covered[stretch->phase], stretch);
        add_uncovered(&times[all], &covered[all], stretch);
    }
    return times;
}

static int compare_beginnings(const void *a, const void *b, void *trace)
{
    return COMPARE(trace_phase((struct trace *)trace, *(const uint32_t *)a)->first_ns,
                   trace_phase((struct trace *)trace, *(const uint32_t *)b)->first_ns);
}

GArray *trace_phases_in_order(const struct trace *trace)
{
    GArray *phases = array_of(uint32_t);
    for (uint32_t i = 0; i < trace->phases->len; i++)
        g_array_append_val(phases, i);
    g_array_sort_with_data(phases, compare_beginnings, (void *)trace);
    return phases;
}
