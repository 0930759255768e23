/* Puts other tools' stages and kernels on the trace's clock, as tracks. */
#include "analyzer/timeline/timeline.h"

enum input_clock {
    CLOCK_OF_UNIX,
    CLOCK_OF_BOOT,
};

struct input_times {
    const char *name;
    enum input_clock clock;
    uint32_t host;
    int64_t first_ns, last_ns;
    int64_t offset_ns;
};

/* Keeps the sums below from overflowing. */
static int64_t bounded(int64_t ns)
{
    return CLAMP(ns, -SLICE_INTEGER_LIMIT / 2, SLICE_INTEGER_LIMIT - 1);
}

static char *describe_time(int64_t ns, enum input_clock clock)
{
    if (clock == CLOCK_OF_BOOT || ns < 0)
        return g_strdup_printf("%.3f s", (double)ns / 1e9);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(ns / 1000000000);
    g_autofree char *seconds = g_date_time_format(time, "%F %T");
    return g_strdup_printf("%s.%03d", seconds, (int)(ns / 1000000 % 1000));
}

static char *describe_range(int64_t first_ns, int64_t last_ns, enum input_clock clock)
{
    g_autofree char *first = describe_time(first_ns, clock);
    g_autofree char *last = describe_time(last_ns, clock);
    return g_strdup_printf("from %s to %s %s", first, last,
                           clock == CLOCK_OF_BOOT ? "after boot" : "UTC");
}

/* Gives what to add to the input's times, or fails with both ranges if they miss the run. */
static bool align(const struct timeline *timeline, const struct input_times *input,
                  int64_t *shift_ns, GError **error)
{
    const struct trace *trace = timeline->trace;
    if (input->host >= trace->hosts->len)
        return fail(error, "%s: the trace has no clock to align %s with", trace->path, input->name);
    const struct trace_host *host = trace_host(trace, input->host);
    int64_t start_ns = bounded(input->clock == CLOCK_OF_BOOT ? host->boot_ns : host->realtime_ns);
    int64_t offset_ns = bounded(input->offset_ns);
    *shift_ns = CLAMP(offset_ns - start_ns, -SLICE_INTEGER_LIMIT, SLICE_INTEGER_LIMIT - 1);
    if (timeline_overlaps_run(timeline, input->first_ns + *shift_ns, input->last_ns + *shift_ns))
        return true;

    int64_t end_ns = start_ns + (int64_t)MIN(trace->duration_ns, SLICE_INTEGER_LIMIT);
    g_autofree char *run = describe_range(start_ns, end_ns, input->clock);
    g_autofree char *theirs =
        describe_range(input->first_ns + offset_ns, input->last_ns + offset_ns, input->clock);
    return fail(
        error,
        "%s: does not overlap the run: its events are %s%s, and the run is %s. If it is of "
        "this run on another clock, give --clock-offset; %+.3f would make both start together",
        input->name, theirs, offset_ns ? " with the offset" : "", run,
        (double)(start_ns - input->first_ns) / 1e9);
}

static struct timeline_track *new_track(struct timeline *timeline, const char *group,
                                        const char *name)
{
    struct timeline_track *track = g_new(struct timeline_track, 1);
    *track = (struct timeline_track){group, g_strdup(name), array_of(struct timeline_span)};
    g_ptr_array_add(timeline->tracks, track);
    return track;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct timeline_span *)a)->start_ns,
                   ((const struct timeline_span *)b)->start_ns);
}

static void sort_tracks(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->tracks->len; i++)
        g_array_sort(((struct timeline_track *)timeline->tracks->pdata[i])->spans, compare_starts);
}

bool timeline_stage_span(const struct timeline *timeline, const struct ib_request *request,
                         const struct ib_stage *stage, struct timeline_span *span)
{
    struct ib_stage_time time;
    if (!ib_request_stage(request, stage, &time))
        return false;
    *span = (struct timeline_span){time.start_ns + timeline->stage_shift_ns,
                                   time.end_ns + timeline->stage_shift_ns, stage->name, request->id,
                                   time.ms};
    return timeline_overlaps_run(timeline, span->start_ns, span->end_ns);
}

/* A log usually spans more than one run, and only this one's requests are kept. */
static void add_stage_tracks(struct timeline *timeline, const char *name)
{
    GPtrArray *requests = timeline->stages->requests;
    g_autofree bool *took_part = g_new0(bool, requests->len);
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
        GArray *spans = NULL;
        struct timeline_span span;
        for (size_t i = 0; i < requests->len; i++) {
            if (!timeline_stage_span(timeline, requests->pdata[i], &ib_stages[stage], &span))
                continue;
            if (!spans)
                spans = new_track(timeline, "Inference stages", ib_stages[stage].label)->spans;
            timeline->stage_spans[stage] = g_array_append_val(spans, span);
            took_part[i] = true;
        }
    }
    sort_tracks(timeline);

    size_t kept = 0;
    for (size_t i = 0; i < requests->len; i++) {
        void *request = requests->pdata[i];
        if (took_part[i]) {
            requests->pdata[i] = requests->pdata[kept];
            requests->pdata[kept++] = request;
        }
    }
    if (kept < requests->len)
        strings_add(timeline->warnings,
                    "%s: %zu of %u request%s had a stage during the run; the rest are left out",
                    name, kept, requests->len, plural(requests->len));
    g_ptr_array_set_size(requests, (int)kept);
}

bool timeline_add_stages(struct timeline *timeline, const char *const *paths, int64_t offset_ns,
                         GError **error)
{
    const struct trace *trace = timeline->trace;
    int64_t run_ns = trace->hosts->len > 0 ? trace_host(trace, 0)->realtime_ns : 0;
    struct ib_log *log = timeline->stages = ib_log_new(CLAMP(run_ns, 0, SLICE_INTEGER_LIMIT));
    for (const char *const *path = paths; *path; path++)
        if (!ib_log_read_path(log, *path, error))
            return false;
    ib_log_finish(log);
    g_ptr_array_extend_and_steal(timeline->warnings, ib_log_warnings(log));

    g_autofree char *name = g_strjoinv(", ", (char **)paths);
    struct input_times times = {.name = name,
                                .clock = CLOCK_OF_UNIX,
                                .first_ns = INT64_MAX,
                                .last_ns = INT64_MIN,
                                .offset_ns = offset_ns};
    for (size_t i = 0; i < log->requests->len; i++)
        ib_request_widen(log->requests->pdata[i], 0, &times.first_ns, &times.last_ns);
    if (times.first_ns > times.last_ns)
        return fail(error, "%s: no request has a whole stage; `readscope ib-trace` tells more",
                    name);
    if (!align(timeline, &times, &timeline->stage_shift_ns, error))
        return false;
    add_stage_tracks(timeline, name);
    return true;
}

/* Each host has a boot clock of its own, and only a pid tells which one the profiler ran on. */
static uint32_t find_host(const struct trace *trace, const struct kernel_trace *kernels)
{
    int64_t pid = kernel_trace_run(kernels, 0)->pid;
    FOR_EACH(struct trace_process, process, trace->processes)
        if (process->pid == pid)
            return process->host;
    return 0;
}

static void add_kernel_span(struct timeline *timeline, GHashTable *tracks, const char *track_name,
                            const struct kernel_run *run, int64_t start_ns, int64_t length_ns)
{
    int64_t shift_ns = timeline->kernel_shift_ns;
    struct timeline_span span = {start_ns + shift_ns,
                                 MIN(start_ns + length_ns, SLICE_INTEGER_LIMIT) + shift_ns,
                                 .name = kernel_trace_name(timeline->kernels, run)};
    if (!timeline_overlaps_run(timeline, span.start_ns, span.end_ns))
        return;
    struct timeline_track *track = g_hash_table_lookup(tracks, track_name);
    if (!track) {
        track = new_track(timeline, "Kernels", track_name);
        g_hash_table_insert(tracks, track->name, track);
    }
    g_array_append_val(track->spans, span);
}

static void add_kernel_tracks(struct timeline *timeline)
{
    g_autoptr(GHashTable) tracks = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct kernel_run, run, timeline->kernels->runs) {
        char track[64];
        if (run->has_call) {
            g_snprintf(track, sizeof track, "Launches of pid %" PRId64, run->pid);
            add_kernel_span(timeline, tracks, track, run, run->call_start_ns, run->call_ns);
        }
        if (run->has_execution) {
            g_snprintf(track, sizeof track, "GPU %d", run->device);
            add_kernel_span(timeline, tracks, track, run, run->gpu_start_ns, run->gpu_ns);
        }
    }
    sort_tracks(timeline);
}

bool timeline_add_kernels(struct timeline *timeline, const char *path, int64_t offset_ns,
                          GError **error)
{
    struct kernel_trace *kernels = kernel_trace_read(path, NULL, NULL, error);
    timeline->kernels = kernels;
    if (!kernels)
        return false;
    if (kernels->runs->len == 0)
        return fail(error, "%s: there is no kernel launch in it", path);

    struct input_times times = {
        .name = path,
        .clock = kernels->format == KERNELS_KINETO ? CLOCK_OF_UNIX : CLOCK_OF_BOOT,
        .host = timeline->kernel_host = find_host(timeline->trace, kernels),
        .first_ns = kernel_run_start_ns(kernel_trace_run(kernels, 0)),
        .last_ns = kernel_run_start_ns(kernel_trace_run(kernels, kernels->runs->len - 1)),
        .offset_ns = offset_ns,
    };
    if (!align(timeline, &times, &timeline->kernel_shift_ns, error))
        return false;
    add_kernel_tracks(timeline);
    return true;
}
