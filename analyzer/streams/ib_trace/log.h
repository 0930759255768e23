/* What a run's ib_trace events say: its requests and observations. */
#pragma once

#include "analyzer/input/input.h"
#include "analyzer/output/document.h"
#include "analyzer/streams/ib_trace/request.h"

struct ib_sample {
    double ms;
    int64_t written_ns;
    const struct ib_request *request; /* or NULL */
    bool structured;
    bool twinned;
};

enum ib_delay {
    IB_TRANSPORT, /* how late a sensor's data arrived */
    IB_AGE,       /* and how old it was when it was used */
    IB_DELAY_COUNT,
};

struct ib_observation {
    const char *key;
    GArray *samples[IB_DELAY_COUNT]; /* struct ib_sample, in the input's order */
};

struct ib_index {
    GHashTable *by_name;
    /* A few names cover nearly all lines, and comparing with those is quicker than hashing. */
    struct slice recent_names[4];
    void *recent[4];
    unsigned oldest;
};

typedef struct ib_log {
    GPtrArray *requests;                 /* struct ib_request, in order of first appearance */
    GPtrArray *observations;             /* struct ib_observation, likewise */
    unsigned outcomes[IB_OUTCOME_COUNT]; /* how many requests had each, once it is finished */
    uint64_t events;
    uint64_t foreign_lines;                       /* or CTF events, that other loggers wrote */
    uint64_t skipped_lines;                       /* from ib_trace loggers, but of no use */
    uint64_t discarded_events, discarded_packets; /* that LTTng had no room for */
    struct {
        uint64_t count;
        char *first_place;
    } problems[IB_PROBLEM_COUNT];

    /* The rest is for reading. */
    struct ib_index request_index, observation_index;
    GHashTable *open_spans; /* span id -> its halves that have no partner yet */
    GString *json_storage, *scratch;

    int64_t reference_unix_ns;
    int64_t first_zoneless_ns;
    int64_t zone_offset_ns; /* from zoneless to Unix time, where a line showed both */
    bool has_zoneless, knows_zone;

    const char *source; /* where the current message stands */
    const char *unit;   /* "line" or "event" */
    uint64_t position;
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

/* All but `count` are NaN when it is 0. A percentile is the value at an index rounded down. */
struct ib_distribution {
    size_t count;
    double mean, p50, p95, p99, max;
};

/* Of the double at `offset` in each item. */
struct ib_distribution ib_distribution_at(const GArray *items, size_t offset);
#define ib_distribution_of(items) ib_distribution_at(items, 0)
struct ib_distribution ib_stage_distribution(const struct ib_log *log,
                                             const struct ib_stage *stage);

/* At most `count` requests, by total_ms; where none has one, by the time that their events span. */
GPtrArray *ib_slowest_requests(const struct ib_log *log, size_t count);

GPtrArray *ib_observations_by_key(const struct ib_log *log);

/* The text of IB-Robot's analyze_trace.py, byte for byte, which people already compare and grep. */
void ib_write_classic_report(const struct ib_log *log, FILE *out);

/* What CSV holds. */
enum ib_table {
    IB_TABLE_REQUESTS,
    IB_TABLE_STAGES,
    IB_TABLE_OBSERVATIONS,
};

/* People see `top` each of the slowest, failed and unfinished requests; or all, for 0. */
void ib_log_write(struct ib_log *log, enum output_format format, enum ib_table table, size_t top,
                  FILE *out);
