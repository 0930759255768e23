/* Pairs each span_begin with its span_end, which may come first where logs were merged. */
#include "analyzer/streams/ib_trace/reading.h"

enum {
    /* Ids are meant to be unique; this bounds the search where one is used again and again. */
    MOST_HALVES_SEARCHED = 64
};

/* Logging takes time, so a span's stamps and its own length always differ a little. */
#define CLOCK_STEP_MS 100.0

static const struct span_kind {
    const char *name;
    enum ib_point begin, end;
    const char *components[2]; /* that IB-Robot logs it from */
} span_kinds[] = {
    {"preprocess", IB_PREPROCESS_BEGIN, IB_PREPROCESS_END, {"policy.preprocess"}},
    {"model_call", IB_INFERENCE_BEGIN, IB_INFERENCE_END, {"policy.inference", "cloud_inference"}},
    {"postprocess", IB_POSTPROCESS_BEGIN, IB_POSTPROCESS_END, {"policy.postprocess"}},
    {"cloud_roundtrip", IB_NETWORK_BEGIN, IB_NETWORK_END, {"policy"}},
    {"queue_refill", IB_NO_POINT, IB_REFILL, {"action_dispatcher.queue"}},
    {"action_chunk_publish", IB_NO_POINT, IB_ACTIONS_PUBLISHED, {"policy.postprocess"}},
    {"dispatch_decode", IB_NO_POINT, IB_DECODED, {"action_dispatcher.decode"}},
    {"first_action_execute", IB_NO_POINT, IB_EXECUTED, {"action_dispatcher.execute"}},
};

enum origin {
    ORIGIN_UNSAID,
    ORIGIN_BUILT_IN,
    ORIGIN_USER,
};

/* Whatever one half leaves out, the other may say. */
struct half {
    struct ib_request *request;
    char *name, *component; /* or NULL */
    enum origin origin;
    struct ib_stamp time;
    double reported_ms; /* NaN if there is none */
    bool is_end, is_ok;
};

static void clear_half(void *pointer)
{
    struct half *half = pointer;
    free_all(half->name, half->component);
}

static const struct span_kind *kind_of(const char *name, const char *component)
{
    FOR_EACH_IN(kind, span_kinds, G_N_ELEMENTS(span_kinds))
        if (strcmp(name, kind->name) == 0 &&
            (!component || g_strcmp0(component, kind->components[0]) == 0 ||
             g_strcmp0(component, kind->components[1]) == 0))
            return kind;
    return NULL;
}

static bool repeats_another(const struct ib_request *request, const struct span_kind *kind,
                            const struct half *begin, const struct half *end)
{
    /* The same times again are one span that two handlers logged. */
    return request->evidence[kind->end] == IB_FROM_SPAN &&
           (request->times[kind->end].ns != end->time.ns ||
            (kind->begin != IB_NO_POINT && request->times[kind->begin].ns != begin->time.ns));
}

static double length_of(struct ib_log *log, const char *name, const struct ib_request *request,
                        const struct half *begin, const struct half *end)
{
    if (isnan(end->reported_ms))
        return ib_ms_between(log, begin->time, end->time, name, request);
    if (end->reported_ms < 0) {
        ib_note_stage_problem(log, IB_ENDS_BEFORE_START, name, request);
        return NAN;
    }
    if (begin->time.machine == end->time.machine &&
        fabs((double)(end->time.ns - begin->time.ns) / 1e6 - end->reported_ms) > CLOCK_STEP_MS)
        ib_note_stage_problem(log, IB_CLOCK_STEP, name, request);
    return end->reported_ms;
}

static void complete_built_in(struct ib_log *log, struct ib_request *request,
                              const struct span_kind *kind, const struct half *begin,
                              const struct half *end)
{
    enum ib_evidence evidence = end->is_ok ? IB_FROM_SPAN : IB_FROM_FAILED_SPAN;
    request->has_failed_span |= !end->is_ok;
    if (end->is_ok && repeats_another(request, kind, begin, end)) {
        evidence = IB_FROM_REPEATED_SPAN;
        ib_note_stage_problem(log, IB_REPEATED_SPAN, kind->name, request);
    }
    if (kind->begin != IB_NO_POINT)
        ib_request_offer(request, kind->begin, evidence, begin->time);
    unsigned stage = ib_points[kind->end].stage;
    if (!ib_request_offer(request, kind->end, evidence, end->time) || evidence != IB_FROM_SPAN)
        return;
    double ms = length_of(log, stage == IB_NO_STAGE ? kind->name : ib_stages[stage].name, request,
                          begin, end);
    if (stage != IB_NO_STAGE)
        request->ms[stage] = ms;
}

static void complete(struct ib_log *log, const struct half *begin, const struct half *end)
{
    struct ib_request *request = begin->request ?: end->request;
    const char *name = end->name ?: begin->name;
    enum origin origin = end->origin ?: begin->origin;
    if (!name)
        return;
    const struct span_kind *kind =
        origin == ORIGIN_USER ? NULL : kind_of(name, end->component ?: begin->component);
    if (kind && request)
        complete_built_in(log, request, kind, begin, end);
    if (kind || origin == ORIGIN_BUILT_IN)
        return;
    double ms = end->is_ok ? length_of(log, name, request, begin, end) : 0;
    if (isnan(ms))
        return;
    struct ib_passage passage = {request, begin->time, ib_end_of(begin->time.ns, end->time.ns, ms),
                                 ib_rounded(ms), IB_FROM_SPAN};
    ib_collect_custom_span(log, name, request, end->is_ok ? &passage : NULL);
}

/* The place of the other half of `half`, or -1. */
static int find_partner(const GArray *halves, const struct half *half)
{
    for (int i = (int)halves->len - 1; i >= MAX((int)halves->len - MOST_HALVES_SEARCHED, 0); i--) {
        const struct half *other = &g_array_index(halves, struct half, i);
        if (other->is_end != half->is_end &&
            (!other->request || !half->request || other->request == half->request) &&
            (!other->name || !half->name || strcmp(other->name, half->name) == 0))
            return i;
    }
    return -1;
}

static char *copy_of(struct slice text)
{
    return text.length > 0 ? g_strndup(text.text, text.length) : NULL;
}

static struct half half_of(struct ib_log *log, struct ib_request *request,
                           const struct ib_event *event, bool is_end)
{
    struct slice origin = ib_field(event, IB_FIELD_ORIGIN),
                 status = ib_field(event, IB_FIELD_STATUS);
    return (struct half){.request = request,
                         .name = copy_of(ib_field(event, IB_FIELD_SPAN_NAME)),
                         .component = copy_of(ib_field(event, IB_FIELD_COMPONENT)),
                         .origin = origin.length == 0             ? ORIGIN_UNSAID
                                   : slice_is(origin, "built-in") ? ORIGIN_BUILT_IN
                                                                  : ORIGIN_USER,
                         .time = event->time,
                         .reported_ms = ib_number_in(log, event, IB_FIELD_DURATION_NS) / 1e6,
                         .is_end = is_end,
                         .is_ok = status.length == 0 || slice_is(status, "ok")};
}

void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end)
{
    if (ib_field(event, IB_FIELD_SPAN_ID).length == 0)
        return;
    struct half half = half_of(log, request, event, is_end);
    g_autofree char *id = copy_of(ib_field(event, IB_FIELD_SPAN_ID));
    GArray *halves = g_hash_table_lookup(log->open_spans, id);
    if (!halves) {
        halves = array_of(struct half);
        g_array_set_clear_func(halves, clear_half);
        g_hash_table_insert(log->open_spans, g_steal_pointer(&id),
                            g_array_append_val(halves, half));
        return;
    }
    int place = find_partner(halves, &half);
    if (place < 0) {
        g_array_append_val(halves, half);
        return;
    }
    const struct half *partner = &g_array_index(halves, struct half, place);
    complete(log, is_end ? partner : &half, is_end ? &half : partner);
    clear_half(&half);
    if (g_array_remove_index(halves, place)->len == 0)
        g_hash_table_remove(log->open_spans, id);
}

void ib_finish_spans(struct ib_log *log)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, log->open_spans);
    for (void *halves; g_hash_table_iter_next(&each, NULL, &halves);)
        FOR_EACH(const struct half, half, (GArray *)halves)
            if (half->request && half->name && !half->is_end && half->origin != ORIGIN_BUILT_IN &&
                (half->origin == ORIGIN_USER || !kind_of(half->name, half->component)))
                half->request->has_open_stage = true;
    g_hash_table_remove_all(log->open_spans);
}
