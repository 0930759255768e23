/* What a run's ib_trace events say: its requests and observations. */
#pragma once

#include "analyzer/base/names.h"
#include "analyzer/input/json_reader.h"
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

enum {
    IB_CUSTOM_STAGE_LIMIT = 1000,
    IB_MACHINE_LIMIT = 10000,
};

/* From the events NAME_begin and NAME_end, or from spans that are not IB-Robot's own. */
struct ib_custom_stage {
    const char *name;
    GArray *passages; /* struct ib_passage; once the log is finished, by request and start */
    uint64_t failed;  /* spans, which are not among them */
    GArray *edges;    /* while it is read */
};

/* A clock that stamps were taken by. */
struct ib_machine {
    char *host; /* may be "" */
    /* Where a merge moved them to a reference clock; otherwise 0. The first three are labels. */
    uint32_t reference, calibration, segment;
    int64_t to_own_clock_ns;
};

struct ib_index {
    GHashTable *by_name;
    /* A few names cover nearly all lines. They are kept by a hash that is quicker than GLib's. */
    struct ib_recent {
        struct slice name;
        void *item;
    } recent[256];
};

typedef struct ib_log {
    GPtrArray *requests;                 /* struct ib_request, in order of first appearance */
    GPtrArray *observations;             /* struct ib_observation, likewise */
    GArray *custom_stages;               /* struct ib_custom_stage, likewise */
    GArray *machines;                    /* struct ib_machine; the first stands for none */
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
    struct names custom_names, machine_keys, labels;
    struct json_reader json;
    GString *scratch;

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

/* Those, and the one about percentiles. */
GPtrArray *ib_log_all_warnings(const struct ib_log *log);

/* Stages are numbered: the built-in ones, and then the custom ones. */
#define ib_stage_count(log) (IB_STAGE_COUNT + (size_t)(log)->custom_stages->len)
#define ib_custom_stage(log, stage)                                                                \
    (&g_array_index((log)->custom_stages, struct ib_custom_stage, (stage)-IB_STAGE_COUNT))
#define ib_stage_name(log, stage)                                                                  \
    ((stage) < IB_STAGE_COUNT ? ib_stages[stage].name : ib_custom_stage(log, stage)->name)

/* A request's passages through a stage, or those of no request. `own` is room for one. */
const struct ib_passage *ib_passages_of(const struct ib_log *log, const struct ib_request *request,
                                        size_t stage, struct ib_passage *own, size_t *count);

/* Forgets the passages that `keeps` refuses, and the requests that are then left with none. */
void ib_log_narrow(struct ib_log *log,
                   bool (*keeps)(void *context, const struct ib_passage *passage), void *context);

/* All but `count` are NaN when it is 0. A percentile is the value at an index rounded down. */
struct ib_distribution {
    size_t count;
    double mean, p50, p95, p99, max;
};

/* Of the double at `offset` in each item. */
struct ib_distribution ib_distribution_at(const GArray *items, size_t offset);
#define ib_distribution_of(items) ib_distribution_at(items, 0)
struct ib_distribution ib_stage_distribution(const struct ib_log *log, size_t stage);

/* The value that would be at this index if they were sorted. It changes their order. */
double ib_select(double *values, size_t count, size_t index);

/* A new sentence that names the stages with too few requests for their percentiles; or NULL. */
char *ib_warning_of_few_requests(const struct ib_log *log);

/* A request's length is its total_ms; where none has one, the time that its stages span. */
struct ib_ranked {
    const struct ib_request *request;
    double ms;
};

/* Of each request that has one, in their order. */
GArray *ib_request_lengths(const struct ib_log *log);

/* At most `count` of those, the longest first. */
GArray *ib_longest(const GArray *lengths, size_t count);

/* A request above p95, and the stage that grew the most over its median. */
struct ib_slow_request {
    const struct ib_request *request;
    double ms, typical_ms;
    size_t stage; /* IB_STAGE_TOTAL if no other grew */
    double stage_ms, typical_stage_ms;
};

/* The slowest first. */
GArray *ib_slow_requests(const struct ib_log *log, const GArray *lengths);

/* Adds "slow_requests", with the columns that a log alone can fill. */
struct table *ib_add_slow_requests(struct document *document, const struct ib_log *log,
                                   const GArray *slow);

GPtrArray *ib_observations_by_key(const struct ib_log *log);

/* The text of IB-Robot's analyze_trace.py, byte for byte, which people already compare and grep. */
void ib_write_classic_report(const struct ib_log *log, FILE *out);

/* What CSV holds. */
enum ib_table {
    IB_TABLE_REQUESTS,
    IB_TABLE_STAGES,
    IB_TABLE_OBSERVATIONS,
    IB_TABLE_CUSTOM,
    IB_TABLE_SLOW,
};

/* People see `top` each of the slowest, failed and unfinished requests; or all, for 0. */
void ib_log_write(struct ib_log *log, enum output_format format, enum ib_table table, size_t top,
                  FILE *out);
