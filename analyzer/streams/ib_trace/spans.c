/* Pairs each span_begin with its span_end, which may come first where logs were merged. */
#include "analyzer/streams/ib_trace/reading.h"

enum {
    /* Ids are meant to be unique; this bounds the search where one is used again and again. */
    MOST_HALVES_SEARCHED = 64
};

static const struct span_kind {
    const char *name;
    enum ib_point begin, end;
} span_kinds[] = {
    {"preprocess", IB_PREPROCESS_BEGIN, IB_PREPROCESS_END},
    {"model_call", IB_INFERENCE_BEGIN, IB_INFERENCE_END},
    {"postprocess", IB_POSTPROCESS_BEGIN, IB_POSTPROCESS_END},
    {"cloud_roundtrip", IB_NETWORK_BEGIN, IB_NETWORK_END},
    {"queue_refill", IB_NO_POINT, IB_REFILL},
    {"action_chunk_publish", IB_NO_POINT, IB_ACTIONS_PUBLISHED},
    {"dispatch_decode", IB_NO_POINT, IB_DECODED},
    {"first_action_execute", IB_NO_POINT, IB_EXECUTED},
};

struct half {
    struct ib_request *request;
    const struct span_kind *kind;
    struct ib_stamp time;
    bool is_end, is_ok;
};

static const struct span_kind *kind_named(struct slice name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(span_kinds); i++)
        if (slice_is(name, span_kinds[i].name))
            return &span_kinds[i];
    return NULL;
}

static bool agree(const void *a, const void *b)
{
    return !a || !b || a == b;
}

static bool repeats_another(const struct ib_request *request, const struct span_kind *kind,
                            const struct half *begin, const struct half *end)
{
    /* The same times again are one span that two handlers logged. */
    return request->evidence[kind->end] == IB_FROM_SPAN &&
           (request->time_ns[kind->end] != end->time.ns ||
            (kind->begin != IB_NO_POINT && request->time_ns[kind->begin] != begin->time.ns));
}

static void complete(struct ib_log *log, const struct half *begin, const struct half *end)
{
    struct ib_request *request = begin->request ? begin->request : end->request;
    const struct span_kind *kind = begin->kind ? begin->kind : end->kind;
    if (!request || !kind)
        return;
    enum ib_evidence evidence = end->is_ok ? IB_FROM_SPAN : IB_FROM_FAILED_SPAN;
    request->has_failed_span |= !end->is_ok;
    if (end->is_ok && repeats_another(request, kind, begin, end)) {
        evidence = IB_FROM_REPEATED_SPAN;
        ib_note_problem_at(log, IB_REPEATED_SPAN, "%s of request %s", kind->name, request->id);
    }
    if (kind->begin != IB_NO_POINT)
        ib_request_offer(request, kind->begin, evidence, begin->time);
    if (ib_request_offer(request, kind->end, evidence, end->time) &&
        kind->end >= IB_FIRST_TIMED_POINT)
        request->reported_ms[kind->end - IB_FIRST_TIMED_POINT] =
            (double)(end->time.ns - begin->time.ns) / 1e6;
}

/* The place of the other half of `half`, or -1. */
static int find_partner(const GArray *halves, const struct half *half)
{
    for (int i = (int)halves->len - 1; i >= MAX((int)halves->len - MOST_HALVES_SEARCHED, 0); i--) {
        const struct half *other = &g_array_index(halves, struct half, i);
        if (other->is_end != half->is_end && agree(other->request, half->request) &&
            agree(other->kind, half->kind))
            return i;
    }
    return -1;
}

void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end)
{
    struct slice name = event->fields[IB_FIELD_SPAN_NAME];
    struct half half = {.request = request,
                        .kind = kind_named(name),
                        .time = event->time,
                        .is_end = is_end,
                        .is_ok = slice_is(event->fields[IB_FIELD_STATUS], "ok")};
    if ((name.length > 0 && !half.kind) || event->fields[IB_FIELD_SPAN_ID].length == 0)
        return;

    GHashTable *open_spans = log->open_spans;
    const char *id = slice_assign(log->scratch, event->fields[IB_FIELD_SPAN_ID]);
    GArray *halves = g_hash_table_lookup(open_spans, id);
    if (!halves)
        g_hash_table_insert(open_spans, g_strdup(id),
                            halves = g_array_new(false, false, sizeof half));
    int place = find_partner(halves, &half);
    if (place < 0) {
        g_array_append_val(halves, half);
        return;
    }
    const struct half *partner = &g_array_index(halves, struct half, place);
    complete(log, is_end ? partner : &half, is_end ? &half : partner);
    if (g_array_remove_index(halves, place)->len == 0)
        g_hash_table_remove(open_spans, id);
}
