#include "analyzer/gate/verdict.h"

#include "analyzer/metrics/metric.h"

enum {
    SUGGESTION_LIMIT = 50
};

static void clear_budget(void *pointer)
{
    struct budget *budget = pointer;

    free_all(budget->row, budget->metric);
}

static bool parse_budget(struct budget *budget, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    const char *dot = equals ? memrchr(text, '.', equals - text) : NULL;

    if (!dot || dot == text || dot + 1 == equals)
        return fail_usage(error, "--max %s: expected PHASE.KEY=N, such as total.reads=100", text);

    g_autofree char *row = g_strndup(text, dot - text);
    budget->text = text;
    budget->row = escaped(escape_utf8, row);
    budget->metric = g_strndup(dot + 1, equals - dot - 1);
    if (!metric_parse_value(budget->metric, equals + 1, &budget->limit, error)) {
        g_prefix_error(error, "--max %s: ", text);
        return false;
    }
    return budget->limit >= 0 || fail_usage(error, "--max %s: the limit is negative", text);
}

GArray *budgets_parse(const char *const *texts, GError **error)
{
    g_autoptr(GArray) budgets = g_array_new(false, true, sizeof(struct budget));

    g_array_set_clear_func(budgets, clear_budget);
    g_array_set_size(budgets, g_strv_length((char **)texts));
    for (guint i = 0; i < budgets->len; i++)
        if (!parse_budget(&g_array_index(budgets, struct budget, i), texts[i], error))
            return NULL;
    return g_steal_pointer(&budgets);
}

static bool has_figure(const struct node *node, const char *metric)
{
    const char *basis = metric_named(metric)->basis;

    return node_has(node, basis ? basis : metric);
}

static double figure_of(const struct node *node, const char *metric)
{
    struct report_counts counts = {0};

    if (!metric_named(metric)->derive)
        return node_value(node, metric);
    for (unsigned i = 0; i < ROW_METRIC_COUNT; i++)
        counts.of[i] = (uint64_t)fmin(fmax(node_value(node, METRICS[i].name), 0), 0x1p63);
    return fmax(metric_named(metric)->derive(&counts), 0);
}

static bool fail_unknown_row(const struct budget *budget, const struct snapshot *snapshot,
                             GError **error)
{
    const char *names[SUGGESTION_LIMIT + 2] = {"total"};
    size_t count = 1;

    FOR_EACH_CHILD(each, &snapshot->total)
        if (count <= SUGGESTION_LIMIT)
            names[count++] = g_tree_node_key(each);

    g_autofree char *ending = suggest_ending(budget->row, names);
    return fail(error, "--max %s: %s has no %s '%s'%s", budget->text, snapshot->source,
                snapshot->keys[0], budget->row, ending);
}

static bool fail_unknown_metric(const struct budget *budget, const struct snapshot *snapshot,
                                const struct node *node, GError **error)
{
    const char *names[SNAPSHOT_METRIC_LIMIT + 1] = {0};

    for (unsigned i = 0; i < node->figure_count; i++)
        names[i] = node->figures[i].metric;

    g_autofree char *ending = metric_named(budget->metric)->need == NEEDS_CLIENT
                                  ? g_strdup("; that needs a trace and --client NAME")
                              : node->figure_count ? suggest_ending(budget->metric, names)
                                                   : g_strdup("");
    return fail(error, "--max %s: %s has no figure '%s' for %s%s", budget->text, snapshot->source,
                budget->metric, budget->row, ending);
}

static const struct node *largest_spender(const struct node *node, const char *metric)
{
    const struct node *largest = NULL;

    FOR_EACH_CHILD(each, node) {
        const struct node *child = g_tree_node_value(each);

        if (figure_of(child, metric) > (largest ? figure_of(largest, metric) : 0))
            largest = child;
    }
    return largest ? largest_spender(largest, metric) : node;
}

bool budget_measure(const struct budget *budget, const struct snapshot *snapshot,
                    struct spending *spending, GError **error)
{
    const struct node *node = strcmp(budget->row, snapshot->total.name) == 0
                                  ? &snapshot->total
                                  : node_child(&snapshot->total, budget->row);

    if (!node)
        return fail_unknown_row(budget, snapshot, error);
    if (metric_rests_on_layouts(budget->metric) && !snapshot_check_layouts(snapshot, error))
        return false;
    if (!has_figure(node, budget->metric))
        return fail_unknown_metric(budget, snapshot, node, error);
    if (metric_named(budget->metric)->need == NEEDS_LOADS && g_strcmp0(snapshot->loads, "off") == 0)
        return fail(error, "--max %s: %s was recorded without loads", budget->text,
                    snapshot->source);

    const struct node *largest = largest_spender(node, budget->metric);
    *spending = (struct spending){
        .budget = budget,
        .change = change_at(node, budget->metric, budget->limit, figure_of(node, budget->metric)),
    };
    if (largest != node)
        spending->largest =
            change_at(largest, budget->metric, NAN, figure_of(largest, budget->metric));
    return true;
}
