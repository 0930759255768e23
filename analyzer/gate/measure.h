/* Makes a snapshot of a trace, or of the JSON that report, ib-trace, kernels or spyre wrote. */
#pragma once

#include "analyzer/gate/snapshot.h"
#include "analyzer/input/json.h"
#include "analyzer/scan/scan.h"
#include "analyzer/simulate/clients.h"

struct measuring {
    const char *const *folds; /* ends with NULL, or is NULL */
    /* The rest apply only to a trace. */
    struct path_filter paths;
    const char *const *keys;    /* NULL for phase, file and object */
    const struct model *client; /* adds requests and fetched_bytes; or NULL */
    const char *const *formats; /* the names of those that files may be of; NULL for all */
    /* Tells a file apart only from others in its phase, so that its name does not depend on which
     * phases ran. It takes the name that `names_from`, which may be NULL, has for it there. */
    bool names_by_phase;
    const struct snapshot *names_from;
    bool with_lookups; /* files that were only looked up count too */
    bool is_running;   /* that the run goes on is no fault */
    /* Optional: adds sinks of its own before the scan, and takes the trace over. */
    void (*join_scan)(void *context, struct scan *scan, struct trace *trace);
    void *join_context;
};

/* Takes a folder as a trace, and anything else as JSON. */
struct snapshot *measure(const char *path, const struct measuring *how, GError **error);

bool measures_as_trace(const char *path);

/* Whether it is right only `with_lookups`. */
bool metric_counts_lookups(const char *metric);

/* For measure.c: a map from each path to its name, and the snapshot's `runtime_names`. */
struct report;
GHashTable *name_files(const struct report *report, const struct measuring *how);
GHashTable *name_runtime_files(const struct trace_selection *selection, const char *const *folds);

struct snapshot *measure_saved(struct input *input, const char *const *folds, GError **error);

bool read_saved_report(struct snapshot *snapshot, json_t *root, const char *const *folds,
                       GError **error);

/* Adds each member that is a number to the node's figures. Baselines have such objects too. */
bool read_figures(struct snapshot *snapshot, struct node *node, json_t *object, GError **error);

// clang-format off
#define FOLD_OPTION                                                                                \
    {.name = "fold", .value = "GLOB", .repeats = true,                                             \
     .help = "Count all files that match as one, for names that differ in each run. With a / at "   \
             "its end, it folds the names of folders"}
// clang-format on
