#include "analyzer/gate/partial.h"

#include "analyzer/metrics/metric.h"

#include <fnmatch.h>

bool phase_matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static const char *longest_known_end(const struct node *known, const char *path)
{
    while (path && !node_child(known, path))
        path = (path = strchr(path, '/')) ? path + 1 : NULL;
    return path;
}

/* `known` is the same place in the baseline, or NULL. */
static void name_files_in(struct snapshot *run, struct node *place, const struct node *known,
                          const char *const *folds)
{
    if (place->depth + 1 < snapshot_depth_of(run, "file")) {
        FOR_EACH_CHILD(each, place)
            name_files_in(run, g_tree_node_value(each), node_child(known, g_tree_node_key(each)),
                          folds);
        return;
    }

    g_autoptr(GPtrArray) files = g_ptr_array_new(), paths = g_ptr_array_new();
    node_collect(files, place, place->depth + 1);
    FOR_EACH_POINTER(const struct node, file, files)
        g_ptr_array_add(paths, (char *)file->name);

    g_autoptr(GHashTable) names = portable_names(paths, folds);
    GTree *by_path = g_steal_pointer(&place->children);
    FOR_EACH_POINTER(const struct node, file, files) {
        const char *name = longest_known_end(known, file->name);

        name = name ? name : g_hash_table_lookup(names, file->name);
        snapshot_merge(run, snapshot_child(run, place, name), file);
    }
    g_clear_pointer(&by_path, g_tree_unref);
}

void partial_name_files(struct snapshot *run, const struct snapshot *baseline,
                        const char *const *folds)
{
    if (snapshot_depth_of(run, "file"))
        name_files_in(run, &run->total, baseline ? &baseline->total : NULL, folds);
}

static GPtrArray *phases_of(const struct snapshot *snapshot)
{
    GPtrArray *phases = g_ptr_array_new();

    node_collect(phases, snapshot ? &snapshot->total : NULL, 1);
    return phases;
}

void partial_drop_phases(struct snapshot *run, const char *const *globs)
{
    g_autoptr(GPtrArray) phases = phases_of(run);

    FOR_EACH_POINTER(const struct node, phase, phases) {
        const char *const *glob = globs;

        while (*glob && !phase_matches(*glob, phase->name))
            glob++;
        if (*glob)
            g_tree_remove(run->total.children, phase->name);
    }
}

unsigned partial_count_absent(const struct snapshot *run, const struct snapshot *baseline)
{
    unsigned count = 0;

    FOR_EACH_CHILD(each, &baseline->total)
        count += !node_child(&run->total, g_tree_node_key(each));
    return count;
}

static bool is_idle(const struct node *phase, const GPtrArray *metrics)
{
    FOR_EACH_POINTER(const char, metric, metrics)
        if (node_has(phase, metric) && node_value(phase, metric) != 0)
            return false;
    return !phase->children;
}

/* Where phases overlap, as in their unique bytes, the sum is too high, and so raises no alarm. */
static void sum_phases(struct snapshot *run)
{
    FOR_EACH_IN(sum, run->total.figures, run->total.figure_count) {
        if (!metric_is_tally(sum->metric) && !metric_is(sum->metric, METRIC_TIME))
            continue;
        sum->value = 0;
        FOR_EACH_CHILD(each, &run->total)
            sum->value += fmax(node_value(g_tree_node_value(each), sum->metric), 0);
    }
}

void partial_complete(struct snapshot *run, const struct snapshot *baseline,
                      const GPtrArray *metrics)
{
    g_autoptr(GPtrArray) ran = phases_of(run), known = phases_of(baseline);

    FOR_EACH_POINTER(const struct node, phase, ran)
        if (is_idle(phase, metrics) && !(baseline && node_child(&baseline->total, phase->name)))
            g_tree_remove(run->total.children, phase->name);
    FOR_EACH_POINTER(const struct node, phase, known)
        if (!node_child(&run->total, phase->name))
            snapshot_merge(run, snapshot_child(run, &run->total, phase->name), phase);
    sum_phases(run);
}
