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

void windows_add_spans(GArray *windows, const struct timeline *timeline, const GArray *spans)
{
    FOR_EACH(const struct timeline_span, span, spans)
        array_add(windows, timeline_window_of(timeline, *span));
}

GArray *windows_merge(GArray *windows)
{
    g_array_sort(windows, compare_by_start);
    g_autoptr(GArray) each = g_array_copy(windows);
    g_array_set_size(windows, 0);
    for (size_t i = 0; i < each->len; i++)
        merge_into(windows, *window_at(each, i));
    return windows;
}

static const struct timeline_stage *stage_named(const struct timeline *timeline, const char *name)
{
    FOR_EACH(const struct timeline_stage, stage, timeline->stages)
        if (strcmp(stage->name, name) == 0)
            return stage;
    return NULL;
}

/* A phase goes first. "inference" stands for "inference_ms" too, before a custom stage. */
static const struct timeline_stage *find_stage(const struct timeline *timeline, const char *name)
{
    g_autofree char *with_unit = g_strconcat(name, "_ms", NULL);
    if (trace_find_phase(timeline->trace, name) != TRACE_NONE)
        return NULL;
    const struct timeline_stage *exact = stage_named(timeline, name),
                                *built_in = stage_named(timeline, with_unit);
    return built_in && (!exact || built_in->spans->len > 0) ? built_in : exact;
}

void timeline_filter_stages(struct timeline *timeline, struct trace_filter *filter)
{
    if (!filter->phases)
        return;
    g_autoptr(GPtrArray) phases = g_ptr_array_new();
    g_autoptr(GArray) windows = windows_new();
    for (const char *const *name = filter->phases; *name; name++) {
        const struct timeline_stage *stage = find_stage(timeline, *name);
        if (stage)
            windows_add_spans(windows, timeline, stage->spans);
        else
            g_ptr_array_add(phases, (char *)*name);
    }
    if (phases->len == g_strv_length((char **)filter->phases))
        return;
    g_ptr_array_add(phases, NULL);
    filter->phases = timeline->chosen_phases =
        (const char **)g_ptr_array_free(g_steal_pointer(&phases), false);
    filter->windows = timeline->chosen_windows = windows_merge(g_steal_pointer(&windows));
}
