/* Stages that people add: each NAME_begin and NAME_end pair, and each span of their own. */
#include "analyzer/streams/ib_trace/reading.h"

struct edge {
    struct ib_request *request; /* or NULL */
    struct ib_stamp time;
    enum ib_evidence evidence;
    bool is_end;
};

/* NULL past the limit. */
static struct ib_custom_stage *stage_named(struct ib_log *log, const char *name)
{
    uint32_t number = names_find(&log->custom_names, name);
    if (number == NO_SUCH_NAME && log->custom_stages->len == IB_CUSTOM_STAGE_LIMIT) {
        ib_note_problem(log, IB_TOO_MANY_STAGES);
        return NULL;
    }
    if (number == NO_SUCH_NAME) {
        number = names_number(&log->custom_names, name);
        array_add(log->custom_stages,
                  (struct ib_custom_stage){log->custom_names.texts->pdata[number],
                                           array_of(struct ib_passage), 0, array_of(struct edge)});
    }
    return &g_array_index(log->custom_stages, struct ib_custom_stage, number);
}

void ib_collect_custom_span(struct ib_log *log, const char *name, struct ib_request *request,
                            const struct ib_passage *passage)
{
    struct ib_custom_stage *stage = stage_named(log, name);
    if (!stage)
        return;
    if (passage)
        g_array_append_vals(stage->passages, passage, 1);
    stage->failed += !passage;
    if (request) {
        request->has_custom_stage = true;
        request->has_failed_stage |= !passage;
    }
}

void ib_collect_edge(struct ib_log *log, struct ib_request *request, const struct ib_event *event)
{
    bool is_end = slice_ends_with(event->name, "_end");
    struct slice name = {event->name.text, event->name.length - strlen(is_end ? "_end" : "_begin")};
    struct ib_custom_stage *stage =
        name.length > 0 ? stage_named(log, slice_assign(log->scratch, name)) : NULL;
    if (stage)
        array_add(stage->edges,
                  (struct edge){request, event->time,
                                event->structured ? IB_FROM_JSON : IB_FROM_PAIRS, is_end});
}

int ib_compare_requests(const struct ib_request *a, const struct ib_request *b)
{
    return COMPARE(a ? a->number : UINT32_MAX, b ? b->number : UINT32_MAX);
}

/* Without a request, only a machine's own events belong together. */
static int compare_threads(const struct edge *a, const struct edge *b)
{
    return ib_compare_requests(a->request, b->request)
               ?: COMPARE(a->evidence, b->evidence)
                      ?: a->request ? 0 : COMPARE(a->time.machine, b->time.machine);
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return compare_threads(a, b) ?: COMPARE(a->time.ns, b->time.ns);
}

static void leave_unpaired(struct ib_log *log, const char *stage, const struct edge *edge)
{
    ib_note_stage_problem(log, IB_UNPAIRED, stage, edge->request);
    if (edge->request && !edge->is_end)
        edge->request->has_open_stage = true;
}

static void pair(struct ib_log *log, struct ib_custom_stage *stage, const struct edge *begin,
                 const struct edge *end)
{
    double ms = ib_ms_between(log, begin->time, end->time, stage->name, end->request);
    if (!isnan(ms))
        array_add(stage->passages, (struct ib_passage){end->request, begin->time, end->time.ns,
                                                       ib_rounded(ms), end->evidence});
    if (end->request)
        end->request->has_custom_stage = true;
}

/* An end closes the latest beginning, so a stage may nest, and a lost end spoils no other pair. */
static void pair_edges(struct ib_log *log, struct ib_custom_stage *stage)
{
    size_t ends = 0;
    FOR_EACH(const struct edge, edge, stage->edges)
        ends += edge->is_end;
    /* Then it is an event such as episode_end, and no stage. */
    if (ends == 0 || ends == stage->edges->len)
        return;
    g_array_sort(stage->edges, compare_edges);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    const struct edge *last = &g_array_index(stage->edges, struct edge, stage->edges->len - 1);
    FOR_EACH(struct edge, edge, stage->edges) {
        if (!edge->is_end)
            g_ptr_array_add(open, edge);
        else if (open->len > 0)
            pair(log, stage, g_ptr_array_steal_index(open, open->len - 1), edge);
        else
            leave_unpaired(log, stage->name, edge);
        if (edge < last && compare_threads(edge, edge + 1) == 0)
            continue;
        FOR_EACH_POINTER(const struct edge, begin, open)
            leave_unpaired(log, stage->name, begin);
        g_ptr_array_set_size(open, 0);
    }
}

static int compare_passages(const void *left, const void *right)
{
    const struct ib_passage *a = left, *b = right;
    return ib_compare_requests(a->request, b->request)
               ?: COMPARE(b->evidence, a->evidence)
                      ?: COMPARE(a->start.ns, b->start.ns) ?: COMPARE(a->end_ns, b->end_ns);
}

/* Of one request, the best form counts; and the same times again are what two handlers logged. */
static void drop_twins(GArray *passages)
{
    g_array_sort(passages, compare_passages);
    struct ib_passage *all = (struct ib_passage *)passages->data;
    size_t kept = 0;
    for (size_t i = 0; i < passages->len; i++) {
        const struct ib_passage *last = kept > 0 ? &all[kept - 1] : NULL;
        if (!last || last->request != all[i].request ||
            (last->evidence == all[i].evidence &&
             (!last->request || last->start.ns == last->end_ns ||
              compare_passages(last, &all[i]) != 0)))
            all[kept++] = all[i];
    }
    g_array_set_size(passages, kept);
}

void ib_finish_custom_stages(struct ib_log *log, int64_t zone_offset_ns)
{
    FOR_EACH(struct ib_custom_stage, stage, log->custom_stages) {
        FOR_EACH(struct ib_passage, passage, stage->passages) {
            int64_t length_ns = passage->end_ns - passage->start.ns;
            ib_stamp_to_unix(&passage->start, zone_offset_ns);
            passage->end_ns = MIN(passage->start.ns + length_ns, SLICE_INTEGER_LIMIT);
        }
        FOR_EACH(struct edge, edge, stage->edges)
            ib_stamp_to_unix(&edge->time, zone_offset_ns);
        pair_edges(log, stage);
        g_array_set_size(stage->edges, 0);
        drop_twins(stage->passages);
    }
}
