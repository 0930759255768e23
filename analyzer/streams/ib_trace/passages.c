/* Turns a log's stamps into the lengths of its stages, and finds those again. */
#include "analyzer/streams/ib_trace/reading.h"

/* Of both stamps together, beyond which IB-Robot's analyzer gives no figure either. */
static const uint64_t MOST_UNCERTAINTY_NS = 100000;

void ib_note_stage_problem(struct ib_log *log, enum ib_problem problem, const char *stage,
                           const struct ib_request *request)
{
    ib_note_problem_at(log, problem, "%s%s%s", stage, request ? " of request " : "",
                       request ? request->id : "");
}

static enum ib_problem compare_clocks(const struct ib_log *log, struct ib_stamp start,
                                      struct ib_stamp end)
{
    if (!start.machine || !end.machine)
        return IB_FINE;
    if (MAX(start.machine, end.machine) > IB_MACHINE_LIMIT)
        return IB_ACROSS_MACHINES;
    const struct ib_machine *a = &g_array_index(log->machines, struct ib_machine, start.machine);
    const struct ib_machine *b = &g_array_index(log->machines, struct ib_machine, end.machine);
    if (start.machine != end.machine && (!a->reference || a->reference != b->reference))
        return IB_ACROSS_MACHINES;
    return (a->calibration == b->calibration && a->segment != b->segment) ||
                   (uint64_t)start.uncertainty_ns + end.uncertainty_ns > MOST_UNCERTAINTY_NS
               ? IB_UNCERTAIN
               : IB_FINE;
}

double ib_ms_between(struct ib_log *log, struct ib_stamp start, struct ib_stamp end,
                     const char *stage, const struct ib_request *request)
{
    enum ib_problem problem = compare_clocks(log, start, end);
    if (problem == IB_FINE && end.ns >= start.ns)
        return (double)(end.ns - start.ns) / 1e6;
    ib_note_stage_problem(log, problem ?: IB_ENDS_BEFORE_START, stage, request);
    return NAN;
}

static double measure(struct ib_log *log, const struct ib_request *request, size_t index)
{
    const struct ib_stage *stage = &ib_stages[index];
    if (!ib_request_has_time(request, stage->to))
        return NAN;
    bool is_reported = stage->from == IB_NO_POINT || (ib_points[stage->to].stage == index &&
                                                      request->evidence[stage->to] == IB_FROM_SPAN);
    if (!is_reported)
        return ib_request_has_time(request, stage->from)
                   ? ib_ms_between(log, request->times[stage->from], request->times[stage->to],
                                   stage->name, request)
                   : NAN;
    if (request->ms[index] < 0)
        ib_note_stage_problem(log, IB_ENDS_BEFORE_START, stage->name, request);
    return request->ms[index] < 0 ? NAN : request->ms[index];
}

void ib_finish_request(struct ib_log *log, struct ib_request *request, int64_t zone_offset_ns)
{
    for (enum ib_point point = 0; point < IB_POINT_COUNT; point++)
        ib_stamp_to_unix(&request->times[point], zone_offset_ns);
    log->outcomes[ib_request_outcome(request)]++;
    for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
        double ms = measure(log, request, stage);
        request->ms[stage] = isnan(ms) ? NAN : ib_rounded(ms);
    }
}

/* The place of the first passage whose request is not before this one, or is after it. */
static size_t find_bound(const GArray *passages, const struct ib_request *request, bool is_end)
{
    size_t low = 0, high = passages->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct ib_passage *passage = &g_array_index(passages, struct ib_passage, middle);
        if (ib_compare_requests(passage->request, request) < is_end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct ib_passage *ib_passages_of(const struct ib_log *log, const struct ib_request *request,
                                        size_t stage, struct ib_passage *own, size_t *count)
{
    if (stage < IB_STAGE_COUNT) {
        *count = request && ib_request_stage(request, stage, own);
        return own;
    }
    const GArray *passages = ib_custom_stage(log, stage)->passages;
    size_t first = find_bound(passages, request, false);
    *count = find_bound(passages, request, true) - first;
    return *count > 0 ? &g_array_index(passages, struct ib_passage, first) : own;
}

void ib_log_narrow(struct ib_log *log,
                   bool (*keeps)(void *context, const struct ib_passage *passage), void *context)
{
    GPtrArray *requests = log->requests;
    g_autofree bool *has_any = g_new0(bool, requests->len);
    FOR_EACH(struct ib_custom_stage, stage, log->custom_stages) {
        size_t kept = 0;
        FOR_EACH(const struct ib_passage, passage, stage->passages) {
            if (!keeps(context, passage))
                continue;
            if (passage->request)
                has_any[passage->request->number] = true;
            g_array_index(stage->passages, struct ib_passage, kept++) = *passage;
        }
        g_array_set_size(stage->passages, kept);
    }
    size_t kept = 0;
    for (size_t i = 0; i < requests->len; i++) {
        struct ib_request *request = requests->pdata[i];
        struct ib_passage passage;
        for (size_t stage = 0; stage < IB_STAGE_COUNT; stage++) {
            if (ib_request_stage(request, stage, &passage) && keeps(context, &passage))
                has_any[i] = true;
            else
                request->ms[stage] = NAN;
        }
        if (has_any[i]) {
            request->number = kept;
            requests->pdata[i] = requests->pdata[kept];
            requests->pdata[kept++] = request;
        }
    }
    g_ptr_array_set_size(requests, (int)kept);
}
