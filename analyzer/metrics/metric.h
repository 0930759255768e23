/* The one table of metrics, which reports, diff, check and the writers of each read. */
#pragma once

#include "analyzer/layout/layout.h"
#include "analyzer/output/table.h"
#include "analyzer/trace/events.h"

enum metric_unit {
    UNIT_PLAIN,
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_MILLISECONDS,
    UNIT_NANOSECONDS,
    UNIT_RATIO,
};

/* Which rows sum to the row that stands for them all. */
enum metric_addition {
    ADDS_NEVER,
    ADDS_OVER_FILES,
    ADDS_OVER_PLACES, /* files, and the objects or structures that divide them */
    ADDS_ALWAYS,
};

enum metric_need {
    NEEDS_NOTHING,
    NEEDS_LOADS,   /* 0 without them, which no budget may rely on */
    NEEDS_LAYOUT,  /* left out for files that have none */
    NEEDS_BUFFERS, /* left out for a trace that has none */
    NEEDS_CLIENT,  /* to be simulated */
};

/* What `diff` leaves out unless it is told. */
enum metric_asking {
    ASKED_ALWAYS,
    ASKED_AS_TIME, /* it differs from run to run */
    ASKED_AS_LOOKUPS,
};

struct report_counts;

struct metric { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that rows give
    const char *name; /* in JSON and CSV */
    enum metric_unit unit;
    enum metric_addition addition;
    const char *title; /* in a report's text; NULL for none */
    unsigned column_flags;
    const char *gated_in; /* the kind of snapshot whose baselines hold it unasked; or NULL */
    enum metric_need need;
    bool (*is_held)(const struct trace *trace);           /* null where this is false; optional */
    double (*derive)(const struct report_counts *counts); /* for one that follows from others */
    const char *basis; /* the one of those that it cannot do without */
    enum metric_asking asked_by;
};

/* The part of an event that falls to one row: all of it, unless a layout's blocks cut it. */
struct portion {
    const struct trace_event *event;
    uint64_t accesses; /* that start in it */
    uint64_t bytes;
    enum layout_kind kind;
};

/*
 * The metrics of a report's rows, in the order of their columns; a new one goes last. A row here
 * has the name, which portions `p` count and how much each adds, and the rest of a struct metric.
 * One that is no such sum counts none, and is set by its own sink as that finishes.
 */
// clang-format off
#define ROW_METRICS(ROW)                                                                           \
    ROW(reads, p.event->kind == EVENT_READ, p.accesses,                                            \
        UNIT_COUNT, ADDS_ALWAYS, "reads", .gated_in = "reads")                                     \
    ROW(distinct_reads, false, 0,                                                                  \
        UNIT_COUNT, ADDS_OVER_PLACES, "distinct", .column_flags = COLUMN_SECONDARY)                \
    ROW(read_bytes, p.event->kind == EVENT_READ, p.bytes,                                          \
        UNIT_BYTES, ADDS_ALWAYS, "bytes", .gated_in = "reads")                                     \
    ROW(loads, p.event->kind == EVENT_LOAD, p.accesses,                                            \
        UNIT_COUNT, ADDS_ALWAYS, "loads", .gated_in = "reads", .need = NEEDS_LOADS)                \
    ROW(load_bytes, p.event->kind == EVENT_LOAD, p.bytes,                                          \
        UNIT_BYTES, ADDS_ALWAYS, "loaded", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL,                 \
        .gated_in = "reads", .need = NEEDS_LOADS)                                                  \
    ROW(unique_bytes, false, 0,                                                                    \
        UNIT_BYTES, ADDS_OVER_PLACES, "unique", .gated_in = "reads")                               \
    ROW(ranges, false, 0,                                                                          \
        UNIT_COUNT, ADDS_OVER_FILES, "ranges", .column_flags = COLUMN_OPTIONAL)                    \
    ROW(reread_factor, false, 0,                                                                   \
        UNIT_RATIO, ADDS_NEVER, "re-read", COLUMN_SECONDARY,                                       \
        .derive = counts_reread_factor, .basis = "unique_bytes")                                   \
    ROW(metadata_bytes, p.kind == LAYOUT_METADATA, p.bytes,                                        \
        UNIT_BYTES, ADDS_ALWAYS, "metadata", COLUMN_SECONDARY, .need = NEEDS_LAYOUT)               \
    ROW(raw_bytes, p.kind == LAYOUT_RAW, p.bytes,                                                  \
        UNIT_BYTES, ADDS_ALWAYS, "raw", COLUMN_SECONDARY, .need = NEEDS_LAYOUT)                    \
    ROW(unattributed_bytes, p.kind == LAYOUT_UNATTRIBUTED && p.event->kind != EVENT_PREFETCH,      \
        p.bytes,                                                                                   \
        UNIT_BYTES, ADDS_ALWAYS, "unattributed", COLUMN_OPTIONAL, .need = NEEDS_LAYOUT)            \
    ROW(filled_bytes, p.event->fills_buffer, p.bytes,                                              \
        UNIT_BYTES, ADDS_ALWAYS, NULL, COLUMN_NOT_IN_CSV, .need = NEEDS_BUFFERS)                   \
    ROW(covered_bytes, false, 0,                                                                   \
        UNIT_BYTES, ADDS_OVER_PLACES, "covered", COLUMN_NOT_IN_CSV, .need = NEEDS_BUFFERS) \
    ROW(read_ns, p.accesses, event_wait_ns(p.event),                                               \
        UNIT_NANOSECONDS, ADDS_ALWAYS, "reading", TIMED)                                           \
    ROW(disk_bytes, p.accesses && p.event->disk_bytes != DISK_UNKNOWN, p.event->disk_bytes,        \
        UNIT_BYTES, ADDS_ALWAYS, "from disk", COLUMN_HIDE_IF_EMPTY,                                \
        .is_held = trace_counts_disk, .asked_by = ASKED_AS_TIME)                                   \
    ROW(opens, p.event->kind == EVENT_OPEN && !p.event->status, 1,                                 \
        UNIT_COUNT, ADDS_ALWAYS, "opens", OF_LOOKUPS)                                              \
    ROW(stats, p.event->kind == EVENT_STAT && !p.event->status, 1,                                 \
        UNIT_COUNT, ADDS_ALWAYS, "stats", OF_LOOKUPS)                                              \
    ROW(listings, p.event->kind == EVENT_LIST, 1,                                                  \
        UNIT_COUNT, ADDS_ALWAYS, "listings", OF_LOOKUPS)                                           \
    ROW(failed_lookups, event_is_of(p.event, KINDS_OF_LOOKUP) && p.event->status, 1,               \
        UNIT_COUNT, ADDS_ALWAYS, "failed", OF_LOOKUPS)                                             \
    ROW(lookup_ns, event_is_of(p.event, KINDS_OF_LOOKUP), p.event->duration_ns,                    \
        UNIT_NANOSECONDS, ADDS_ALWAYS, NULL, TIMED)                                                \
    ROW(fault_ns, p.event->kind == EVENT_FAULT, p.event->duration_ns,                              \
        UNIT_NANOSECONDS, ADDS_ALWAYS, NULL, TIMED)                                                \
    ROW(prefetched_bytes, p.event->kind == EVENT_PREFETCH, p.bytes,                                \
        UNIT_BYTES, ADDS_ALWAYS, "prefetched", OF_LOOKUPS)                                         \
    ROW(requests, p.event->kind == EVENT_REQUEST && !p.event->is_part, p.accesses,                  \
        UNIT_COUNT, ADDS_ALWAYS, "requests", OF_REQUESTS)                                          \
    ROW(fetched_bytes, p.event->kind == EVENT_REQUEST, p.bytes,                                    \
        UNIT_BYTES, ADDS_ALWAYS, "fetched", OF_REQUESTS)

#define TIMED .is_held = trace_is_timed, .asked_by = ASKED_AS_TIME
#define OF_LOOKUPS COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL,                                         \
        .is_held = trace_is_timed, .asked_by = ASKED_AS_LOOKUPS
#define OF_REQUESTS COLUMN_HIDE_IF_EMPTY,                                                          \
        .gated_in = "reads", .need = NEEDS_CLIENT, .is_held = trace_records_requests

#define METRIC_NUMBER(name, ...) METRIC_##name,
#define METRIC_FIELD(name, ...) uint64_t name;
#define METRIC_SUM(name, counted, amount, ...) if (counted) counts->name += (amount);

enum { ROW_METRICS(METRIC_NUMBER) ROW_METRIC_COUNT };

/* The figures of a row, a file or a total, by name or by their number in METRICS. */
struct report_counts {
    union {
        struct { ROW_METRICS(METRIC_FIELD) };
        uint64_t of[ROW_METRIC_COUNT];
    };
    uint32_t unknown; /* a bit for each metric that lacks some event's share */
    bool has_layout; /* of any file */
};

/* The sink of every sum. */
static inline void counts_add_portion(struct report_counts *counts, struct portion p)
{
    ROW_METRICS(METRIC_SUM)
    if (p.event->kind == EVENT_READ && !p.event->duration_ns)
        counts->unknown |= 1 << METRIC_read_ns;
    if (p.event->disk_bytes == DISK_UNKNOWN)
        counts->unknown |= 1 << METRIC_disk_bytes;
}
// clang-format on

/* For the counts of different files; or for shares of the same row, before any union is known. */
static inline void counts_add(struct report_counts *counts, const struct report_counts *more)
{
#pragma GCC unroll 32
    for (unsigned i = 0; i < ROW_METRIC_COUNT; i++)
        counts->of[i] += more->of[i];
    counts->unknown |= more->unknown;
    counts->has_layout |= more->has_layout;
}

static inline uint64_t report_bytes(const struct report_counts *counts)
{
    return counts->read_bytes + counts->load_bytes + counts->fetched_bytes;
}

/* False where there were only lookups and the like. */
static inline bool counts_have_traffic(const struct report_counts *counts)
{
    return counts->reads || counts->loads || counts->requests || report_bytes(counts);
}

static inline uint64_t counts_lookups(const struct report_counts *counts)
{
    return counts->opens + counts->stats + counts->listings + counts->failed_lookups;
}

/* Those of rows come first. The last has no name. */
extern const struct metric METRICS[];

/* Any name that is not in the table is a plain measurement. */
const struct metric *metric_named(const char *name);

/* Whether what it needs is there, for these counts of a trace. */
bool metric_applies(const struct metric *metric, const struct trace *trace,
                    const struct report_counts *counts);

/* False for what the trace does not hold, which gives a null cell. */
bool counts_hold(const struct report_counts *counts, const struct trace *trace, unsigned metric);
struct cell counts_cell(const struct report_counts *counts, const struct trace *trace,
                        unsigned metric);

#define METRIC_TIME "time_ns"
#define METRIC_PRESENT "present" /* of a change that is a row's disappearance, from 1 to 0 */

/* A gate on many files compares millions of these names, most of which differ at once. */
static inline bool metric_is(const char *a, const char *b)
{
    return a == b || (*a == *b && g_str_equal(a, b));
}

/* A tally is 0 where there is no row; a measurement, such as a percentile, is unknown there. */
bool metric_is_tally(const char *metric);

/* Whether a file's layout can change it. */
bool metric_rests_on_layouts(const char *metric);

/* Whether rows that differ only in `key` sum to the row without it. */
bool metric_adds_up(const char *metric, const char *key);

/* NAN gives a null cell. */
struct cell metric_cell(const char *metric, double value);

/* The same for people, who need the unit of a time in milliseconds; and as a new string. */
struct cell metric_human_cell(const char *metric, double value);
char *metric_format(const char *metric, double value);

/* Reads a limit in the metric's own unit, or with a unit of size or time where that fits. */
bool metric_parse_value(const char *metric, const char *text, double *value, GError **error);
