/* One ib_trace message, in either form, reduced to the fields that the analysis uses. */
#pragma once

#include "analyzer/input/slice.h"

#define IB_LOGGER_PREFIX "ib_trace."
#define IB_STRUCTURED_PREFIX "IBTRACE1 "

enum ib_field {
    IB_FIELD_REQUEST_ID,
    IB_FIELD_KEY,
    IB_FIELD_TS_NS,
    IB_FIELD_READY,
    IB_FIELD_AGE_MS,
    IB_FIELD_TRANSPORT_MS,
    IB_FIELD_PUBLISH_MS,
    IB_FIELD_DECODE_MS,
    IB_FIELD_SUCCESS,
    IB_FIELD_PUBLISH_END_NS,
    IB_FIELD_SPAN_ID,
    IB_FIELD_SPAN_NAME,
    IB_FIELD_STATUS,
    /* Only IBTRACE1 has the rest. */
    IB_PAIR_FIELD_COUNT,
    IB_FIELD_ORIGIN = IB_PAIR_FIELD_COUNT,
    IB_FIELD_COMPONENT,
    IB_FIELD_DURATION_NS,
    IB_FIELD_COUNT,
};

/* When a message was written. A zoneless stamp is a local time, counted as if it were UTC. */
struct ib_stamp {
    int64_t ns;
    bool known;
    bool zoneless;
    uint16_t machine;        /* an index into the log's; 0 if the message names none */
    uint32_t uncertainty_ns; /* of a calibrated one */
};

struct ib_event {
    struct slice name;
    uint32_t has; /* a bit for each of `fields` that is set */
    bool structured;
    struct slice fields[IB_FIELD_COUNT];
    struct ib_stamp time;
    int64_t written_ns; /* the carrier's stamp, where it has one: both forms share that clock */
};

/* Empty where absent. */
static inline struct slice ib_field(const struct ib_event *event, enum ib_field field)
{
    return event->has >> field & 1 ? event->fields[field] : (struct slice){"", 0};
}

/* What is wrong with a part of the input. Each kind gets one warning, with a count. */
enum ib_problem {
    IB_FINE,
    IB_NOT_AN_EVENT,
    IB_NO_STAMP,
    IB_BAD_STAMP,
    IB_BAD_JSON,
    IB_DEEP_JSON,
    IB_UNKNOWN_SCHEMA,
    IB_NOT_A_NUMBER,
    IB_NOT_FINITE,
    IB_ENDS_BEFORE_START,
    IB_REPEATED_SPAN,
    IB_CLOCK_CHANGE,
    IB_OTHER_CLOCK,
    IB_CLOCK_STEP,
    IB_ACROSS_MACHINES,
    IB_UNCERTAIN,
    IB_UNPAIRED,
    IB_TOO_MANY_STAGES,
    IB_TOO_MANY_MACHINES,
    IB_PROBLEM_COUNT,
};

/* Where the "[word]" at the start of `text` ends, or NULL if it does not start with one. */
const char *ib_event_tag_end(struct slice text);

/* "[event] key=value ...", with LINE_PADDING. The event points into it, and has no time yet. */
enum ib_problem ib_event_from_pairs(struct slice message, struct ib_event *event);
