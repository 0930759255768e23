/* What a run's ib_trace events say: its requests and observations. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/streams/ib_trace/observations.h"
#include "analyzer/streams/ib_trace/request.h"

struct ib_problem_tally {
    uint64_t count;
    char *first_place;
};

typedef struct ib_log {
    GPtrArray *requests;     /* struct ib_request, in order of first appearance */
    GPtrArray *observations; /* struct ib_observation, likewise */
    uint64_t events;
    uint64_t foreign_lines;                       /* or CTF events, that other loggers wrote */
    uint64_t skipped_lines;                       /* from ib_trace loggers, but of no use */
    uint64_t discarded_events, discarded_packets; /* that LTTng had no room for */
    struct ib_problem_tally problems[IB_PROBLEM_COUNT];
    struct ib_collector *collector;
} IbLog;

/* A time of day that comes with no date is taken to lie near `reference_unix_ns`. */
struct ib_log *ib_log_new(int64_t reference_unix_ns);
void ib_log_free(struct ib_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IbLog, ib_log_free)

/* Read any number of inputs, and then finish. A path is a CTF folder, a log, or "-". */
bool ib_log_read_path(struct ib_log *log, const char *path, GError **error);
bool ib_log_read_lines(struct ib_log *log, struct input *input, GError **error);
bool ib_log_read_ctf(struct ib_log *log, const char *folder, GError **error);
void ib_log_finish(struct ib_log *log);

/* One sentence for each kind of problem, as new strings. */
GPtrArray *ib_log_warnings(const struct ib_log *log);
