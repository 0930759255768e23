#include "analyzer/page/diff_page.h"

#include "analyzer/formats/calls.h"
#include "analyzer/gate/measure.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/page/page.h"

#include <math.h>

enum {
    SIDES = 2,
    MOST_PAIRS = 24
};

struct side {
    struct trace *trace;
    struct report *report;
    struct timeline *timeline;
};

static bool open_side(struct side *side, const char *path, struct path_filter paths, GError **error)
{
    struct report_request request = {.filter.paths = paths, .strip_cells = PAGE_STRIP_CELLS};
    side->trace = formats_open_trace(path, error);
    side->report = side->trace ? report_build(side->trace, &request, error) : NULL;
    side->timeline = side->report ? timeline_new(side->trace) : NULL;
    return side->report;
}

static void close_side(struct side *side)
{
    g_clear_pointer(&side->timeline, timeline_free);
    g_clear_pointer(&side->report, report_free);
    g_clear_pointer(&side->trace, trace_free);
}

static char *data_of_traces(const struct diff *diff, struct path_filter paths, GError **error)
{
    const char *sources[SIDES] = {diff->before->source, diff->after->source};
    static const char *const TITLES[SIDES] = {"Before", "After"};
    struct side sides[SIDES] = {{0}};
    struct page_run runs[SIDES];
    unsigned count = 0;
    bool opened = true;
    for (unsigned i = 0; opened && i < SIDES; i++) {
        if (!measures_as_trace(sources[i]))
            continue;
        opened = open_side(&sides[i], sources[i], paths, error);
        runs[count++] = (struct page_run){TITLES[i], sides[i].report, sides[i].timeline};
    }
    char *data = opened ? page_data(runs, count, error) : NULL;
    for (unsigned i = 0; i < SIDES; i++)
        close_side(&sides[i]);
    return data;
}

static void add_pairs(struct table *table, const GArray *changes, const char *const *keys)
{
    for (guint i = 0; i < changes->len && table->row_count < MOST_PAIRS; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        g_autofree char *place = change_place(change, keys), *amount = change_amount(change);
        double larger = fmax(change->before, change->after);
        table_add_row(table, cell_text(place), cell_text(change->metric),
                      metric_human_cell(change->metric, change->before),
                      cell_styled(cell_bar(change->before / larger), STYLE_DIM),
                      metric_human_cell(change->metric, change->after),
                      cell_bar(change->after / larger),
                      cell_styled(cell_text(amount),
                                  change->after < change->before ? STYLE_GOOD : STYLE_BAD));
    }
}

static struct document *describe_pairs(const struct diff *diff)
{
    static const char *const TITLES[] = {"", "metric", "before", "", "after", "", "change"};
    struct document *document = document_new();
    struct table *table = document_add_table(document, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(TITLES); i++)
        table_add_column(table, NULL, TITLES[i], 0);
    add_pairs(table, diff->totals, diff->keys);
    add_pairs(table, diff->summary->len ? diff->summary : diff->changes, diff->keys);
    return document;
}

bool diff_page_write(const struct diff *diff, const struct document *document,
                     struct path_filter paths, FILE *out, GError **error)
{
    g_autofree char *data = data_of_traces(diff, paths, error);
    if (!data)
        return false;
    g_autoptr(Document) pairs = describe_pairs(diff);
    document_find_table(document, "totals")->data_only = true; /* the pairs start with them */

    unsigned first_table = page_begin(out, document);
    page_warnings(out, diff->warnings);
    page_charts(out);
    page_card(out, "Before and after", pairs, 0, UINT_MAX);
    page_card(out, NULL, document, first_table, UINT_MAX);
    page_strips(out);
    page_end(out, data);
    return true;
}
