#include "analyzer/timeline/options.h"

#include "analyzer/timeline/windows.h"

#include <math.h>

#define LARGEST_OFFSET_SECONDS 2.3e9

static int64_t offset_ns(const struct arguments *arguments, const char *name)
{
    double seconds = option_real(arguments, name, option_real(arguments, "clock-offset", 0));
    return llround(CLAMP(seconds, -LARGEST_OFFSET_SECONDS, LARGEST_OFFSET_SECONDS) * 1e9);
}

struct timeline *timeline_as_asked(const struct trace *trace, const struct arguments *arguments,
                                   GError **error)
{
    const char *const *logs = option_list(arguments, "ib-trace");
    const char *kernels = option_text(arguments, "kernels", NULL);
    if (!kernels && (option_given(arguments, "kernels-clock-offset") ||
                     (!*logs && option_given(arguments, "clock-offset")))) {
        error_set(error, ERROR_USAGE, "a clock offset needs the --ib-trace or --kernels it is for");
        return NULL;
    }
    g_autoptr(Timeline) timeline = timeline_new(trace);
    if (*logs && !timeline_add_stages(timeline, logs, offset_ns(arguments, "clock-offset"), error))
        return NULL;
    if (kernels && !timeline_add_kernels(timeline, kernels,
                                         offset_ns(arguments, "kernels-clock-offset"), error))
        return NULL;
    return g_steal_pointer(&timeline);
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
