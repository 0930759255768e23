/* The stages of ib_trace's requests, as tracks. */
#include "analyzer/timeline/align.h"

#include "analyzer/base/error.h"
#include "analyzer/base/units.h"

bool timeline_stage_time(const struct timeline *timeline, const struct ib_request *request,
                         const struct ib_stage *stage, struct ib_stage_time *time)
{
    if (!ib_request_stage(request, stage, time))
        return false;
    time->start_ns += timeline->stage_shift_ns;
    time->end_ns += timeline->stage_shift_ns;
    return timeline_overlaps_run(timeline, time->start_ns, time->end_ns);
}

static void find_range(const struct ib_log *log, struct input_times *times)
{
    times->first_ns = INT64_MAX;
    times->last_ns = INT64_MIN;
    for (size_t i = 0; i < log->requests->len; i++) {
        for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
            struct ib_stage_time time;
            if (ib_request_stage(log->requests->pdata[i], &ib_stages[stage], &time)) {
                times->first_ns = MIN(times->first_ns, time.start_ns);
                times->last_ns = MAX(times->last_ns, time.end_ns);
            }
        }
    }
}

static bool took_part(const struct timeline *timeline, const struct ib_request *request)
{
    struct ib_stage_time time;
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
        if (timeline_stage_time(timeline, request, &ib_stages[stage], &time))
            return true;
    return false;
}

/* A log usually spans more than one run. */
static void keep_requests_of_run(struct timeline *timeline, const char *name)
{
    GPtrArray *requests = timeline->stages->requests;
    size_t kept = 0;
    for (size_t i = 0; i < requests->len; i++) {
        void *request = requests->pdata[i];
        if (took_part(timeline, request)) {
            requests->pdata[i] = requests->pdata[kept];
            requests->pdata[kept++] = request;
        }
    }
    if (kept < requests->len)
        g_ptr_array_add(timeline->warnings,
                        g_strdup_printf("%s: %zu of %u request%s had a stage during the run; the "
                                        "rest are left out",
                                        name, kept, requests->len, plural(requests->len)));
    g_ptr_array_set_size(requests, (int)kept);
}

static void add_track(struct timeline *timeline, const struct ib_stage *stage)
{
    struct timeline_track *track = NULL;
    for (size_t i = 0; i < timeline->stages->requests->len; i++) {
        const struct ib_request *request = timeline->stages->requests->pdata[i];
        struct ib_stage_time time;
        if (!timeline_stage_time(timeline, request, stage, &time))
            continue;
        if (!track)
            track = timeline_add_track(timeline, "Inference stages", stage->label);
        struct timeline_span span = {time.start_ns, time.end_ns, stage->name, request->id};
        g_array_append_val(track->spans, span);
    }
    if (track)
        timeline_sort_track(track);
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
    struct input_times times = {.name = name, .clock = CLOCK_OF_UNIX, .offset_ns = offset_ns};
    find_range(log, &times);
    if (times.first_ns > times.last_ns)
        return fail(error, "%s: no request has a whole stage; `readscope ib-trace` tells more",
                    name);
    if (!timeline_align(timeline, &times, &timeline->stage_shift_ns, error))
        return false;
    keep_requests_of_run(timeline, name);
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++)
        add_track(timeline, &ib_stages[stage]);
    return true;
}
