#include "analyzer/page/report_page.h"

#include "analyzer/formats/findings.h"
#include "analyzer/page/page.h"
#include "analyzer/scan/scan.h"
#include "analyzer/simulate/forecast.h"
#include "analyzer/simulate/replay.h"

enum {
    ROWS_ON_A_PAGE = 50,
    FILES_WITH_FINDINGS = 3,
    MOST_EVENTS_TO_SWEEP = 50000000
};

/* A trace that no cache model can replay still has its page. */
static struct document *describe_sweep(const struct report *report)
{
    struct document *document = document_new();
    g_autoptr(Simulation) sweep = sweep_new(NULL);
    g_autoptr(GError) error = NULL;
    if (!report->files->len)
        return document;
    if (report->trace->event_count > MOST_EVENTS_TO_SWEEP) {
        document_add_note(document, STYLE_PLAIN,
                          "A trace this large takes minutes to replay: "
                          "run `readscope simulate TRACE --sweep`.");
    } else if (replay_trace(sweep, report->selection, ACCOUNT_BY_PHASE, &error)) {
        sweep_add_recommendation(document, sweep, &DEFAULT_PRICING);
        sweep_add_ranking(document, sweep, &DEFAULT_PRICING, "sweep");
    } else {
        document_add_note(document, STYLE_WARNING, "%s", error->message);
    }
    return document;
}

static void write_findings(FILE *out, const struct report *report)
{
    g_autoptr(Findings) findings = findings_new(report->selection);
    unsigned watched = 0;
    for (unsigned i = 0; i < report->files->len && watched < FILES_WITH_FINDINGS; i++)
        watched += findings_watch(findings, report_file(report, i)->file,
                                  report_file(report, i)->layout, NULL);
    if (!watched || !scan_for(findings_sink(findings), NULL, NULL))
        return;
    for (unsigned i = 0; i < report->files->len; i++) {
        uint32_t file = report_file(report, i)->file;
        g_autoptr(Document) document = document_new();
        if (!findings_describe(findings, file, document))
            continue;
        g_autofree char *name = g_path_get_basename(trace_file(report->trace, file)->path);
        g_autofree char *title = g_strconcat("Findings for ", name, NULL);
        page_card(out, title, document, 0, UINT_MAX);
    }
}

bool report_page_write(const struct page_run *run, struct document *document, FILE *out,
                       GError **error)
{
    const struct report *report = run->report;
    g_autoptr(Document) sweep = describe_sweep(report);
    g_autofree char *data = page_data(run, 1, error);
    if (!data)
        return false;
    struct table *rows = document_find_table(document, "rows");
    if (rows->human_limit)
        rows->human_limit = ROWS_ON_A_PAGE;
    document_find_table(document, "top_files")->data_only = true; /* the strips replace it */
    document_find_table(document, "read_sizes")->title = "Read sizes";

    unsigned rows_place = page_begin(out, document);
    page_warnings(out, report->selection->warnings);
    page_charts(out);
    page_card(out, "Reads and loads", document, rows_place, rows_place + 1);
    page_strips(out);
    page_card(out, NULL, document, rows_place + 1, UINT_MAX);
    write_findings(out, report);
    page_card(out, "Over HTTP range requests", sweep, 0, UINT_MAX);
    page_end(out, data);
    return true;
}
