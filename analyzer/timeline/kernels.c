/* Kernel launches and executions, as tracks. */
#include "analyzer/timeline/align.h"

#include "analyzer/base/error.h"

#include <inttypes.h>

/* Each host has a boot clock of its own, and only a pid tells which one the profiler ran on. */
static uint32_t find_host(const struct trace *trace, const struct kernel_trace *kernels)
{
    int64_t pid = kernel_trace_run(kernels, 0)->pid;
    for (size_t i = 0; i < trace->processes->len; i++)
        if (trace_process(trace, i)->pid == pid)
            return trace_process(trace, i)->host;
    return 0;
}

static void add_span(struct timeline *timeline, GHashTable *tracks, const char *track_name,
                     struct timeline_span span)
{
    span.start_ns += timeline->kernel_shift_ns;
    span.end_ns = MIN(span.end_ns, SLICE_INTEGER_LIMIT) + timeline->kernel_shift_ns;
    if (!timeline_overlaps_run(timeline, span.start_ns, span.end_ns))
        return;
    struct timeline_track *track = g_hash_table_lookup(tracks, track_name);
    if (!track) {
        track = timeline_add_track(timeline, "Kernels", track_name);
        g_hash_table_insert(tracks, track->name, track);
    }
    g_array_append_val(track->spans, span);
}

static void add_tracks(struct timeline *timeline)
{
    size_t first_track = timeline->tracks->len;
    g_autoptr(GHashTable) tracks = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < timeline->kernels->runs->len; i++) {
        const struct kernel_run *run = kernel_trace_run(timeline->kernels, i);
        const char *kernel = kernel_trace_name(timeline->kernels, run);
        char track[64];
        if (run->has_call) {
            g_snprintf(track, sizeof track, "Launches of pid %" PRId64, run->pid);
            add_span(timeline, tracks, track,
                     (struct timeline_span){run->call_start_ns, run->call_start_ns + run->call_ns,
                                            kernel, NULL});
        }
        if (run->has_execution) {
            g_snprintf(track, sizeof track, "GPU %d", run->device);
            add_span(timeline, tracks, track,
                     (struct timeline_span){run->gpu_start_ns, run->gpu_start_ns + run->gpu_ns,
                                            kernel, NULL});
        }
    }
    for (size_t i = first_track; i < timeline->tracks->len; i++)
        timeline_sort_track(timeline->tracks->pdata[i]);
}

bool timeline_add_kernels(struct timeline *timeline, const char *path, int64_t offset_ns,
                          GError **error)
{
    g_autoptr(Input) input = input_open(path, error);
    struct kernel_trace *kernels = input ? kernel_trace_read(input, NULL, NULL, error) : NULL;
    timeline->kernels = kernels;
    if (!kernels)
        return false;
    if (kernels->runs->len == 0)
        return fail(error, "%s: there is no kernel launch in it", input_name(input));

    struct input_times times = {
        .name = input_name(input),
        .clock = kernels->format == KERNELS_ROCPROF ? CLOCK_OF_BOOT : CLOCK_OF_UNIX,
        .host = timeline->kernel_host = find_host(timeline->trace, kernels),
        .first_ns = kernel_run_start_ns(kernel_trace_run(kernels, 0)),
        .last_ns = kernel_run_start_ns(kernel_trace_run(kernels, kernels->runs->len - 1)),
        .offset_ns = offset_ns,
    };
    if (!timeline_align(timeline, &times, &timeline->kernel_shift_ns, error))
        return false;
    add_tracks(timeline);
    return true;
}
