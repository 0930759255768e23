#include "analyzer/streams/ib_trace/request.h"

const struct ib_stage ib_stages[IB_STAGE_COUNT] = {
    {"obs_frame_ms", "Obs sampling", "Obs", IB_DISPATCH, IB_OBS_FRAME, true},
    {"dispatch_to_infer_ms", "Dispatch→Infer", "To infer", IB_DISPATCH, IB_INFERENCE_BEGIN, false},
    {"preprocess_ms", "Preprocess", "Pre", IB_PREPROCESS_BEGIN, IB_PREPROCESS_END, true},
    {"inference_ms", "Inference", "Infer", IB_INFERENCE_BEGIN, IB_INFERENCE_END, true},
    {"postprocess_ms", "Postprocess", "Post", IB_POSTPROCESS_BEGIN, IB_POSTPROCESS_END, true},
    {"action_chunk_publish_ms", "Chunk publish", "Chunk", IB_NO_POINT, IB_ACTIONS_PUBLISHED, true},
    {"dispatch_decode_ms", "Dispatch decode", "Decode", IB_NO_POINT, IB_DECODED, true},
    {"queue_refill_ms", "Dispatch→Refill", "To refill", IB_DISPATCH, IB_REFILL, false},
    {"refill_to_execute_ms", "Refill→Execute", "To exec", IB_REFILL, IB_EXECUTED, false},
    {"execute_publish_ms", "Execute publish", "Exec", IB_NO_POINT, IB_EXECUTED, true},
    {"network_ms", "Network (edge↔cloud)", "Network", IB_NETWORK_BEGIN, IB_NETWORK_END, false},
    {"total_ms", "Dispatch→Execute", "Total", IB_DISPATCH, IB_EXECUTED, false},
};

const struct slice ib_point_events[IB_POINT_COUNT] = {
    [IB_DISPATCH] = SLICE_INITIALIZER("dispatch_request"),
    [IB_OBS_FRAME] = SLICE_INITIALIZER("obs_frame"),
    [IB_PREPROCESS_BEGIN] = SLICE_INITIALIZER("preprocess_begin"),
    [IB_PREPROCESS_END] = SLICE_INITIALIZER("preprocess_end"),
    [IB_INFERENCE_BEGIN] = SLICE_INITIALIZER("inference_begin"),
    [IB_INFERENCE_END] = SLICE_INITIALIZER("inference_end"),
    [IB_POSTPROCESS_BEGIN] = SLICE_INITIALIZER("postprocess_begin"),
    [IB_POSTPROCESS_END] = SLICE_INITIALIZER("postprocess_end"),
    [IB_NETWORK_BEGIN] = SLICE_INITIALIZER("edge_publish"),
    [IB_NETWORK_END] = SLICE_INITIALIZER("edge_receive"),
    [IB_REFILL] = SLICE_INITIALIZER("queue_refill"),
    [IB_ACTIONS_PUBLISHED] = SLICE_INITIALIZER("action_chunk_publish"),
    [IB_DECODED] = SLICE_INITIALIZER("dispatch_decode"),
    [IB_EXECUTED] = SLICE_INITIALIZER("action_execute"),
};

static bool has_time(const struct ib_request *request, enum ib_point point)
{
    enum ib_evidence evidence = request->evidence[point];
    return evidence != IB_UNSEEN && evidence != IB_FROM_FAILED_SPAN &&
           evidence != IB_FROM_REPEATED_SPAN;
}

/* Python's round(value, 2), which goes by the double's exact decimal expansion. */
static double round_to_hundredths(double value)
{
    double hundredths = value * 100, nearest = nearbyint(hundredths);
    if (fabs(hundredths) < 1e9 && fabs(hundredths - nearest) < 0.4999)
        return nearest / 100;
    char text[DBL_MAX_10_EXP + sizeof "-0.00"];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.2f", value), NULL);
}

bool ib_request_stage(const struct ib_request *request, const struct ib_stage *stage,
                      struct ib_stage_time *time)
{
    bool is_reported = stage->from == IB_NO_POINT;
    time->ms = NAN;
    if (!has_time(request, stage->to) || (!is_reported && !has_time(request, stage->from)))
        return false;
    time->end_ns = request->time_ns[stage->to];
    time->ms = is_reported ? request->reported_ms[stage->to - IB_FIRST_TIMED_POINT]
                           : (double)(time->end_ns - request->time_ns[stage->from]) / 1e6;
    if (isnan(time->ms) || time->ms < 0)
        return false;
    time->start_ns = is_reported ? time->end_ns - llround(MIN(time->ms, 1e9) * 1e6)
                                 : request->time_ns[stage->from];
    time->ms = round_to_hundredths(time->ms);
    return true;
}

void ib_request_widen(const struct ib_request *request, size_t first_stage, int64_t *start_ns,
                      int64_t *end_ns)
{
    for (size_t stage = first_stage; stage < IB_STAGE_COUNT; stage++) {
        struct ib_stage_time time;
        if (ib_request_stage(request, &ib_stages[stage], &time)) {
            *start_ns = MIN(*start_ns, time.start_ns);
            *end_ns = MAX(*end_ns, time.end_ns);
        }
    }
}

enum ib_outcome ib_request_outcome(const struct ib_request *request)
{
    if (request->reported_failure)
        return IB_FAILED;
    if (has_time(request, IB_EXECUTED) || request->evidence[IB_EXECUTED] == IB_FROM_REPEATED_SPAN)
        return IB_COMPLETED;
    return request->has_failed_span ? IB_FAILED : IB_UNFINISHED;
}

const char *ib_request_last_event(const struct ib_request *request)
{
    enum ib_point last = IB_NO_POINT;
    for (enum ib_point point = 0; point < IB_POINT_COUNT; point++)
        if (has_time(request, point) &&
            (last == IB_NO_POINT || request->time_ns[point] >= request->time_ns[last]))
            last = point;
    return last == IB_NO_POINT ? NULL : ib_point_events[last].text;
}
