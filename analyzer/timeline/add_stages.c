/* Puts a log's stages on the trace's clock, as tracks. */
#include "analyzer/timeline/inputs.h"

static struct timeline_clock clock_of(const struct timeline *timeline,
                                      const struct ib_passage *passage)
{
    return passage->start.machine < timeline->stage_clocks->len
               ? g_array_index(timeline->stage_clocks, struct timeline_clock,
                               passage->start.machine)
               : (struct timeline_clock){.is_foreign = true};
}

bool timeline_place_passage(const struct timeline *timeline, const struct ib_passage *passage,
                            struct timeline_span *span)
{
    struct timeline_clock clock = clock_of(timeline, passage);
    *span = (struct timeline_span){
        passage->start.ns + clock.shift_ns, passage->end_ns + clock.shift_ns,
        .detail = passage->request ? passage->request->id : NULL, .ms = passage->ms};
    return !clock.is_foreign && timeline_overlaps_run(timeline, span->start_ns, span->end_ns);
}

/*
 * Where the log names a traced host, another machine's stamps have no place unless a merge has
 * calibrated them. Calibrated ones go back to the traced host's own clock.
 */
static void set_clocks(struct timeline *timeline, const char *name, int64_t shift_ns)
{
    const GArray *machines = timeline->log->machines;
    const struct ib_machine *home = NULL;
    bool names_traced_host = false;
    FOR_EACH(const struct ib_machine, machine, machines) {
        bool is_traced = find_host_named(timeline->trace, machine->host) != TRACE_NONE;
        if (machine->reference &&
            (!home || (is_traced && find_host_named(timeline->trace, home->host) == TRACE_NONE)))
            home = machine;
        names_traced_host |= is_traced;
    }
    bool has_warned = false;
    FOR_EACH(const struct ib_machine, machine, machines) {
        bool is_traced = find_host_named(timeline->trace, machine->host) != TRACE_NONE;
        int64_t to_own_ns =
            is_traced || !machine->reference ? machine->to_own_clock_ns : home->to_own_clock_ns;
        struct timeline_clock clock = {
            CLAMP(shift_ns + to_own_ns, -SLICE_INTEGER_LIMIT, SLICE_INTEGER_LIMIT - 1),
            .is_foreign = names_traced_host && !is_traced && *machine->host && !machine->reference};
        if (clock.is_foreign && !has_warned)
            strings_add(
                timeline->warnings,
                "%s: stages on %s have no place beside the reads, since that machine was not "
                "traced and has a clock of its own",
                name, machine->host);
        has_warned |= clock.is_foreign;
        g_array_append_val(timeline->stage_clocks, clock);
    }
}

struct narrowing {
    const struct timeline *timeline;
    struct input_times *times;
    int64_t shift_ns;
    bool *is_of_run; /* for each request */
};

static bool survey(void *context, const struct ib_passage *passage)
{
    struct narrowing *narrowing = context;
    struct timeline_span span;
    if (timeline_place_passage(narrowing->timeline, passage, &span) && passage->request)
        narrowing->is_of_run[passage->request->number] = true;
    struct timeline_clock clock = clock_of(narrowing->timeline, passage);
    if (!clock.is_foreign) {
        struct input_times *times = narrowing->times;
        int64_t own_ns =
            CLAMP(clock.shift_ns - narrowing->shift_ns, -SLICE_INTEGER_LIMIT, SLICE_INTEGER_LIMIT);
        times->first_ns =
            MIN(times->first_ns, CLAMP(passage->start.ns + own_ns, 0, SLICE_INTEGER_LIMIT));
        times->last_ns =
            MAX(times->last_ns, CLAMP(passage->end_ns + own_ns, 0, SLICE_INTEGER_LIMIT));
    }
    return true;
}

/* A request of this run keeps its stages on other machines, which may be why it was slow. */
static bool is_of_run(void *context, const struct ib_passage *passage)
{
    const struct narrowing *narrowing = context;
    struct timeline_span span;
    return timeline_place_passage(narrowing->timeline, passage, &span) ||
           (clock_of(narrowing->timeline, passage).is_foreign && passage->request &&
            narrowing->is_of_run[passage->request->number]);
}

static void visit_passages(const struct ib_log *log, size_t stage,
                           bool (*visit)(void *context, const struct ib_passage *passage),
                           void *context)
{
    struct ib_passage own;
    if (stage >= IB_STAGE_COUNT) {
        FOR_EACH(const struct ib_passage, passage, ib_custom_stage(log, stage)->passages)
            visit(context, passage);
        return;
    }
    FOR_EACH_POINTER(const struct ib_request, request, log->requests)
        if (ib_request_stage(request, stage, &own))
            visit(context, &own);
}

/* To the stage that was added last. */
static bool add_span(void *context, const struct ib_passage *passage)
{
    const struct timeline *timeline = context;
    struct timeline_stage *stage = timeline_stage(timeline, timeline->stages->len - 1);
    struct timeline_span span;
    if (!timeline_place_passage(timeline, passage, &span))
        return false;
    span.name = stage->name;
    g_array_append_val(stage->spans, span);
    return true;
}

static void add_stage(struct timeline *timeline, size_t index)
{
    bool is_custom = index >= IB_STAGE_COUNT;
    const char *name = ib_stage_name(timeline->log, index);
    struct timeline_stage stage = {is_custom ? STAGE_CUSTOM : STAGE_BUILT_IN, g_strdup(name),
                                   is_custom ? name : ib_stages[index].label,
                                   array_of(struct timeline_span)};
    g_array_append_val(timeline->stages, stage);
    visit_passages(timeline->log, index, add_span, timeline);
    if (stage.spans->len > 0)
        add_track(timeline, is_custom ? "Custom stages" : "Inference stages", stage.label,
                  g_array_ref(stage.spans));
}

bool timeline_add_stages(struct timeline *timeline, const char *const *paths, int64_t offset_ns,
                         GError **error)
{
    const struct trace *trace = timeline->trace;
    int64_t run_ns = trace->hosts->len > 0 ? trace_host(trace, 0)->realtime_ns : 0;
    struct ib_log *log = timeline->log = ib_log_new(CLAMP(run_ns, 0, SLICE_INTEGER_LIMIT));
    for (const char *const *path = paths; *path; path++)
        if (!ib_log_read_path(log, *path, error))
            return false;
    ib_log_finish(log);
    g_ptr_array_extend_and_steal(timeline->warnings, ib_log_warnings(log));

    g_autofree char *name = g_strjoinv(", ", (char **)paths);
    struct input_times times = {name, CLOCK_OF_UNIX, 0, INT64_MAX, INT64_MIN, offset_ns};
    guint count = log->requests->len;
    g_autofree bool *of_run = g_new0(bool, count);
    struct narrowing narrowing = {timeline, &times, input_shift_ns(timeline, &times, 0), of_run};
    set_clocks(timeline, name, narrowing.shift_ns);
    for (size_t stage = 0; stage < ib_stage_count(log); stage++)
        visit_passages(log, stage, survey, &narrowing);
    if (times.first_ns > times.last_ns)
        return fail(error, "%s: no request has a whole stage; `readscope ib-trace` tells more",
                    name);
    if (!check_overlap(timeline, &times, error))
        return false;

    /* A log usually spans more than one run. */
    ib_log_narrow(log, is_of_run, &narrowing);
    if (log->requests->len < count)
        strings_add(timeline->warnings,
                    "%s: %u of %u request%s had a stage during the run; the rest are left out",
                    name, log->requests->len, count, plural(count));
    for (size_t stage = 0; stage < ib_stage_count(log); stage++)
        add_stage(timeline, stage);
    sort_tracks(timeline);
    return true;
}
