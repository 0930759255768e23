/*
 * Phases that a process starts for all its descendants. They never learn of it: an event is given
 * the phase by its time, unless its own process has set a marker since.
 */
#include "analyzer/trace/store.h"

#define lineage_of(trace, i) (&g_array_index((trace)->store->lineages, struct lineage, i))

/* The last of a process's markers by then, or NULL. Lowers *until_ns to the time of the next. */
static const struct phase_mark *last_by(const GArray *markers, uint64_t time_ns, uint64_t *until_ns)
{
    if (!markers)
        return NULL;
    const struct phase_mark *first = (const void *)markers->data;
    const struct phase_mark *last = last_starting_by(markers, time_ns);
    const struct phase_mark *next = last ? last + 1 : first;
    if (next < first + markers->len)
        *until_ns = MIN(*until_ns, next->time_ns);
    return last;
}

uint32_t lineage_phase(const struct trace *trace, uint32_t process, uint64_t time_ns,
                       uint64_t *until_ns)
{
    *until_ns = UINT64_MAX;
    if (process >= trace->store->lineages->len)
        return TRACE_NONE;
    const struct lineage *own = lineage_of(trace, process);
    struct phase_mark latest = {.time_ns = own->start_ns, .phase = own->first_phase};
    for (uint32_t at = own->marking_ancestor; at != TRACE_NONE;
         at = lineage_of(trace, at)->marking_ancestor) {
        const struct phase_mark *mark =
            last_by(lineage_of(trace, at)->tree_markers, time_ns, until_ns);
        if (mark && mark->time_ns > latest.time_ns)
            latest = *mark;
    }
    const struct phase_mark *mark = last_by(own->markers, time_ns, until_ns);
    bool is_own = mark && mark->time_ns >= latest.time_ns;
    if (!trace->store->has_outer_phases)
        return is_own ? TRACE_NONE : latest.phase;
    /* The phase that an event was written with may be that of a marker that does not count. */
    return is_own ? mark->phase : latest.phase == TRACE_NONE ? TRACE_MAIN_PHASE : latest.phase;
}

static void add_marker(GArray **markers, const struct phase_mark *mark)
{
    if (!*markers)
        *markers = array_of(struct phase_mark);
    g_array_append_val(*markers, *mark);
}

/* A child may start in a phase that its parent does not know of, or set while it was starting. */
static void descend(struct trace *trace, uint32_t index, uint32_t parent_index)
{
    struct lineage *own = lineage_of(trace, index), *parent = lineage_of(trace, parent_index);
    uint64_t until_ns = UINT64_MAX;
    own->marking_ancestor = parent->tree_markers ? parent_index : parent->marking_ancestor;
    own->first_phase = lineage_phase(trace, parent_index, own->start_ns, &until_ns);
    const struct phase_mark *mark = last_by(parent->markers, own->start_ns, &until_ns);
    if (own->first_phase == TRACE_NONE && mark && mark->is_for_tree)
        own->first_phase = mark->phase;
    trace_process(trace, index)->has_markers |= own->marking_ancestor != TRACE_NONE;
}

static void clear_lineage(void *data)
{
    struct lineage *lineage = data;
    g_clear_pointer(&lineage->markers, g_array_unref);
    g_clear_pointer(&lineage->tree_markers, g_array_unref);
}

void lineages_build(struct trace *trace)
{
    struct trace_store *store = trace->store;
    bool any = false;
    FOR_EACH(const struct phase_mark, mark, store->marks)
        any |= mark->is_for_tree;
    if (!any)
        return;
    g_array_set_clear_func(store->lineages, clear_lineage);
    FOR_EACH(const struct trace_process, process, trace->processes)
        array_add(store->lineages,
                  (struct lineage){process->start_ns, TRACE_NONE, TRACE_NONE, .markers = NULL});
    g_array_sort(store->marks, compare_by_start);
    FOR_EACH(const struct phase_mark, mark, store->marks) {
        if (mark->is_marker)
            add_marker(&lineage_of(trace, mark->process)->markers, mark);
        if (mark->is_for_tree)
            add_marker(&lineage_of(trace, mark->process)->tree_markers, mark);
    }
    for (uint32_t i = 0; i < trace->processes->len; i++) {
        uint32_t parent = process_parent(trace, i);
        if (parent != TRACE_NONE)
            descend(trace, i, parent);
    }
}

void lineages_add_marks(struct trace *trace)
{
    struct trace_store *store = trace->store;
    uint64_t time_ns;
    FOR_EACH(struct phase_mark, mark, store->marks) {
        uint32_t phase = lineage_phase(trace, mark->process, mark->time_ns, &time_ns);
        mark->phase = mark->is_marker || phase == TRACE_NONE ? mark->phase : phase;
    }
    for (uint32_t i = 0; i < store->lineages->len; i++) {
        const struct trace_process *process = trace_process(trace, i);
        lineage_phase(trace, i, lineage_of(trace, i)->start_ns, &time_ns);
        while (time_ns < process->end_ns) {
            struct phase_mark mark = {.time_ns = time_ns, .process = i};
            mark.phase = lineage_phase(trace, i, mark.time_ns, &time_ns);
            if (mark.phase == TRACE_NONE)
                continue;
            g_array_append_val(store->marks, mark);
            store->pages_missed_phase |= trace->approximate && process->has_loads;
        }
    }
}
