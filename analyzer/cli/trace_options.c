#include "analyzer/cli/shared_options.h"

#include "analyzer/formats/calls.h"

#define LARGEST_OFFSET_SECONDS 2.3e9

static int64_t offset_ns(const struct arguments *arguments, const char *name)
{
    double seconds = option_real(arguments, name, option_real(arguments, "clock-offset", 0));
    return llround(CLAMP(seconds, -LARGEST_OFFSET_SECONDS, LARGEST_OFFSET_SECONDS) * 1e9);
}

static bool add_inputs(struct timeline *timeline, const struct arguments *arguments, GError **error)
{
    const char *const *logs = option_list(arguments, "ib-trace");
    const char *kernels = option_text(arguments, "kernels", NULL);
    if (!kernels && (option_given(arguments, "kernels-clock-offset") ||
                     (!*logs && option_given(arguments, "clock-offset"))))
        return fail_usage(error, "a clock offset needs the --ib-trace or --kernels it is for");
    if (*logs && !timeline_add_stages(timeline, logs, offset_ns(arguments, "clock-offset"), error))
        return false;
    return !kernels || timeline_add_kernels(timeline, kernels,
                                            offset_ns(arguments, "kernels-clock-offset"), error);
}

bool asked_trace_open(struct asked_trace *asked, const struct arguments *arguments,
                      const char *path, GError **error)
{
    asked->trace = formats_open_trace(path, error);
    asked->timeline = asked->trace ? timeline_new(asked->trace) : NULL;
    if (!asked->timeline || !add_inputs(asked->timeline, arguments, error))
        return false;
    asked->filter = (struct trace_filter){.paths = option_path_filter(arguments),
                                          .phases = option_list(arguments, "phase"),
                                          .pids = option_list(arguments, "pid")};
    timeline_filter_stages(asked->timeline, &asked->filter);
    return true;
}

int asked_trace_select(struct asked_trace *asked, const struct arguments *arguments, GError **error)
{
    if (!asked_trace_open(asked, arguments, arguments->operands[0], error))
        return EXIT_BAD_INPUT;
    asked->selection = trace_select(asked->trace, &asked->filter);
    if (!asked->selection->mismatch)
        return EXIT_DONE;
    return exit_with(EXIT_BREACH, error, "%s", asked->selection->mismatch);
}

void asked_trace_clear(struct asked_trace *asked)
{
    g_clear_pointer(&asked->selection, trace_selection_free);
    g_clear_pointer(&asked->timeline, timeline_free);
    g_clear_pointer(&asked->trace, trace_free);
}

const char *option_for_traces(const struct arguments *arguments)
{
    static const char *const names[] = {"include", "exclude", "all", "phase", "pid", NULL};
    const char *const *name = names;
    while (*name && !option_given(arguments, *name))
        name++;
    return *name;
}

int finish_selection(const struct trace_selection *selection)
{
    fflush(stdout);
    print_warnings(selection->warnings);
    if (!selection->mismatch)
        return EXIT_DONE;
    print_error("%s", selection->mismatch);
    return EXIT_BREACH;
}
