/* Asking a snapshot's nodes. */
#include "analyzer/gate/snapshot.h"

#include "analyzer/metrics/metric.h"

struct figure *node_find_figure(const struct node *node, const char *metric)
{
    for (unsigned i = 0; node && i < node->figure_count; i++)
        if (metric_is(node->figures[i].metric, metric))
            return &node->figures[i];
    return NULL;
}

double node_value(const struct node *node, const char *metric)
{
    const struct figure *figure = node_find_figure(node, metric);

    return figure ? figure->value : metric_is_tally(metric) ? 0 : NAN;
}

bool node_has(const struct node *node, const char *metric)
{
    return node_find_figure(node, metric) != NULL;
}

const struct node *node_child(const struct node *node, const char *name)
{
    return node && node->children ? g_tree_lookup(node->children, name) : NULL;
}

GTreeNode *node_first_child(const struct node *node)
{
    return node && node->children ? g_tree_node_first(node->children) : NULL;
}

void node_collect(GPtrArray *nodes, const struct node *node, unsigned depth)
{
    if (node && node->depth == depth) {
        g_ptr_array_add(nodes, (void *)node);
        return;
    }
    FOR_EACH_CHILD(each, node)
        node_collect(nodes, g_tree_node_value(each), depth);
}

bool node_has_figure(const struct node *node, const char *metric)
{
    const char *basis = metric_named(metric)->basis;

    return node_has(node, basis ? basis : metric);
}

double node_figure(const struct node *node, const char *metric)
{
    struct report_counts counts = {0};

    if (!metric_named(metric)->derive)
        return node_value(node, metric);
    for (unsigned i = 0; i < ROW_METRIC_COUNT; i++)
        counts.of[i] = (uint64_t)fmin(fmax(node_value(node, METRICS[i].name), 0), 0x1p63);
    while (node->parent)
        node = node->parent;
    counts.fetched_bytes = node->is_simulated ? 0 : counts.fetched_bytes;
    return fmax(metric_named(metric)->derive(&counts), 0);
}
