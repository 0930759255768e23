#include "analyzer/gate/verdict.h"

#include "analyzer/metrics/metric.h"

struct suite {
    GString *cases;
    unsigned tests, failures, errors;
};

/* `element` is "failure" or "error"; `lines` is NULL for a test that passed. */
static void add_case(struct suite *suite, const char *name, const char *element,
                     const GPtrArray *lines)
{
    GString *out = suite->cases;

    suite->tests++;
    g_string_append(out, "    <testcase classname=\"readscope.check\" name=\"");
    escape_xml(out, name);
    if (!lines) {
        g_string_append(out, "\"/>\n");
        return;
    }
    g_string_append_printf(out, "\">\n      <%s message=\"", element);
    escape_xml(out, lines->pdata[0]);
    g_string_append(out, "\">");
    for (guint i = 0; i < lines->len; i++) {
        escape_xml(out, lines->pdata[i]);
        g_string_append_c(out, '\n');
    }
    g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
    ++*(strcmp(element, "error") == 0 ? &suite->errors : &suite->failures);
}

static GString *finish(struct suite *suite)
{
    g_autofree char *counts = g_strdup_printf("tests=\"%u\" failures=\"%u\" errors=\"%u\"",
                                              suite->tests, suite->failures, suite->errors);
    g_autofree char *head = g_strdup_printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                            "<testsuites %s>\n"
                                            "  <testsuite name=\"readscope check\" %s>\n",
                                            counts, counts);

    g_string_prepend(suite->cases, head);
    return g_string_append(suite->cases, "  </testsuite>\n</testsuites>\n");
}

static char *describe_breach(const struct change *change, const char *const *keys)
{
    g_autofree char *place = change_place(change, keys);
    g_autofree char *before = metric_format(change->metric, change->before);
    g_autofree char *after = metric_format(change->metric, change->after);
    g_autofree char *amount = change_amount(change);

    if (strcmp(change->metric, METRIC_PRESENT) == 0)
        return g_strdup_printf("%s vanished", place);
    return g_strdup_printf("%s: %s went from %s to %s, %s", place, change->metric, before, after,
                           amount);
}

/* Maps the name of each test that failed to its lines. */
static GHashTable *group_breaches(const struct verdict *verdict)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH(const struct change, change, verdict->breaches) {
        const char *name = change->keys[0] ? change->keys[0] : verdict->run->total.name;
        GPtrArray *lines = g_hash_table_lookup(groups, name);

        if (!lines)
            g_hash_table_insert(groups, (char *)name, lines = pointers_freed_by(g_free));
        g_ptr_array_add(lines, describe_breach(change, verdict->run->keys));
    }
    return groups;
}

static void add_baseline_cases(struct suite *suite, const struct verdict *verdict)
{
    const struct node *total = &verdict->run->total;
    g_autoptr(GHashTable) groups = group_breaches(verdict);
    g_autoptr(GArray) rows = pair_children((struct node_pair){&verdict->baseline->total, total});

    add_case(suite, total->name, "failure", g_hash_table_lookup(groups, total->name));
    for (guint i = 0; rows && i < rows->len; i++) {
        const char *row = pair_node(g_array_index(rows, struct node_pair, i))->name;
        g_autofree char *name = g_strdup_printf("%s %s", verdict->run->keys[0], row);

        add_case(suite, name, "failure", g_hash_table_lookup(groups, row));
    }
}

static void add_budget_case(struct suite *suite, const struct spending *spending,
                            const char *const *keys)
{
    const struct change *change = &spending->change;
    g_autofree char *name = g_strdup_printf("budget %s.%s", spending->budget->row, change->metric);
    g_autofree char *limit = metric_format(change->metric, change->before);
    g_autofree char *value = metric_format(change->metric, change->after);
    g_autofree char *place =
        change_place(spending->largest.metric ? &spending->largest : change, keys);
    g_autoptr(GPtrArray) lines = pointers_freed_by(g_free);

    strings_add(lines, "%s: %s is more than %s; most of it is in %s", name, value, limit, place);
    add_case(suite, name, "failure", spending_exceeds(spending) ? lines : NULL);
}

GString *verdict_as_junit(const struct verdict *verdict)
{
    struct suite suite = {.cases = g_string_new(NULL)};

    if (verdict->baseline)
        add_baseline_cases(&suite, verdict);
    FOR_EACH(struct spending, spending, verdict->spendings)
        add_budget_case(&suite, spending, verdict->run->keys);
    return finish(&suite);
}

GString *error_as_junit(const char *message)
{
    struct suite suite = {.cases = g_string_new(NULL)};
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    g_ptr_array_add(lines, (char *)message);
    add_case(&suite, "inputs", "error", lines);
    return finish(&suite);
}
