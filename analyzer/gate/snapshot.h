/*
 * The figures of one run, from a trace, a saved result or a baseline, as a tree. Its root is the
 * total, and each level below divides that by one more key: phase, then file, then object.
 */
#pragma once

#include "analyzer/base/base.h"

enum {
    SNAPSHOT_KEY_LIMIT = 7,
    SNAPSHOT_METRIC_LIMIT = 256,
};

enum snapshot_kind {
    SNAPSHOT_READS,
    SNAPSHOT_IB_TRACE,
    SNAPSHOT_KERNELS,
    SNAPSHOT_DEVICES,
};

extern const char *const SNAPSHOT_KIND_NAMES[];
bool snapshot_kind_named(const char *name, enum snapshot_kind *kind);

/* Under a bare LD_PRELOAD, nobody is there to record a death by signal. */
#define FAILURE_NO_EXIT "was killed or is still running"

struct figure {
    const char *metric;
    double value;
};

struct node {
    const char *name; /* its value of the key at its depth, in valid UTF-8 */
    const struct node *parent;
    unsigned depth;
    unsigned figure_count;
    bool is_simulated; /* of the total: requests are predicted, so their bytes were not read */
    const struct file_format *format; /* of a file; NULL if that is not known */
    struct figure *figures;
    GTree *children; /* by name; or NULL */
};

typedef struct snapshot {
    char *source; /* what messages call it */
    enum snapshot_kind kind;
    const char *keys[SNAPSHOT_KEY_LIMIT + 1]; /* ends with NULL */
    struct node total;
    GPtrArray *metrics;  /* all that any node has, as they first appeared */
    GPtrArray *warnings; /* strings, owned */
    bool incomplete;     /* the warnings say why */
    char *layout_fault;  /* why some file of a known format has no whole layout; or NULL */
    char *failure;       /* how the traced command failed, or NULL */
    char *mismatch;      /* says which filter names nothing in the trace; or NULL */
    const char *loads;   /* "exact", "page" or "off"; NULL if not known */
    GStringChunk *names; /* of the nodes and the metrics */
    /* Only of a trace. */
    bool has_stacks;
    GHashTable *runtime_names; /* the last component or folded name of each runtime file; or NULL */
} Snapshot;

struct snapshot *snapshot_new(const char *source, enum snapshot_kind kind);
void snapshot_free(struct snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* Puts the keys in their usual order, whichever they are given in. `keys` ends with NULL. */
bool snapshot_set_keys(struct snapshot *snapshot, const char *const *keys, GError **error);
unsigned snapshot_key_count(const struct snapshot *snapshot);

/* The depth of the nodes that this key names, or 0 if there are none. */
unsigned snapshot_depth_of(const struct snapshot *snapshot, const char *key);

/* The set of the values that this key has. It borrows them. */
GHashTable *snapshot_names_of(const struct snapshot *snapshot, const char *key);

/* Whether the last key is `object`, below `file`. Only files of known structure then have any. */
bool snapshot_ends_in_objects_of_files(const struct snapshot *snapshot);

bool snapshot_is_by_layout(const struct snapshot *snapshot); /* by object or structure */

/* Fails with the cause and the remedy, if there is a layout fault. */
bool snapshot_check_layouts(const struct snapshot *snapshot, GError **error);

/* Finds or makes a child. */
struct node *snapshot_child(struct snapshot *snapshot, struct node *parent, const char *name);

/* Adds to a figure, since folded files share a node. False past SNAPSHOT_METRIC_LIMIT. */
bool snapshot_add(struct snapshot *snapshot, struct node *node, const char *metric, double value);

/* Adds the figures of `from`, which may be another snapshot's, and of all below it. */
void snapshot_merge(struct snapshot *snapshot, struct node *into, const struct node *from);

/* Gives this node, and each below, the figures that it lacks and its children's add up to. */
void snapshot_roll_up(struct snapshot *snapshot, struct node *node);

bool snapshot_has_metric(const struct snapshot *snapshot, const char *metric);

/* Fails, with a suggestion, if it has no such metric. */
bool snapshot_check_metric(const struct snapshot *snapshot, const char *metric, GError **error);

/* These take NULL as a node with nothing in it. */

/* Where there is no such figure, a tally is 0 and anything else is NAN. */
double node_value(const struct node *node, const char *metric);
bool node_has(const struct node *node, const char *metric);
struct figure *node_find_figure(const struct node *node, const char *metric);

/* The same, for a metric that may follow from others. */
double node_figure(const struct node *node, const char *metric);
bool node_has_figure(const struct node *node, const char *metric);

const struct node *node_child(const struct node *node, const char *name);

/* Adds the nodes at this depth, from `node` down, to `nodes`. */
void node_collect(GPtrArray *nodes, const struct node *node, unsigned depth);

/* In the order of their names. */
GTreeNode *node_first_child(const struct node *node);
#define FOR_EACH_CHILD(each, node)                                                                 \
    for (GTreeNode * (each) = node_first_child(node); (each); (each) = g_tree_node_next(each))

/*
 * Maps each of `paths`, which must outlive the result, to a name that stays the same when the work
 * moves to another folder or machine. A file that matches one of `folds`, which may be NULL, is
 * named after that glob. Any other is named by its last component, with only as many folders as
 * tell it from its namesakes.
 */
GHashTable *portable_names(const GPtrArray *paths, const char *const *folds);

/*
 * A new string: the name that the first matching glob gives this file; or else its path, in which a
 * glob that ends with a slash stands for a folder whose name it matches, and for all above that.
 */
char *folded_path(const char *path, const char *const *folds);

/* Says how --fold would join a file that only `before` has to one that only `after` has; or NULL.
 */
char *rename_hint(const struct snapshot *before, const struct snapshot *after);
