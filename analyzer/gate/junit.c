#include "analyzer/gate/verdict.h"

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
        g_ptr_array_add(lines, change_describe(change, verdict->run->keys));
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
        struct node_pair pair = g_array_index(rows, struct node_pair, i);
        const char *row = pair_node(pair)->name;
        g_autofree char *name = g_strdup_printf("%s %s", verdict->run->keys[0], row);

        if (pair.after || !verdict->is_partial)
            add_case(suite, name, "failure", g_hash_table_lookup(groups, row));
    }
}

static void add_budget_case(struct suite *suite, const struct spending *spending,
                            const char *const *keys)
{
    g_autofree char *name = g_strconcat("budget ", spending->name, NULL);
    g_autoptr(GPtrArray) lines = pointers_freed_by(g_free);

    g_ptr_array_add(lines, spending_describe(spending, keys));
    add_case(suite, name, "failure", spending_exceeds(spending) ? lines : NULL);
}

GString *verdict_as_junit(const struct verdict *verdict)
{
    struct suite suite = {.cases = g_string_new(NULL)};

    if (verdict->run->incomplete)
        add_case(&suite, "inputs", "error", verdict->warnings);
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
