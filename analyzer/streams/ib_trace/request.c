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

/* Python goes by the double's exact decimal expansion. */
double ib_rounded(double ms)
{
    double hundredths = ms * 100, nearest = nearbyint(hundredths);
    if (fabs(hundredths) < 1e9 && fabs(hundredths - nearest) < 0.4999)
        return nearest / 100;
    char text[DBL_MAX_10_EXP + sizeof "-0.00"];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.2f", ms), NULL);
}

static int64_t length_ns(double ms)
{
    return (int64_t)(MIN(ms, 1e9) * 1e6 + 0.5);
}

int64_t ib_end_of(int64_t start_ns, int64_t end_ns, double ms)
{
    bool agree = end_ns >= start_ns && fabs((double)(end_ns - start_ns) / 1e6 - ms) <= 1;
    return agree ? end_ns : MIN(start_ns + length_ns(ms), SLICE_INTEGER_LIMIT);
}

bool ib_request_stage(const struct ib_request *request, size_t stage, struct ib_passage *passage)
{
    double ms = request->ms[stage];
    if (isnan(ms))
        return false;
    enum ib_point from = ib_stages[stage].from;
    struct ib_stamp end = request->times[ib_stages[stage].to], start = end;
    if (from == IB_NO_POINT)
        start.ns -= length_ns(ms);
    else
        start = request->times[from];
    *passage = (struct ib_passage){request, start, ib_end_of(start.ns, end.ns, ms), .ms = ms};
    return true;
}

enum ib_outcome ib_request_outcome(const struct ib_request *request)
{
    if (request->reported_failure)
        return IB_FAILED;
    if (ib_request_has_time(request, IB_EXECUTED) ||
        request->evidence[IB_EXECUTED] == IB_FROM_REPEATED_SPAN)
        return IB_COMPLETED;
    /* A server with stages of its own executes no action. */
    if (request->has_custom_stage && !request->has_failed_span && !ib_request_last_event(request))
        return request->has_failed_stage ? IB_FAILED
               : request->has_open_stage ? IB_UNFINISHED
                                         : IB_COMPLETED;
    return request->has_failed_span ? IB_FAILED : IB_UNFINISHED;
}

const char *ib_request_last_event(const struct ib_request *request)
{
    enum ib_point last = IB_NO_POINT;
    for (enum ib_point point = 0; point < IB_POINT_COUNT; point++)
        if (ib_request_has_time(request, point) &&
            (last == IB_NO_POINT || request->times[point].ns >= request->times[last].ns))
            last = point;
    return last == IB_NO_POINT ? NULL : ib_points[last].event.text;
}
