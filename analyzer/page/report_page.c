/* `report --format html`. */
#include "analyzer/page/parts.h"
#include "analyzer/simulate/forecast.h"

enum {
    ROWS_ON_A_PAGE = 50,
    MOST_EVENTS_TO_SWEEP = 50000000
};

struct report_page {
    struct page_run run;
    struct simulation *sweep;
    struct replay *replay; /* NULL for a trace that is too large */
};

struct report_page *report_page_start(struct scan *scan, struct report *report,
                                      struct timeline *timeline)
{
    struct report_page page = {
        {NULL, report, timeline, 1, charts_start(scan, report, 1)}, sweep_new(NULL), NULL};
    if (report->trace->event_count <= MOST_EVENTS_TO_SWEEP)
        page.replay = replay_start(scan, page.sweep, report->selection, ACCOUNT_BY_PHASE);
    return on_heap(page);
}

void report_page_free(struct report_page *page)
{
    g_clear_pointer(&page->replay, replay_free);
    simulation_free(page->sweep);
    charts_free(page->run.charts);
    g_free(page);
}

/* A trace that no cache model can replay still has its page. */
static struct document *describe_sweep(const struct report_page *page)
{
    struct document *document = document_new();
    g_autoptr(GError) error = NULL;
    if (!page->run.report->total.reads && !page->run.report->total.loads)
        return document;
    if (!page->replay) {
        document_add_note(document, STYLE_PLAIN,
                          "A trace this large takes minutes to replay: "
                          "run `readscope simulate TRACE --sweep`.");
    } else if (replay_finish(page->replay, &error)) {
        sweep_add_recommendation(document, page->sweep, &DEFAULT_PRICING);
        sweep_add_ranking(document, page->sweep, &DEFAULT_PRICING, "sweep");
    } else {
        document_add_note(document, STYLE_WARNING, "%s", error->message);
    }
    return document;
}

static void add_chunk_shares(struct table *table, const GArray *uses)
{
    unsigned share = table_add_column(table, NULL, "share", 0);
    unsigned bar = table_add_column(table, NULL, "", 0);
    for (guint i = 0; i < MIN(uses->len, table->row_count); i++) {
        const struct chunk_use *use = &g_array_index(uses, struct chunk_use, i);
        table_set(table, i, share, cell_fraction((double)use->touched / (double)use->stored));
        table_set(table, i, bar, cell_bar((double)use->touched / (double)use->stored));
    }
}

bool report_page_write(struct report_page *page, const struct diagnosis *diagnosis,
                       struct document *document, FILE *out, GError **error)
{
    const struct report *report = page->run.report;
    g_autoptr(Document) sweep = describe_sweep(page);
    g_autofree char *data = page_data(&page->run, 1, error);
    if (!data)
        return false;
    struct table *rows = document_find_table(document, "rows");
    if (rows->human_limit)
        rows->human_limit = ROWS_ON_A_PAGE;
    document_find_table(document, "top_files")->data_only = true; /* the strips replace it */
    document_find_table(document, "read_sizes")->title = "Read sizes";
    if (report->chunk_uses->len)
        add_chunk_shares(document_find_table(document, "chunks"), report->chunk_uses);

    unsigned rows_place = page_begin(out, document, report->selection->warnings);
    page_findings(out, diagnosis);
    fputs(PAGE_CHARTS, out);
    page_card(out, report->total.requests ? "Reads, loads and requests" : "Reads and loads",
              document, rows_place, rows_place + 1);
    fputs(PAGE_STRIPS, out);
    page_card(out, NULL, document, rows_place + 1, UINT_MAX);
    page_card(out, "Over HTTP range requests", sweep, 0, UINT_MAX);
    page_end(out, data);
    return true;
}
