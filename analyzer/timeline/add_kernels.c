/* Puts a profiler's kernels and annotated ranges on the trace's clock, as tracks. */
#include "analyzer/timeline/inputs.h"

static uint32_t find_host_of_process(const struct trace *trace, int64_t pid)
{
    FOR_EACH(struct trace_process, process, trace->processes)
        if (process->pid == pid)
            return process->host;
    return TRACE_NONE;
}

/* Each host has a boot clock of its own. Where the profiler names none, only a pid tells which. */
static void set_clocks(struct timeline *timeline, struct input_times *times)
{
    const struct kernel_trace *kernels = timeline->kernels;
    const struct trace *trace = timeline->trace;
    const GPtrArray *hosts = kernels->source_hosts;
    g_autofree int64_t *pids = g_new0(int64_t, hosts->len);
    FOR_EACH(const struct kernel_run, run, kernels->runs)
        pids[run->source] = pids[run->source] > 0 ? pids[run->source] : run->pid;
    bool names_traced_host = false, has_warned = false;
    FOR_EACH_POINTER(const char, name, hosts)
        names_traced_host |= find_host_named(trace, name) != TRACE_NONE;
    for (guint i = 0; i < hosts->len; i++) {
        const char *name = hosts->pdata[i];
        struct timeline_clock clock = {.host = find_host_named(trace, name)};
        if (clock.host == TRACE_NONE) {
            uint32_t host = find_host_of_process(trace, pids[i]);
            clock.is_foreign =
                kernels->has_several_clocks && *name &&
                (names_traced_host || (host == TRACE_NONE && strcmp(name, hosts->pdata[0]) != 0));
            clock.host = host == TRACE_NONE ? 0 : host;
        }
        if (clock.is_foreign && !has_warned)
            strings_add(timeline->warnings,
                        "%s: kernels on %s are left out, since the trace has no clock of that host",
                        times->name, name);
        has_warned |= clock.is_foreign;
        clock.shift_ns = input_shift_ns(timeline, times, clock.host);
        g_array_append_val(timeline->kernel_clocks, clock);
    }
}

/* It is enough that one host's kernels, or the work of the CPU, overlap the run. */
static bool check_times(const struct timeline *timeline, struct input_times *times, GError **error)
{
    const struct kernel_trace *kernels = timeline->kernels;
    bool has_host = false;
    FOR_EACH(const struct kernel_run, run, kernels->runs) {
        const struct timeline_clock *clock = timeline_clock_of_run(timeline, run);
        int64_t ns = kernel_run_start_ns(run);
        if (clock->is_foreign)
            continue;
        if (timeline_overlaps_run(timeline, ns + clock->shift_ns, ns + clock->shift_ns))
            return true;
        times->host = has_host ? times->host : clock->host;
        has_host = true;
        if (clock->host == times->host) {
            times->first_ns = MIN(times->first_ns, ns);
            times->last_ns = MAX(times->last_ns, ns);
        }
    }
    if (times->first_ns > times->last_ns)
        return fail(error, "%s: there is no kernel launch in it", times->name);
    return check_overlap(timeline, times, error);
}

static bool place(const struct timeline *timeline, int64_t shift_ns, int64_t start_ns,
                  int64_t length_ns, struct timeline_span *span)
{
    span->start_ns = start_ns + shift_ns;
    span->end_ns = MIN(start_ns + length_ns, SLICE_INTEGER_LIMIT) + shift_ns;
    span->ms = (double)length_ns / 1e6;
    return timeline_overlaps_run(timeline, span->start_ns, span->end_ns);
}

static void add_to_track(struct timeline *timeline, GHashTable *tracks, const char *group,
                         const char *name, struct timeline_span span)
{
    GArray *spans = g_hash_table_lookup(tracks, name);
    if (!spans) {
        add_track(timeline, group, name, spans = array_of(struct timeline_span));
        g_hash_table_insert(tracks, g_strdup(name), spans);
    }
    g_array_append_val(spans, span);
}

static void add_kernel_tracks(struct timeline *timeline, GHashTable *tracks)
{
    FOR_EACH(const struct kernel_run, run, timeline->kernels->runs) {
        const struct timeline_clock *clock = timeline_clock_of_run(timeline, run);
        if (clock->is_foreign)
            continue;
        struct timeline_span span = {.name = kernel_trace_name(timeline->kernels, run)};
        bool names_host = timeline->kernels->has_several_clocks && timeline->trace->hosts->len > 1;
        const char *on = names_host ? " on " : "";
        const char *host = names_host ? trace_host(timeline->trace, clock->host)->name : "";
        char track[320];
        if (run->has_call &&
            place(timeline, clock->shift_ns, run->call_start_ns, run->call_ns, &span)) {
            g_snprintf(track, sizeof track, "Launches of pid %" PRId64 "%s%s", run->pid, on, host);
            add_to_track(timeline, tracks, "Kernels", track, span);
        }
        if (run->has_execution &&
            place(timeline, clock->shift_ns, run->gpu_start_ns, run->gpu_ns, &span)) {
            g_snprintf(track, sizeof track, "GPU %d%s%s", run->device, on, host);
            add_to_track(timeline, tracks, "Kernels", track, span);
        }
    }
}

/* Ranges whose names differ only in a last number, as in ProfilerStep#7, are one stage. */
static GArray *spans_of_stage(struct timeline *timeline, GHashTable *stages, const char *range)
{
    const char *mark = strrchr(range, '#');
    bool is_numbered =
        mark && mark > range && mark[1] && !mark[1 + strspn(mark + 1, G_CSET_DIGITS)];
    g_autofree char *name = g_strndup(range, is_numbered ? (size_t)(mark - range) : strlen(range));
    GArray *spans = g_hash_table_lookup(stages, name);
    if (!spans) {
        struct timeline_stage stage = {STAGE_RANGE, g_steal_pointer(&name), NULL,
                                       spans = array_of(struct timeline_span)};
        stage.label = stage.name;
        g_array_append_val(timeline->stages, stage);
        g_hash_table_insert(stages, stage.name, spans);
    }
    return spans;
}

static void add_ranges(struct timeline *timeline, GHashTable *tracks,
                       const struct input_times *times)
{
    g_autoptr(GHashTable) stages = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t shift_ns = input_shift_ns(timeline, times, 0);
    FOR_EACH(const struct annotated_range, range, timeline->kernels->ranges) {
        struct timeline_span span = {.name =
                                         timeline->kernels->range_names.texts->pdata[range->name]};
        if (!place(timeline, shift_ns, range->start_ns, range->ns, &span))
            continue;
        char track[64];
        g_snprintf(track, sizeof track, "Ranges of pid %" PRId64, range->pid);
        add_to_track(timeline, tracks, "Annotated ranges", track, span);
        g_array_append_val(spans_of_stage(timeline, stages, span.name), span);
    }
}

bool timeline_add_kernels(struct timeline *timeline, const char *path, int64_t offset_ns,
                          GError **error)
{
    struct kernel_trace *kernels = timeline->kernels = kernel_trace_read(path, NULL, NULL, error);
    if (!kernels)
        return false;
    warnings_add_all(timeline->warnings, kernels->warnings);
    struct input_times times = {strcmp(path, "-") == 0 ? "standard input" : path,
                                kernels->format == KERNELS_KINETO ? CLOCK_OF_UNIX : CLOCK_OF_BOOT,
                                0,
                                kernels->first_cpu_ns,
                                kernels->last_cpu_ns,
                                offset_ns};
    set_clocks(timeline, &times);
    if (!check_times(timeline, &times, error))
        return false;
    if (kernels->runs->len == 0 && kernels->ranges->len == 0)
        strings_add(timeline->warnings,
                    "%s: has no kernel and no annotated range; mark ranges with "
                    "torch.profiler.record_function",
                    times.name);
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_kernel_tracks(timeline, tracks);
    add_ranges(timeline, tracks, &times);
    sort_tracks(timeline);
    return true;
}
