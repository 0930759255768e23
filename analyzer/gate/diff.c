#include "analyzer/gate/diff.h"

#include "analyzer/metrics/metric.h"

struct walk {
    struct diff *diff;
    GPtrArray *metrics;
    unsigned depth;
    GHashTable *later_files; /* their names */
};

bool snapshots_comparable(const struct snapshot *before, const struct snapshot *after,
                          GError **error)
{
    if (before->kind != after->kind)
        return fail(error, "%s has figures of %s, but %s of %s", before->source,
                    SNAPSHOT_KIND_NAMES[before->kind], after->source,
                    SNAPSHOT_KIND_NAMES[after->kind]);
    for (size_t i = 0; before->keys[i] && after->keys[i]; i++)
        if (strcmp(before->keys[i], after->keys[i]) != 0)
            return fail(error, "%s is by %s where %s is by %s; save both with the same --by",
                        before->source, before->keys[i], after->source, after->keys[i]);
    return true;
}

bool snapshots_load_alike(const struct snapshot *before, const struct snapshot *after,
                          GError **error)
{
    if (!before->loads || !after->loads || strcmp(before->loads, after->loads) == 0 ||
        node_value(&before->total, "loads") + node_value(&after->total, "loads") == 0)
        return true;
    return fail(error, "%s: its loads are %s, but those of %s are %s; record with the same --loads",
                after->source, after->loads, before->source, before->loads);
}

static bool children_have(const struct node *node, const char *metric)
{
    GTreeNode *first = node_first_child(node);

    return first && node_has(g_tree_node_value(first), metric);
}

/* A tally that a row lacks is 0, unless a saved report has it only in rows that do not add up. */
static bool is_known(const struct node *node, const char *metric)
{
    return node_has(node, metric) || !children_have(node, metric);
}

static GArray *list_for(const struct walk *walk, struct node_pair pair, const char *metric)
{
    unsigned depth = pair_node(pair)->depth;
    bool files_follow = depth < walk->depth && snapshot_depth_of(walk->diff->after, "file") > depth;

    if (depth == 0)
        return walk->diff->totals;
    if (files_follow && (children_have(pair.before, metric) || children_have(pair.after, metric)))
        return walk->diff->summary;
    return walk->diff->changes;
}

static void compare_figures(const struct walk *walk, struct node_pair pair)
{
    FOR_EACH_POINTER(const char, metric, walk->metrics) {
        if (!node_has(pair.before, metric) && !node_has(pair.after, metric))
            continue;

        struct change change = change_of(pair, metric);
        unsigned file_depth = snapshot_depth_of(walk->diff->after, "file");
        const char *file = file_depth ? change.keys[file_depth - 1] : NULL;

        change.file_is_gone =
            file && !pair.after && !g_hash_table_contains(walk->later_files, file);
        if (change.before != change.after && is_known(pair.before, metric) &&
            is_known(pair.after, metric))
            g_array_append_val(list_for(walk, pair, metric), change);
    }
}

static void compare(const struct walk *walk, struct node_pair pair)
{
    compare_figures(walk, pair);
    if (pair_node(pair)->depth == walk->depth)
        return;
    if (pair_lacks_objects(walk->diff->after, pair)) {
        if (!walk->diff->unnamed_file)
            walk->diff->unnamed_file = pair_node(pair)->name;
        return;
    }

    g_autoptr(GArray) children = pair_children(pair);
    for (guint i = 0; children && i < children->len; i++)
        compare(walk, g_array_index(children, struct node_pair, i));
}

static GPtrArray *shared_metrics(const struct snapshot *before, const struct snapshot *after,
                                 unsigned asked)
{
    GPtrArray *metrics = g_ptr_array_new();

    FOR_EACH_POINTER(char, metric, after->metrics)
        if (snapshot_has_metric(before, metric) &&
            (asked | 1 << ASKED_ALWAYS) >> metric_named(metric)->asked_by & 1)
            g_ptr_array_add(metrics, metric);
    return metrics;
}

static void add_doubts(GPtrArray *warnings, const struct snapshot *side)
{
    FOR_EACH_POINTER(const char, warning, side->warnings)
        g_ptr_array_add(warnings, g_str_has_prefix(warning, side->source)
                                      ? g_strdup(warning)
                                      : g_strconcat(side->source, ": ", warning, NULL));
    if (side->failure)
        strings_add(warnings, "%s: the traced command %s", side->source, side->failure);
}

struct diff *diff_new(const struct snapshot *before, const struct snapshot *after, unsigned asked,
                      GError **error)
{
    if (!snapshots_comparable(before, after, error))
        return NULL;

    const struct snapshot *coarser =
        snapshot_key_count(before) < snapshot_key_count(after) ? before : after;
    g_autoptr(GPtrArray) metrics = shared_metrics(before, after, asked);
    g_autoptr(GError) unlike = NULL;
    g_autoptr(GHashTable) later_files = snapshot_names_of(after, "file");
    struct diff *diff = on_heap((struct diff){
        .before = before,
        .after = after,
        .keys = coarser->keys,
        .changes = array_of(struct change),
        .summary = array_of(struct change),
        .totals = array_of(struct change),
        .rename_hint = rename_hint(before, after),
        .warnings = pointers_freed_by(g_free),
    });
    add_doubts(diff->warnings, before);
    add_doubts(diff->warnings, after);
    if (!snapshots_load_alike(before, after, &unlike))
        g_ptr_array_add(diff->warnings, g_strdup(unlike->message));
    compare(&(struct walk){diff, metrics, snapshot_key_count(coarser), later_files},
            (struct node_pair){&before->total, &after->total});
    if (diff->unnamed_file)
        strings_add(diff->warnings,
                    "only one of %s and %s names the objects of %s; compare "
                    "while the file is as it was recorded",
                    before->source, after->source, diff->unnamed_file);
    diff->complete =
        !before->incomplete && !after->incomplete && !diff->unnamed_file &&
        !(snapshot_is_by_layout(coarser) && (before->layout_fault || after->layout_fault));
    changes_sort(diff->changes);
    changes_sort(diff->summary);
    changes_sort(diff->totals);
    return diff;
}

void diff_free(struct diff *diff)
{
    free_all(diff->changes, diff->summary, diff->totals, diff->rename_hint, diff->warnings, diff);
}

void diff_add_to_document(struct document *document, const struct diff *diff, size_t top)
{
    document_add_heading(document, "From %s to %s", diff->before->source, diff->after->source);
    document_add_member(document, "complete", cell_bool(diff->complete));
    document_add_texts(document, "warnings", diff->warnings);
    if (diff->rename_hint)
        document_add_note(document, STYLE_WARNING, "%s", diff->rename_hint);

    struct table *changes = document_add_table(document, "changes", "Changes, largest first");
    changes_fill_table(changes, diff->changes, diff->keys);
    changes_add_callers(changes, diff->changes);
    changes->human_limit = top;

    struct table *summary = document_add_table(document, "phases", "By phase");
    changes_fill_table(summary, diff->summary, diff->keys);
    summary->data_only = true;

    changes_fill_table(document_add_table(document, "totals", "In total"), diff->totals,
                       diff->keys);
    if (diff->changes->len == 0 && diff->totals->len == 0)
        document_add_note(document, STYLE_GOOD, "No change.");
    if (diff->unnamed_file)
        document_add_note(document, STYLE_WARNING,
                          "Only one side names the objects of %s, so they are not compared.",
                          diff->unnamed_file);
}
