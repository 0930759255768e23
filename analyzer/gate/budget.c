#include "analyzer/gate/verdict.h"

#include "analyzer/metrics/metric.h"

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
