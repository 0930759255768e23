#include "analyzer/gate/verdict.h"

#include "analyzer/metrics/metric.h"

enum {
    SHOWN_BREACHES = 40,
    SHOWN_IMPROVEMENTS = 10,
};

static void add_heading(struct document *document, const struct verdict *verdict)
{
    unsigned count = verdict_breach_count(verdict);

    if (count)
        document_add_heading(document, "readscope check failed: %u breach%s", count,
                             count == 1 ? "" : "es");
    else
        document_add_heading(document, "readscope check passed");
    document_add_member(document, "passed", cell_bool(count == 0));
    document_add_texts(document, "warnings", verdict->warnings);
}

/* Scripts get one list of all breaches; people get budgets in a table of their own. */
static void add_breaches(struct document *document, const struct verdict *verdict)
{
    g_autoptr(GArray) all = g_array_copy(verdict->breaches);
    struct table *data = document_add_table(document, "breaches", NULL);
    struct table *shown = document_add_table(document, NULL, "Past the baseline");
    unsigned column;

    FOR_EACH(const struct spending, spending, verdict->spendings)
        if (spending_exceeds(spending))
            g_array_append_val(all, spending->change);
    changes_fill_table(data, all, verdict->run->keys);
    data->data_only = true;
    column = table_add_column(data, "cause", NULL, 0);
    for (guint i = 0; i < all->len; i++) {
        bool vanished = change_is_vanishing(&g_array_index(all, struct change, i));

        table_set(data, i, column,
                  cell_text(i >= verdict->breaches->len ? "budget"
                            : vanished                  ? "vanished"
                                                        : "growth"));
    }
    changes_fill_table(shown, verdict->breaches, verdict->run->keys);
    shown->human_limit = SHOWN_BREACHES;
}

static void add_budget_row(struct table *table, const struct spending *spending,
                           const char *const *keys)
{
    const struct change *change = &spending->change;
    bool exceeds = spending_exceeds(spending);
    g_autofree char *name = g_strconcat(spending->budget->row, ".", change->metric, NULL);
    g_autofree char *largest =
        exceeds && spending->largest.metric ? change_place(&spending->largest, keys) : NULL;

    table_add_row(
        table, cell_text(name), metric_cell(change->metric, change->before),
        metric_cell(change->metric, change->after), cell_bool(!exceeds),
        metric_human_cell(change->metric, change->before),
        metric_human_cell(change->metric, change->after),
        cell_styled(cell_text(exceeds ? "exceeded" : "ok"), exceeds ? STYLE_BAD : STYLE_GOOD),
        largest ? cell_path(largest) : cell_none());
}

static void add_budgets(struct document *document, const struct verdict *verdict)
{
    struct table *table = document_add_table(document, "budgets", "Budgets");

    table_add_columns(table, {"name", "budget", 0}, {"limit", NULL, 0}, {"value", NULL, 0},
                      {"passed", NULL, 0}, {NULL, "limit", 0}, {NULL, "measured", 0},
                      {NULL, "result", 0}, {"largest", "most of it in", COLUMN_HIDE_IF_EMPTY});
    FOR_EACH(struct spending, spending, verdict->spendings)
        add_budget_row(table, spending, verdict->run->keys);
}

static void add_advice(struct document *document, const struct verdict *verdict)
{
    const char *baseline = verdict->baseline->source;

    if (verdict->breaches->len)
        document_add_note(document, STYLE_PLAIN,
                          "If this is intended, run the check again with --update and commit %s.",
                          baseline);
    else if (verdict->improvements->len)
        document_add_note(document, STYLE_GOOD,
                          "%u figure%s improved. To keep that, run the check again with --update "
                          "and commit %s.",
                          verdict->improvements->len, plural(verdict->improvements->len), baseline);
    else
        document_add_note(document, STYLE_GOOD, "Nothing grew past %s.", baseline);
}

void verdict_add_to_document(struct document *document, const struct verdict *verdict,
                             const char *updated)
{
    add_heading(document, verdict);
    add_breaches(document, verdict);
    add_budgets(document, verdict);

    struct table *improvements = document_add_table(document, "improvements", "Improvements");
    changes_fill_table(improvements, verdict->improvements, verdict->run->keys);
    improvements->human_limit = SHOWN_IMPROVEMENTS;
    improvements->data_only = verdict->breaches->len > 0;
    if (verdict->baseline)
        add_advice(document, verdict);
    document_add_member(document, "updated", cell_bool(updated != NULL));
    if (updated)
        document_add_note(document, STYLE_GOOD, "Wrote %s. Commit it.", updated);
}
