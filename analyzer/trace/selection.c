#include "analyzer/trace/selection.h"

#include "analyzer/trace/store.h"

static bool is_given(const char *const *list)
{
    return list && *list;
}

/* Keeps the first. */
#define note_mismatch(of, format, ...)                                                             \
    ((of)->mismatch =                                                                              \
         (of)->mismatch ?: g_strdup_printf("%s: " format, (of)->trace->path, __VA_ARGS__))

static void select_files(struct trace_selection *selection, const struct path_filter *filter,
                         bool with_lookups)
{
    const struct trace *trace = selection->trace;
    bool any = unwatched_matches(trace, filter->include);
    selection->files = g_new(uint8_t, trace->files->len);
    for (unsigned i = 0; i < trace->files->len; i++) {
        const struct trace_file *file = trace_file(trace, i);
        selection->files[i] =
            path_filter_judge_names(filter, file->path, file->opened_as, file->is_runtime);
        any = any || ((file->is_read || with_lookups) &&
                      globs_match_names(filter->include, file->path, file->opened_as));
    }
    if (is_given(filter->include) && !any) {
        g_autofree char *globs = g_strjoinv("' or '", (char **)filter->include);
        bool is_relative = strchr(*filter->include, '/') && !strchr("/*", **filter->include);
        note_mismatch(selection, "no file matches '%s'; %s", globs,
                      is_relative
                          ? "a glob with a / matches the whole path, so start it with / or */"
                          : "'readscope report --by file --all' lists them");
    }
}

static void select_phases(struct trace_selection *selection, const char *const *wanted)
{
    const struct trace *trace = selection->trace;
    g_autofree const char **names = g_new0(const char *, trace->phases->len + 1);
    selection->phases = g_new(bool, trace->phases->len);
    for (unsigned i = 0; i < trace->phases->len; i++) {
        names[i] = trace_phase(trace, i)->name;
        selection->phases[i] = !is_given(wanted);
    }
    for (; is_given(wanted); wanted++) {
        uint32_t phase = trace_find_phase(trace, *wanted);
        if (phase != TRACE_NONE) {
            selection->phases[phase] = true;
            continue;
        }
        g_autofree char *ending = suggest_ending(*wanted, names);
        note_mismatch(selection, "no phase is named '%s'%s", *wanted, ending);
    }
}

static void select_processes(struct trace_selection *selection, const char *const *pids)
{
    const struct trace *trace = selection->trace;
    selection->processes = g_new(bool, trace->processes->len);
    for (unsigned i = 0; i < trace->processes->len; i++)
        selection->processes[i] = !is_given(pids);
    for (; is_given(pids); pids++) {
        uint64_t pid;
        bool is_number = parse_count(*pids, &pid, NULL), found = false;
        for (unsigned i = 0; is_number && i < trace->processes->len; i++)
            if (trace_process(trace, i)->pid == pid)
                found = selection->processes[i] = true;
        if (!found)
            note_mismatch(selection,
                          "no process has pid %s; 'readscope report --by process' lists them",
                          *pids);
    }
}

uint32_t trace_find_window(const GArray *windows, uint64_t time_ns)
{
    const struct trace_window *window = last_starting_by(windows, time_ns);
    return window && time_ns < window->end_ns ? window - (const struct trace_window *)windows->data
                                              : TRACE_NONE;
}

struct trace_selection *trace_select(const struct trace *trace, const struct trace_filter *filter)
{
    static const struct trace_filter DEFAULT = {0};
    filter = filter ? filter : &DEFAULT;
    struct trace_selection *selection =
        on_heap((struct trace_selection){.trace = trace,
                                         .is_running = filter->is_running,
                                         .complete = true,
                                         .warnings = pointers_freed_by(g_free)});
    select_files(selection, &filter->paths, filter->with_lookups);
    select_phases(selection, filter->phases);
    select_processes(selection, filter->pids);
    selection->windows = filter->windows ? g_array_ref(filter->windows) : NULL;
    warnings_gather(selection, &filter->paths);
    return selection;
}

void trace_selection_free(struct trace_selection *selection)
{
    free_all(selection->files, selection->phases, selection->processes);
    g_clear_pointer(&selection->windows, g_array_unref);
    free_all(selection->mismatch, selection->warnings, selection);
}
