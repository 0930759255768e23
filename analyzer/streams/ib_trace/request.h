/* One inference request: the moments that its events fix, and the stages between them. */
#pragma once

#include "analyzer/streams/ib_trace/event.h"

enum ib_point {
    IB_DISPATCH,
    IB_OBS_FRAME,
    IB_PREPROCESS_BEGIN,
    IB_PREPROCESS_END,
    IB_INFERENCE_BEGIN,
    IB_INFERENCE_END,
    IB_POSTPROCESS_BEGIN,
    IB_POSTPROCESS_END,
    IB_NETWORK_BEGIN,
    IB_NETWORK_END,
    IB_REFILL,
    IB_ACTIONS_PUBLISHED,
    IB_DECODED,
    IB_EXECUTED,
    IB_POINT_COUNT,
    IB_NO_POINT = IB_POINT_COUNT,
};

/* Indexes into ib_stages. A log's custom stages follow them. */
enum {
    IB_STAGE_OBS_FRAME,
    IB_STAGE_TO_INFER,
    IB_STAGE_PREPROCESS,
    IB_STAGE_INFERENCE,
    IB_STAGE_POSTPROCESS,
    IB_STAGE_CHUNK_PUBLISH,
    IB_STAGE_DECODE,
    IB_STAGE_TO_REFILL,
    IB_STAGE_TO_EXECUTE,
    IB_STAGE_EXECUTE_PUBLISH,
    IB_STAGE_NETWORK,
    IB_STAGE_TOTAL,
    IB_STAGE_COUNT,
    IB_NO_STAGE = IB_STAGE_COUNT,
};

/* Here, so that a loop over it can be unrolled into comparisons with constants. */
static const struct ib_point_facts {
    struct slice event;    /* that fixes it */
    const char *component; /* that IB-Robot logs the event from; NULL for any */
    unsigned stage;        /* that it ends, and whose length its event or span may give */
} ib_points[IB_POINT_COUNT] = {
    [IB_DISPATCH] = {SLICE_INITIALIZER("dispatch_request"), "action_dispatcher.request",
                     IB_NO_STAGE},
    [IB_OBS_FRAME] = {SLICE_INITIALIZER("obs_frame"), "policy.observation", IB_NO_STAGE},
    [IB_PREPROCESS_BEGIN] = {SLICE_INITIALIZER("preprocess_begin"), NULL, IB_NO_STAGE},
    [IB_PREPROCESS_END] = {SLICE_INITIALIZER("preprocess_end"), NULL, IB_STAGE_PREPROCESS},
    [IB_INFERENCE_BEGIN] = {SLICE_INITIALIZER("inference_begin"), NULL, IB_NO_STAGE},
    [IB_INFERENCE_END] = {SLICE_INITIALIZER("inference_end"), NULL, IB_STAGE_INFERENCE},
    [IB_POSTPROCESS_BEGIN] = {SLICE_INITIALIZER("postprocess_begin"), NULL, IB_NO_STAGE},
    [IB_POSTPROCESS_END] = {SLICE_INITIALIZER("postprocess_end"), NULL, IB_STAGE_POSTPROCESS},
    [IB_NETWORK_BEGIN] = {SLICE_INITIALIZER("edge_publish"), NULL, IB_NO_STAGE},
    [IB_NETWORK_END] = {SLICE_INITIALIZER("edge_receive"), NULL, IB_STAGE_NETWORK},
    [IB_REFILL] = {SLICE_INITIALIZER("queue_refill"), "action_dispatcher.queue", IB_NO_STAGE},
    [IB_ACTIONS_PUBLISHED] = {SLICE_INITIALIZER("action_chunk_publish"), "policy.postprocess",
                              IB_STAGE_CHUNK_PUBLISH},
    [IB_DECODED] = {SLICE_INITIALIZER("dispatch_decode"), "action_dispatcher.decode",
                    IB_STAGE_DECODE},
    [IB_EXECUTED] = {SLICE_INITIALIZER("action_execute"), "action_dispatcher.execute",
                     IB_STAGE_EXECUTE_PUBLISH},
};

/* What fixed a point. A later kind overrules an earlier one. */
enum ib_evidence {
    IB_UNSEEN,
    IB_FROM_PAIRS,
    IB_FROM_JSON,
    IB_FROM_FIRST_ACTION,
    IB_FROM_FAILED_SPAN, /* leaves the point without a time */
    IB_FROM_SPAN,
    IB_FROM_REPEATED_SPAN, /* likewise */
};

struct ib_request {
    const char *id;
    uint32_t number; /* in order of first appearance */
    uint8_t evidence[IB_POINT_COUNT];
    bool reported_failure;
    bool has_failed_span;
    bool has_custom_stage, has_open_stage, has_failed_stage; /* all of custom stages */
    /*
     * NaN for a stage that it lacks. While the log is read, only lengths that were reported are
     * here. Once it is finished, all are, rounded to two places.
     */
    double ms[IB_STAGE_COUNT];
    struct ib_stamp times[IB_POINT_COUNT];
};

static inline bool ib_request_has_time(const struct ib_request *request, enum ib_point point)
{
    enum ib_evidence evidence = request->evidence[point];
    return evidence != IB_UNSEEN && evidence != IB_FROM_FAILED_SPAN &&
           evidence != IB_FROM_REPEATED_SPAN;
}

enum ib_outcome {
    IB_COMPLETED,
    IB_FAILED,
    IB_UNFINISHED, /* no failure was logged, and no action was executed */
    IB_OUTCOME_COUNT,
};

struct ib_stage {
    const char *name; /* the key in JSON */
    const char *label;
    const char *heading; /* short, for a column */
    enum ib_point from;  /* IB_NO_POINT where the duration is reported */
    enum ib_point to;
    bool is_step; /* one piece of work; the other stages contain steps */
};

/* In the order of the report. */
extern const struct ib_stage ib_stages[IB_STAGE_COUNT];

/* One time that a stage was gone through. */
struct ib_passage {
    const struct ib_request *request; /* may be NULL in a custom stage */
    struct ib_stamp start;
    int64_t end_ns;
    double ms; /* rounded to two places */
    enum ib_evidence evidence;
};

/* Python's round(value, 2). */
double ib_rounded(double ms);

/* Where stamps and a monotonic length disagree, the clock was stepped, and the length is right. */
int64_t ib_end_of(int64_t start_ns, int64_t end_ns, double ms);

/* Of a built-in stage, once the log is finished. False where the request lacks it. */
bool ib_request_stage(const struct ib_request *request, size_t stage, struct ib_passage *passage);

enum ib_outcome ib_request_outcome(const struct ib_request *request);

/* The event of the request's last point, or NULL. */
const char *ib_request_last_event(const struct ib_request *request);
