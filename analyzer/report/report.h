/* A trace's reads and loads, counted by any keys. describe.h turns the result into tables. */
#pragma once

#include "analyzer/metrics/metric.h"
#include "analyzer/scan/scan.h"

enum report_key {
    KEY_PHASE,
    KEY_FILE,
    KEY_PROCESS,
    KEY_OBJECT,
    KEY_STRUCTURE,
    KEY_API,
    KEY_SITE,
    KEY_CALLER,
    KEY_DIR,
    KEY_COUNT,
};
#define REPORT_KEY_CHOICES "phase|file|process|object|structure|api|site|caller|dir"
const char *report_key_name(enum report_key key);

struct report_request {
    enum report_key keys[KEY_COUNT];
    unsigned key_count; /* 0 means by phase */
    struct trace_filter filter;
    const char *const *folds;     /* globs whose files share a row; ends with NULL, or is NULL */
    const struct layout *extents; /* for every file, in place of its own layout; or NULL */
    bool skip_layouts;            /* look at no file's structure */
    const char *const *formats;   /* the names of those that files may be of; NULL for all */
    bool skip_chunks;
    bool sizes_objects; /* gives rows by object their `object_bytes` */
    bool only_unused;   /* and then, rows only to the objects whose data was never touched */
    /* Rows by all keys but the last, too. Those are then the rows that must be complete. */
    bool with_subtotals;
    size_t top;           /* keep only this many rows, those with most bytes; 0 for all */
    unsigned strip_cells; /* give the busiest files coverage strips this long; or 0 */
    /* Optional, in place of a site's own name. Asked after the scan, of stacks that had events. */
    const char *(*name_site)(void *context, uint32_t stack);
    void *site_context;
};

/* Adds the key with this name, unless the request has it or there is none. */
void report_request_add_key(struct report_request *request, const char *name);

/* Where blocks split an access, each row gets its bytes, and the first byte's row the count. */
struct report_row {
    const char *name;            /* the keys, joined */
    const char *keys[KEY_COUNT]; /* in the request's order */
    /* The trace's indexes, for those keys that are asked for; otherwise, or if folded, TRACE_NONE.
     */
    uint32_t phase, file, process;
    struct report_counts counts;
    uint64_t object_bytes; /* all that is stored of its object, in its file if it has one; or 0 */
    const char *holds;     /* the tensor that its object is the storage of; or NULL */
};

/* Of the objects that have raw data. */
struct object_counts {
    uint64_t all, all_bytes, unused, unused_bytes;
    uint64_t hardly_used; /* under a quarter */
    struct report_counts unused_counts;
};

/* A file cut into equal cells. Reads that fill buffers are left out: their loads stand for them. */
struct coverage_strip {
    uint64_t size, cell_size;
    unsigned cell_count;
    uint64_t *touched_bytes; /* with repeats */
    uint64_t *unique_bytes;
    uint64_t *again_bytes; /* those that were read more than once; runs of loads may be missed */
};

struct report_file {
    uint32_t file;
    struct report_counts counts;
    uint64_t unique_loaded_bytes; /* only in a file with buffers */
    const struct layout *layout;  /* or NULL */
    const char *layout_fault;     /* why a file of a known format has no whole layout; or NULL */
    struct coverage_strip *strip; /* or NULL */
};

/* Which of one object's chunks were touched, and which more than once. */
struct chunk_use {
    uint32_t file;
    const char *object; /* the layout's string */
    uint64_t stored, touched, read_again;
    uint64_t unique_bytes;   /* of its chunks */
    uint64_t repeated_bytes; /* of its chunks, after their first time */
    uint64_t bytes;          /* all that was fetched of the object, its metadata included */
};

/* Bucket 0 holds empty reads; bucket n holds lengths from 2^(n-1) to 2^n - 1. */
enum {
    SIZE_BUCKETS = 65
};
struct size_bucket {
    uint64_t reads, bytes;
};

typedef struct report {
    const struct trace *trace;
    struct trace_selection *selection; /* with `complete`, the warnings, and any mismatch */
    enum report_key keys[KEY_COUNT];
    unsigned key_count;

    GArray *rows;         /* phases and processes in order of time, the rest by bytes */
    GArray *subtotals;    /* likewise */
    GArray *files;        /* those with events, by bytes */
    GArray *chunk_uses;   /* struct chunk_use, by bytes */
    size_t rows_left_out; /* by `top` */
    struct report_counts total;
    bool sizes_objects, only_unused;
    struct object_counts objects; /* for only_unused */
    uint64_t *phase_ns;           /* see trace_phase_times */
    struct size_bucket sizes[SIZE_BUCKETS];
    uint64_t runtime_files; /* left out of all the above */
    struct report_counts runtime;
    uint64_t rowless_lookups; /* in the total, and in rows that were left out for having no reads */

    struct request_log *request_log; /* or NULL */
    struct names names;              /* of objects, structures, calls and sites */
    GStringChunk *strings;
    GPtrArray *layouts, *strips;
    struct tally *tally; /* until the scan has run */
} Report;

#define report_row(report, i) (&g_array_index((report)->rows, struct report_row, i))
#define report_file(report, i) (&g_array_index((report)->files, struct report_file, i))

/*
 * Adds the report's sink to a scan. The selection and the layouts are there at once; the rest once
 * the scan has run, and so for the `finish` of later sinks. The trace and the extents must outlive
 * the report.
 */
struct report *report_start(struct scan *scan, const struct report_request *request);

/* Until the scan has run: a file's layout, or NULL. */
const struct layout *report_layout(const struct report *report, uint32_t file);

/* Starts and runs a scan of its own. */
struct report *report_build(const struct trace *trace, const struct report_request *request,
                            GError **error);
void report_free(struct report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

static inline bool report_has_key(const struct report *report, enum report_key key)
{
    for (unsigned i = 0; i < report->key_count; i++)
        if (report->keys[i] == key)
            return true;
    return false;
}

static inline bool report_is_by(const struct report *report, enum report_key key)
{
    return report->key_count == 1 && report->keys[0] == key;
}

static inline bool report_needs_layouts(const struct report *report)
{
    return report_has_key(report, KEY_OBJECT) || report_has_key(report, KEY_STRUCTURE);
}
