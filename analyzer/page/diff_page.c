/* `diff --format html`. */
#include "analyzer/gate/measure.h"
#include "analyzer/page/parts.h"

enum {
    SIDES = 2,
    MOST_PAIRS = 6 /* for each unit */
};

struct diff_page {
    struct path_filter paths;
    struct page_run runs[SIDES];
    struct trace *traces[SIDES];
    unsigned count, joined;
};

static void join_scan(void *context, struct scan *scan, struct trace *trace)
{
    struct diff_page *page = context;
    g_assert(page->joined < SIDES);
    struct page_run *run = &page->runs[page->joined++];
    struct report_request request = {.filter.paths = page->paths, .strip_cells = PAGE_STRIP_CELLS};
    run->report = report_start(scan, &request);
    run->timeline = timeline_new(trace);
    run->share = MAX(page->count, 1);
    run->charts = charts_start(scan, run->report, run->share);
    page->traces[page->joined - 1] = trace;
}

struct diff_page *diff_page_start(char *const *sources, struct measuring *how)
{
    static const char *const TITLES[SIDES] = {"Before", "After"};
    struct diff_page *page = on_heap((struct diff_page){.paths = how->paths});
    for (unsigned i = 0; i < SIDES; i++)
        if (measures_as_trace(sources[i]))
            page->runs[page->count++].title = TITLES[i];
    how->join_scan = join_scan;
    how->join_context = page;
    return page;
}

void diff_page_free(struct diff_page *page)
{
    for (unsigned i = 0; i < page->joined; i++) {
        charts_free(page->runs[i].charts);
        timeline_free(page->runs[i].timeline);
        report_free(page->runs[i].report);
        trace_free(page->traces[i]);
    }
    g_free(page);
}

static void add_pairs(struct table *table, const GArray *changes, const char *const *keys)
{
    FOR_EACH(const struct change, change, changes) {
        if (table->row_count == table->human_limit && table->row_count) {
            table->rows_left_out++;
            continue;
        }
        g_autofree char *place = change_place(change, keys), *amount = change_amount(change);
        double larger = fmax(change->before, change->after);
        table_add_row(table, cell_text(place), cell_text(change->metric),
                      metric_human_cell(change->metric, change->before),
                      cell_styled(cell_bar(change->before / larger), STYLE_DIM),
                      metric_human_cell(change->metric, change->after),
                      cell_bar(change->after / larger),
                      cell_styled(cell_text(amount), change_style(change)));
    }
}

/* Any change in bytes is a larger number than most changes in counts, so they are ranked apart. */
static GArray *select_changes(const GArray *changes, bool of_bytes)
{
    GArray *selected = array_of(struct change);
    FOR_EACH(const struct change, change, changes)
        if ((metric_named(change->metric)->unit == UNIT_BYTES) == of_bytes)
            g_array_append_val(selected, *change);
    return selected;
}

static struct document *describe_pairs(const struct diff *diff)
{
    static const char *const TITLES[] = {"", "metric", "before", "", "after", "", "change"};
    struct document *document = document_new();
    for (int of_bytes = false; of_bytes <= true; of_bytes++) {
        g_autoptr(GArray) totals = select_changes(diff->totals, of_bytes);
        g_autoptr(GArray) parts =
            select_changes(diff->summary->len ? diff->summary : diff->changes, of_bytes);
        struct table *table = document_add_table(document, NULL, of_bytes ? "Bytes" : "Counts");
        for (size_t i = 0; i < G_N_ELEMENTS(TITLES); i++)
            table_add_column(table, NULL, TITLES[i], 0);
        table->human_limit = totals->len + MOST_PAIRS;
        add_pairs(table, totals, diff->keys);
        add_pairs(table, parts, diff->keys);
    }
    return document;
}

static void split_changes(struct document *document, const struct diff *diff)
{
    struct table *all = document_find_table(document, "changes");
    all->data_only = true;
    for (int of_bytes = false; of_bytes <= true; of_bytes++) {
        g_autoptr(GArray) changes = select_changes(diff->changes, of_bytes);
        struct table *table = document_add_table(document, NULL,
                                                 of_bytes ? "Bytes, largest change first"
                                                          : "Counts, largest change first");
        changes_fill_table(table, changes, diff->keys);
        changes_add_callers(table, changes);
        table->human_limit = all->human_limit;
    }
}

bool diff_page_write(struct diff_page *page, const struct diff *diff, struct document *document,
                     FILE *out, GError **error)
{
    g_autofree char *data = page_data(page->runs, page->joined, error);
    if (!data)
        return false;
    g_autoptr(Document) pairs = describe_pairs(diff);
    document_find_table(document, "totals")->data_only = true; /* the pairs start with them */
    split_changes(document, diff);

    unsigned first_table = page_begin(out, document, diff->warnings);
    page_card(out, "Before and after", pairs, 0, UINT_MAX);
    fputs(PAGE_CHARTS, out);
    page_card(out, NULL, document, first_table, UINT_MAX);
    fputs(PAGE_STRIPS, out);
    page_end(out, data);
    return true;
}
