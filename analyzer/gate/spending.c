/* Holds a run to its budgets. */
#include "analyzer/gate/partial.h"
#include "analyzer/gate/verdict.h"
#include "analyzer/metrics/metric.h"

enum {
    SUGGESTION_LIMIT = 50
};

static bool fail_unknown_row(const struct budget *budget, const char *row,
                             const struct snapshot *snapshot, GError **error)
{
    const char *names[SUGGESTION_LIMIT + 2] = {"total"};
    size_t count = 1;

    FOR_EACH_CHILD(each, &snapshot->total)
        if (count <= SUGGESTION_LIMIT)
            names[count++] = g_tree_node_key(each);

    g_autofree char *ending = suggest_ending(row, names);
    return fail(error, "--max %s: %s has no %s '%s'%s", budget->text, snapshot->source,
                snapshot->keys[0], row, ending);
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
                budget->metric, node->name, ending);
}

static const struct node *largest_spender(const struct node *node, const char *metric)
{
    const struct node *largest = NULL;

    FOR_EACH_CHILD(each, node) {
        const struct node *child = g_tree_node_value(each);

        if (node_figure(child, metric) > (largest ? node_figure(largest, metric) : 0))
            largest = child;
    }
    return largest ? largest_spender(largest, metric) : node;
}

/* The phase of that name, or else those that it matches as a glob. */
static GPtrArray *find_rows(const struct snapshot *snapshot, const char *row)
{
    GPtrArray *nodes = g_ptr_array_new();
    const struct node *named = strcmp(row, snapshot->total.name) == 0
                                   ? &snapshot->total
                                   : node_child(&snapshot->total, row);

    if (named) {
        g_ptr_array_add(nodes, (void *)named);
        return nodes;
    }
    FOR_EACH_CHILD(each, &snapshot->total)
        if (phase_matches(row, g_tree_node_key(each)))
            g_ptr_array_add(nodes, g_tree_node_value(each));
    return nodes;
}

static bool has_rows(const struct snapshot *snapshot, const char *row)
{
    g_autoptr(GPtrArray) nodes = find_rows(snapshot, row);

    return nodes->len > 0;
}

/* Unique bytes and ranges are no sums, and files that were only looked up would rename others. */
static const struct snapshot *count_again(struct verdict *verdict, const char *glob,
                                          struct measuring how, GError **error)
{
    FOR_EACH_POINTER(const struct recount, known, verdict->recounts)
        if (g_strcmp0(known->globs[0], glob) == 0 && known->how.with_lookups == how.with_lookups)
            return known->snapshot;

    struct recount *recount = on_heap((struct recount){{glob}, how, NULL});
    g_ptr_array_add(verdict->recounts, recount);
    recount->how.paths.include = glob ? recount->globs : how.paths.include;
    return recount->snapshot = measure(verdict->run->source, &recount->how, error);
}

/* `glob` is NULL for all files. */
static const struct snapshot *snapshot_for(struct verdict *verdict, const struct budget *budget,
                                           const char *glob, struct measuring how, GError **error)
{
    bool lacks_lookups = !how.with_lookups && metric_counts_lookups(budget->metric);
    bool is_trace = measures_as_trace(verdict->run->source);

    if (!glob && !(lacks_lookups && is_trace))
        return verdict->run;
    if (!is_trace)
        return fail_null(error, "--max %s: a budget for files needs a trace", budget->text);
    how.with_lookups |= lacks_lookups;

    const struct snapshot *part = count_again(verdict, glob, how, error);
    if (!part)
        return NULL;
    if (part->incomplete && !verdict->is_running)
        return fail_null(error, "--max %s: %s", budget->text, (char *)part->warnings->pdata[0]);
    /* A file that must not be read is absent from every good run. */
    if (part->mismatch && budget->limit > 0 && !verdict->is_partial)
        return fail_null(error, "--max %s: %s", budget->text, part->mismatch);
    if (part->mismatch && glob)
        strings_add(verdict->warnings, "--max %s: no file matches '%s'", budget->text, glob);
    return part;
}

static struct spending spend(const struct budget *budget, const struct snapshot *snapshot,
                             const struct node *node, const char *files)
{
    const char *metric = budget->metric;
    const struct node *largest = largest_spender(node, metric);

    return (struct spending){
        g_strconcat(node->name, files ? "@" : "", files ? files : "", ".", metric, NULL), snapshot,
        change_at(node, metric, budget->limit, node_figure(node, metric)),
        change_at(largest, metric, NAN, node_figure(largest, metric))};
}

/* Of many phases, it keeps those that exceed the budget, or else the one that comes closest. */
static bool add_spendings(struct verdict *verdict, const struct budget *budget,
                          const struct snapshot *snapshot, const GPtrArray *nodes,
                          const char *files, GError **error)
{
    const char *metric = budget->metric;
    const struct node *highest = NULL;

    if (metric_rests_on_layouts(metric) && !verdict->is_running &&
        !snapshot_check_layouts(snapshot, error))
        return false;
    FOR_EACH_POINTER(const struct node, node, nodes)
        if (node_has_figure(node, metric) &&
            (!highest || node_figure(node, metric) > node_figure(highest, metric)))
            highest = node;
    if (!highest)
        return fail_unknown_metric(budget, snapshot, nodes->pdata[0], error);
    if (metric_named(metric)->need == NEEDS_LOADS && g_strcmp0(snapshot->loads, "off") == 0)
        return fail(error, "--max %s: %s was recorded without loads", budget->text,
                    snapshot->source);
    FOR_EACH_POINTER(const struct node, node, nodes)
        if (node == highest || node_figure(node, metric) > budget->limit)
            array_add(verdict->spendings, spend(budget, snapshot, node, files));
    return true;
}

static bool apply_budget(struct verdict *verdict, const struct budget *budget,
                         const struct measuring *how, GError **error)
{
    const struct snapshot *snapshot = verdict->run;
    const char *at = has_rows(snapshot, budget->row) ? NULL : strrchr(budget->row, '@');
    g_autofree char *row = at ? g_strndup(budget->row, at - budget->row) : g_strdup(budget->row);

    if (!has_rows(snapshot, row)) {
        if (!verdict->is_partial)
            return fail_unknown_row(budget, row, snapshot, error);
        strings_add(verdict->warnings, "--max %s: no such %s ran", budget->text, snapshot->keys[0]);
        return true;
    }
    snapshot = snapshot_for(verdict, budget, at ? at + 1 : NULL, *how, error);
    if (!snapshot)
        return false;

    g_autoptr(GPtrArray) nodes = find_rows(snapshot, row);
    return !nodes->len ||
           add_spendings(verdict, budget, snapshot, nodes, at ? at + 1 : NULL, error);
}

bool verdict_apply_budgets(struct verdict *verdict, const GArray *budgets,
                           const struct measuring *how, GError **error)
{
    FOR_EACH(struct budget, budget, budgets)
        if (!apply_budget(verdict, budget, how, error))
            return false;
    return true;
}

char *spending_describe(const struct spending *spending, const char *const *keys)
{
    const struct change *change = &spending->change, *largest = &spending->largest;
    g_autofree char *limit = metric_format(change->metric, change->before);
    g_autofree char *value = metric_format(change->metric, change->after);
    g_autofree char *place = change_place(largest, keys);

    return g_strdup_printf("budget %s: %s is more than %s; most of it is in %s%s%s", spending->name,
                           value, limit, place, largest->caller ? ", from " : "",
                           largest->caller ? largest->caller : "");
}
