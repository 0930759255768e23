#include "analyzer/gate/snapshot.h"

#include "analyzer/metrics/metric.h"

const char *const SNAPSHOT_KIND_NAMES[] = {"reads", "ib-trace", "kernels", "spyre"};

/* `process` is not among them: no two runs have the same pids. */
static const char *const KEYS[] = {
    "stage", "kernel", "phase", "file", "object", "structure", "api", "site", "caller", NULL,
};

static const int FIGURES_AT_ONCE = 8;

bool snapshot_kind_named(const char *name, enum snapshot_kind *kind)
{
    for (*kind = 0; *kind < G_N_ELEMENTS(SNAPSHOT_KIND_NAMES); ++*kind)
        if (strcmp(SNAPSHOT_KIND_NAMES[*kind], name) == 0)
            return true;
    return false;
}

struct snapshot *snapshot_new(const char *source, enum snapshot_kind kind)
{
    return on_heap((struct snapshot){.source = g_strdup(source),
                                     .kind = kind,
                                     .total.name = "total",
                                     .metrics = g_ptr_array_new(),
                                     .warnings = pointers_freed_by(g_free),
                                     .names = g_string_chunk_new(4096)});
}

static void clear_node(struct node *node)
{
    g_clear_pointer(&node->children, g_tree_unref);
    g_free(node->figures);
}

static void free_node(void *node)
{
    clear_node(node);
    g_free(node);
}

void snapshot_free(struct snapshot *snapshot)
{
    clear_node(&snapshot->total);
    g_clear_pointer(&snapshot->runtime_names, g_hash_table_unref);
    free_all(snapshot->metrics, snapshot->warnings, snapshot->names, snapshot->layout_fault,
             snapshot->failure, snapshot->mismatch, snapshot->source, snapshot);
}

bool snapshot_set_keys(struct snapshot *snapshot, const char *const *keys, GError **error)
{
    unsigned count = 0;

    for (const char *const *key = keys; *key; key++)
        if (!g_strv_contains(KEYS, *key))
            return fail(error, "%s: rows by %s cannot be compared between runs", snapshot->source,
                        *key);
    for (const char *const *key = KEYS; *key && count < SNAPSHOT_KEY_LIMIT; key++)
        if (g_strv_contains(keys, *key))
            snapshot->keys[count++] = *key;
    snapshot->keys[count] = NULL;
    return count || fail(error, "%s: does not say what its rows are by", snapshot->source);
}

unsigned snapshot_key_count(const struct snapshot *snapshot)
{
    return g_strv_length((char **)snapshot->keys);
}

unsigned snapshot_depth_of(const struct snapshot *snapshot, const char *key)
{
    for (unsigned i = 0; snapshot->keys[i]; i++)
        if (strcmp(snapshot->keys[i], key) == 0)
            return i + 1;
    return 0;
}

GHashTable *snapshot_names_of(const struct snapshot *snapshot, const char *key)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();

    if (snapshot_depth_of(snapshot, key))
        node_collect(nodes, &snapshot->total, snapshot_depth_of(snapshot, key));
    FOR_EACH_POINTER(const struct node, node, nodes)
        g_hash_table_add(names, (char *)node->name);
    return names;
}

bool snapshot_ends_in_objects_of_files(const struct snapshot *snapshot)
{
    return snapshot_depth_of(snapshot, "object") == snapshot_key_count(snapshot) &&
           snapshot_depth_of(snapshot, "file");
}

bool snapshot_is_by_layout(const struct snapshot *snapshot)
{
    return snapshot_depth_of(snapshot, "object") || snapshot_depth_of(snapshot, "structure");
}

bool snapshot_check_layouts(const struct snapshot *snapshot, GError **error)
{
    return !snapshot->layout_fault ||
           fail(error,
                "%s: cannot pass without the layout of every file: %s; check while the file is as "
                "it was recorded, or leave it out with --exclude",
                snapshot->source, snapshot->layout_fault);
}

struct node *snapshot_child(struct snapshot *snapshot, struct node *parent, const char *name)
{
    /* A name must be the same after a trip through JSON. */
    g_autofree char *mended = g_utf8_validate(name, -1, NULL) ? NULL : escaped(escape_utf8, name);

    name = mended ? mended : name;
    if (!parent->children)
        parent->children = g_tree_new_full(compare_text_keys, NULL, NULL, free_node);

    struct node *child = g_tree_lookup(parent->children, name);
    if (!child) {
        child = g_new0(struct node, 1);
        child->name = g_string_chunk_insert(snapshot->names, name);
        child->parent = parent;
        child->depth = parent->depth + 1;
        g_tree_insert(parent->children, (char *)child->name, child);
    }
    return child;
}

static const char *known_metric(const struct snapshot *snapshot, const char *metric)
{
    for (guint i = 0; i < snapshot->metrics->len; i++)
        if (metric_is(snapshot->metrics->pdata[i], metric))
            return snapshot->metrics->pdata[i];
    return NULL;
}

bool snapshot_has_metric(const struct snapshot *snapshot, const char *metric)
{
    return known_metric(snapshot, metric) != NULL;
}

bool snapshot_check_metric(const struct snapshot *snapshot, const char *metric, GError **error)
{
    if (snapshot_has_metric(snapshot, metric))
        return true;

    g_autoptr(GPtrArray) known = g_ptr_array_copy(snapshot->metrics, NULL, NULL);
    g_ptr_array_add(known, NULL);

    g_autofree char *ending = suggest_ending(metric, (const char *const *)known->pdata);
    return fail(error, "%s: has no figure '%s' to gate%s", snapshot->source, metric, ending);
}

bool snapshot_add(struct snapshot *snapshot, struct node *node, const char *metric, double value)
{
    struct figure *figure = node_find_figure(node, metric);

    if (figure) {
        figure->value += value;
        return true;
    }

    const char *name = known_metric(snapshot, metric);
    if (!name) {
        if (snapshot->metrics->len == SNAPSHOT_METRIC_LIMIT)
            return false;
        name = g_string_chunk_insert(snapshot->names, metric);
        g_ptr_array_add(snapshot->metrics, (char *)name);
    }
    if (node->figure_count % FIGURES_AT_ONCE == 0)
        node->figures = g_renew(struct figure, node->figures, node->figure_count + FIGURES_AT_ONCE);
    node->figures[node->figure_count++] = (struct figure){name, value};
    return true;
}

void snapshot_merge(struct snapshot *snapshot, struct node *into, const struct node *from)
{
    into->format = into->format ? into->format : from->format;
    FOR_EACH_IN(figure, from->figures, from->figure_count)
        snapshot_add(snapshot, into, figure->metric, figure->value);
    FOR_EACH_CHILD(each, from)
        snapshot_merge(snapshot, snapshot_child(snapshot, into, g_tree_node_key(each)),
                       g_tree_node_value(each));
}

void snapshot_roll_up(struct snapshot *snapshot, struct node *node)
{
    unsigned given_count = node->figure_count;

    FOR_EACH_CHILD(each, node) {
        struct node *child = g_tree_node_value(each);

        snapshot_roll_up(snapshot, child);
        for (unsigned i = 0; i < child->figure_count; i++) {
            struct figure part = child->figures[i];
            const struct figure *sum = node_find_figure(node, part.metric);
            bool was_given = sum && sum < node->figures + given_count;

            if (!was_given && metric_adds_up(part.metric, snapshot->keys[node->depth]))
                snapshot_add(snapshot, node, part.metric, part.value);
        }
    }
}
