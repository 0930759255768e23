#include "analyzer/gate/verdict.h"

#include "analyzer/gate/partial.h"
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
    else if (verdict->run->incomplete)
        document_add_heading(document, "readscope check cannot pass: the trace is incomplete");
    else
        document_add_heading(document, "readscope check passed");
    document_add_member(document, "passed", cell_bool(count == 0 && !verdict->run->incomplete));
    document_add_texts(document, "warnings", verdict->warnings);
}

/* Scripts get one list of all breaches; people get budgets in a table of their own. */
static void add_breaches(struct document *document, const struct verdict *verdict,
                         GPtrArray *messages)
{
    const char *const *keys = verdict->run->keys;
    g_autoptr(GArray) all = g_array_copy(verdict->breaches);
    struct table *data = document_add_table(document, "breaches", NULL);
    struct table *shown = document_add_table(document, NULL, "Past the baseline");

    FOR_EACH(const struct change, change, all)
        g_ptr_array_add(messages, change_describe(change, keys));
    FOR_EACH(const struct spending, spending, verdict->spendings) {
        struct change change = spending->change;

        if (!spending_exceeds(spending))
            continue;
        change.caller = spending->largest.caller;
        g_array_append_val(all, change);
        g_ptr_array_add(messages, spending_describe(spending, keys));
    }
    changes_fill_table(data, all, keys);
    data->data_only = true;

    unsigned cause = table_add_column(data, "cause", NULL, 0);
    for (guint i = 0; i < all->len; i++) {
        bool vanished = change_is_vanishing(&g_array_index(all, struct change, i));

        table_set(data, i, cause,
                  cell_text(i >= verdict->breaches->len ? "budget"
                            : vanished                  ? "vanished"
                                                        : "growth"));
    }
    changes_add_callers(data, all);
    changes_fill_table(shown, verdict->breaches, keys);
    changes_add_callers(shown, verdict->breaches);
    shown->human_limit = SHOWN_BREACHES;
}

static void add_budget_row(struct table *table, const struct spending *spending,
                           const char *const *keys)
{
    const struct change *change = &spending->change;
    bool exceeds = spending_exceeds(spending);
    const char *caller = spending->largest.caller;
    bool is_lower = memcmp(spending->largest.keys, change->keys, sizeof change->keys) != 0;
    g_autofree char *largest = exceeds && is_lower ? change_place(&spending->largest, keys) : NULL;

    table_add_row(
        table, cell_text(spending->name), metric_cell(change->metric, change->before),
        metric_cell(change->metric, change->after), cell_bool(!exceeds),
        metric_human_cell(change->metric, change->before),
        metric_human_cell(change->metric, change->after),
        cell_styled(cell_text(exceeds ? "exceeded" : "ok"), exceeds ? STYLE_BAD : STYLE_GOOD),
        largest ? cell_path(largest) : cell_none(), caller ? cell_path(caller) : cell_none());
}

static void add_budgets(struct document *document, const struct verdict *verdict)
{
    struct table *table = document_add_table(document, "budgets", "Budgets");

    table_add_columns(table, {"name", "budget", 0}, {"limit", NULL, 0}, {"value", NULL, 0},
                      {"passed", NULL, 0}, {NULL, "limit", 0}, {NULL, "measured", 0},
                      {NULL, "result", 0}, {"largest", "most of it in", COLUMN_HIDE_IF_EMPTY},
                      {"caller", "from", COLUMN_HIDE_IF_EMPTY | COLUMN_KEEP_WHOLE});
    FOR_EACH(struct spending, spending, verdict->spendings)
        add_budget_row(table, spending, verdict->run->keys);
}

static void add_advice(struct document *document, const struct verdict *verdict)
{
    const char *baseline = verdict->baseline->source;
    unsigned absent =
        verdict->is_partial ? partial_count_absent(verdict->run, verdict->baseline) : 0;
    bool has_lost = verdict->breaches->len && !verdict->is_partial &&
                    change_is_vanishing(&g_array_index(verdict->breaches, struct change, 0));
    g_autofree char *hint = has_lost ? rename_hint(verdict->baseline, verdict->run) : NULL;

    if (absent)
        document_add_note(document, STYLE_DIM, "%s %s%s of %s did not run.",
                          human_count(absent).text, verdict->run->keys[0], plural(absent),
                          baseline);
    if (hint)
        document_add_note(document, STYLE_WARNING, "%s", hint);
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
    g_autoptr(GPtrArray) messages = pointers_freed_by(g_free);

    add_heading(document, verdict);
    add_breaches(document, verdict, messages);
    add_budgets(document, verdict);

    struct table *improvements = document_add_table(document, "improvements", "Improvements");
    changes_fill_table(improvements, verdict->improvements, verdict->run->keys);
    improvements->human_limit = SHOWN_IMPROVEMENTS;
    improvements->data_only = verdict->breaches->len > 0;
    if (verdict->baseline)
        add_advice(document, verdict);
    document_add_member(document, "updated", cell_bool(updated != NULL));
    document_add_member(document, "complete", cell_bool(!verdict->run->incomplete));
    document_add_texts(document, "messages", messages);
    if (updated)
        document_add_note(document, STYLE_GOOD, "Wrote %s. Commit it.", updated);
}
