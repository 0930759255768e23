/* When each phase and stage was under way. */
#include "analyzer/timeline/timeline.h"

#define window_at(windows, i) (&g_array_index(windows, struct trace_window, i))

static GArray *windows_new(void)
{
    return array_of(struct trace_window);
}

/* Windows must come in order of start. */
static void merge_into(GArray *windows, struct trace_window window)
{
    struct trace_window *last = windows->len > 0 ? window_at(windows, windows->len - 1) : NULL;
    if (last && window.start_ns <= last->end_ns)
        last->end_ns = MAX(last->end_ns, window.end_ns);
    else
        g_array_append_val(windows, window);
}

GArray *windows_within(const GArray *windows, const GArray *limits)
{
    GArray *common = windows_new();
    if (!limits)
        return g_array_append_vals(common, windows->data, windows->len);
    for (size_t i = 0, j = 0; i < windows->len && j < limits->len;) {
        const struct trace_window *a = window_at(windows, i), *b = window_at(limits, j);
        struct trace_window both = {MAX(a->start_ns, b->start_ns), MIN(a->end_ns, b->end_ns)};
        if (both.start_ns < both.end_ns)
            g_array_append_val(common, both);
        *(a->end_ns < b->end_ns ? &i : &j) += 1;
    }
    return common;
}

struct phase_windows *phase_windows_new(const struct trace_selection *selection)
{
    struct phase_windows *windows = g_new(struct phase_windows, 1);
    windows->of_phase = pointers_freed_by(g_array_unref);
    windows->total = windows_new();
    windows->owners = array_of(uint32_t);
    for (size_t i = 0; i < selection->trace->phases->len; i++)
        g_ptr_array_add(windows->of_phase, windows_new());

    g_autoptr(GArray) stretches = trace_timed_stretches(selection);
    uint64_t covered_ns = 0;
    FOR_EACH(const struct trace_stretch, stretch, stretches) {
        merge_into(windows->of_phase->pdata[stretch->phase],
                   (struct trace_window){stretch->start_ns, stretch->end_ns});
        struct trace_window fresh = {MAX(stretch->start_ns, covered_ns), stretch->end_ns};
        if (fresh.start_ns < fresh.end_ns) {
            g_array_append_val(windows->total, fresh);
            g_array_append_val(windows->owners, stretch->phase);
            covered_ns = fresh.end_ns;
        }
    }
    return windows;
}

void phase_windows_free(struct phase_windows *windows)
{
    free_all(windows->of_phase, windows->total, windows->owners, windows);
}

GArray *timeline_stage_windows(const struct timeline *timeline, unsigned stages)
{
    g_autoptr(GArray) each = windows_new();
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
        const GArray *spans = stages >> stage & 1 ? timeline->stage_spans[stage] : NULL;
        for (size_t i = 0; spans && i < spans->len; i++)
            array_add(each,
                      timeline_window_of(timeline, g_array_index(spans, struct timeline_span, i)));
    }
    g_array_sort(each, compare_by_start);
    GArray *merged = windows_new();
    for (size_t i = 0; i < each->len; i++)
        merge_into(merged, *window_at(each, i));
    return merged;
}

/* "inference" stands for "inference_ms" too. A phase of the program's own goes first. */
static size_t find_stage(const struct trace *trace, const char *name)
{
    g_autofree char *with_unit = g_strconcat(name, "_ms", NULL);
    size_t stage = trace_find_phase(trace, name) == TRACE_NONE ? 0 : IB_STAGE_COUNT;
    while (stage < IB_STAGE_COUNT && strcmp(ib_stages[stage].name, name) != 0 &&
           strcmp(ib_stages[stage].name, with_unit) != 0)
        stage++;
    return stage;
}

void timeline_filter_stages(struct timeline *timeline, struct trace_filter *filter)
{
    if (!timeline->stages || !filter->phases)
        return;
    g_autoptr(GPtrArray) phases = g_ptr_array_new();
    unsigned stages = 0;
    for (const char *const *name = filter->phases; *name; name++) {
        size_t stage = find_stage(timeline->trace, *name);
        if (stage < IB_STAGE_COUNT)
            stages |= 1U << stage;
        else
            g_ptr_array_add(phases, (char *)*name);
    }
    if (stages == 0)
        return;
    g_ptr_array_add(phases, NULL);
    filter->phases = timeline->chosen_phases =
        (const char **)g_ptr_array_free(g_steal_pointer(&phases), false);
    filter->windows = timeline->chosen_windows = timeline_stage_windows(timeline, stages);
}
