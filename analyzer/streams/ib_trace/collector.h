/* Private to this folder: the state that turns messages into requests while a log is read. */
#pragma once

#include "analyzer/streams/ib_trace/log.h"

/* A few names cover nearly all lines, and comparing with those is quicker than hashing. */
struct ib_recent {
    struct slice names[4];
    void *values[4];
    unsigned oldest;
};

struct ib_collector {
    GStringChunk *strings;
    GHashTable *requests_by_id;
    GHashTable *observations_by_key;
    GHashTable *open_spans; /* span id -> its halves that have no partner yet */
    struct ib_recent recent_requests, recent_observations;
    GString *json_storage, *scratch;

    int64_t reference_unix_ns;
    int64_t first_zoneless_ns;
    int64_t zone_offset_ns; /* from zoneless to Unix time, where a line showed both */
    bool has_zoneless, knows_zone;

    const char *source; /* where the current message stands */
    const char *unit;   /* "line" or "event" */
    uint64_t position;
};

void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns);

void ib_note_problem(struct ib_log *log, enum ib_problem problem);
void ib_note_request_problem(struct ib_log *log, enum ib_problem problem,
                             const struct ib_request *request, const char *stage);

/* Keeps the earliest time of the best evidence. True if it kept this one. */
bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time);

/* `request` may be NULL, where the span's other half names it. */
void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end);

/* `text` as a string, valid until the next call. */
const char *ib_terminated(struct ib_collector *collector, struct slice text);
