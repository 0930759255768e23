/* Finds the phases and files of a baseline that a run lacks. */
#include "analyzer/gate/verdict.h"
#include "analyzer/metrics/metric.h"
#include "common/text.h"

/* A trace always has the default phase, but a saved report only if it read something. */
static bool is_idle_default_phase(const struct node *node)
{
    return node->depth == 1 && strcmp(node->name, TRACE_DEFAULT_PHASE) == 0 &&
           node_has(node, "reads") && node_value(node, "reads") + node_value(node, "loads") == 0;
}

/* Which files are the runtime's has changed since the first baselines were written. */
static bool has_become_runtime(const struct snapshot *run, const char *name)
{
    return run->runtime_names && g_hash_table_contains(run->runtime_names, path_base_name(name));
}

/* A name has vanished only if it is nowhere at its depth: a file may move to another phase. */
static void find_vanished(struct verdict *verdict, const char *key)
{
    const struct snapshot *run = verdict->run;
    unsigned depth = snapshot_depth_of(verdict->baseline, key);
    g_autoptr(GHashTable) accounted_for = snapshot_names_of(run, key);
    g_autoptr(GPtrArray) expected = g_ptr_array_new();

    FOR_EACH_CHILD(each, &verdict->baseline->total)
        if (!verdict->is_partial || node_child(&run->total, g_tree_node_key(each)))
            node_collect(expected, g_tree_node_value(each), depth);
    FOR_EACH_POINTER(const struct node, node, expected) {
        struct change change = {.metric = METRIC_PRESENT, .before = 1, .after = 0};

        change.keys[depth - 1] = node->name;
        if (!g_hash_table_add(accounted_for, (char *)node->name) || is_idle_default_phase(node))
            continue;
        if (strcmp(key, "file") == 0 && has_become_runtime(run, node->name))
            strings_add(verdict->warnings,
                        "%s: %s is a runtime file, which only --include or --all gates",
                        verdict->baseline->source, node->name);
        else
            g_array_append_val(verdict->breaches, change);
    }
}

void verdict_find_vanished(struct verdict *verdict)
{
    find_vanished(verdict, verdict->baseline->keys[0]);
    if (snapshot_depth_of(verdict->baseline, "file") > 1)
        find_vanished(verdict, "file");
}
