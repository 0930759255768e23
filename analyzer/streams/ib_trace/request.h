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
    /* These three end a piece of work that reports its own duration. */
    IB_ACTIONS_PUBLISHED,
    IB_DECODED,
    IB_EXECUTED,
    IB_POINT_COUNT,
    IB_FIRST_TIMED_POINT = IB_ACTIONS_PUBLISHED,
    IB_NO_POINT = IB_POINT_COUNT,
};

/* The event that fixes each point. */
extern const struct slice ib_point_events[IB_POINT_COUNT];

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
    int64_t time_ns[IB_POINT_COUNT];
    double reported_ms[IB_POINT_COUNT - IB_FIRST_TIMED_POINT]; /* NaN where there is none */
    uint8_t evidence[IB_POINT_COUNT];
    uint16_t zoneless; /* a bit for each point whose time is not yet Unix time */
    bool reported_failure;
    bool has_failed_span;
};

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

enum {
    IB_STAGE_COUNT = 12,
    IB_STAGE_TOTAL = IB_STAGE_COUNT - 1,
};

/* In the order of the report. */
extern const struct ib_stage ib_stages[IB_STAGE_COUNT];

struct ib_stage_time {
    int64_t start_ns, end_ns;
    double ms; /* rounded to two places */
};

/* False where the request lacks the stage, or where its `ms` is negative. */
bool ib_request_stage(const struct ib_request *request, const struct ib_stage *stage,
                      struct ib_stage_time *time);

/* Widens a range of time to hold the request's stages, from one of ib_stages on. */
void ib_request_widen(const struct ib_request *request, size_t first_stage, int64_t *start_ns,
                      int64_t *end_ns);
enum ib_outcome ib_request_outcome(const struct ib_request *request);

/* The event of the request's last point, or NULL. */
const char *ib_request_last_event(const struct ib_request *request);
