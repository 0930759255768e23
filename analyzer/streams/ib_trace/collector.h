/* Private to this folder: what turns messages into requests while a log is read. */
#pragma once

#include "analyzer/streams/ib_trace/log.h"

void ib_collect_message(struct ib_log *log, struct slice message, struct ib_stamp written,
                        bool trusts_ts_ns);

/* Counts a problem. The rest is a format and its values, which say where the first one is. */
#define ib_note_problem_at(log, problem, ...)                                                      \
    ((log)->problems[problem].count++                                                              \
         ? NULL                                                                                    \
         : ((log)->problems[problem].first_place = g_strdup_printf(__VA_ARGS__)))

static inline void ib_note_problem(struct ib_log *log, enum ib_problem problem)
{
    ib_note_problem_at(log, problem, "%s %" PRIu64 " of %s", log->unit, log->position, log->source);
}

/* Keeps the earliest time of the best evidence. True if it kept this one. */
bool ib_request_offer(struct ib_request *request, enum ib_point point, enum ib_evidence evidence,
                      struct ib_stamp time);

/* `request` may be NULL, where the span's other half names it. */
void ib_collect_span_half(struct ib_log *log, struct ib_request *request,
                          const struct ib_event *event, bool is_end);

/* Where a sample was logged in both forms, drops the one that is not structured. */
void ib_samples_drop_twins(GArray *samples);
