/*
 * The busiest files are charted, each in its share of the room. Only the scan tells for sure which
 * they are, so it draws those that the trace's own totals promise. A chart is drawn again, in a
 * pass of its own, if a filter upset that plan, or if it merged marks that came in another order
 * than the stored one: what merges depends on that order, and a picture must depend on the trace
 * alone.
 */
#include "analyzer/page/parts.h"

/* A mark takes at most about 80 bytes, which keeps a page under 10 MB. */
enum {
    CHARTED_FILES = 2500,
    MOST_MARKS_FOR_EACH = 1500,
    MARKS_FOR_ALL_ALIKE = 24000,
    MARKS_TO_SHARE = 50000,
};

struct chart {
    uint32_t file;
    double accesses;
    struct marks marks;
};

struct charts {
    const struct report *report;
    unsigned share, count;
    struct chart *all;      /* with room for as many as may be charted */
    struct marks **drawing; /* by file; NULL for most */
};

/* A read that fills a buffer is left out, as from the strips: the loads stand for it. */
static bool add_events(void *drawing, const struct trace_event *events, size_t count)
{
    FOR_EACH_IN(event, events, count) {
        struct marks *marks = ((struct marks **)drawing)[event->file];
        if (marks && !event->fills_buffer && (event->kind != EVENT_REQUEST || event->has_content))
            marks_add(marks, event);
    }
    return true;
}

static void add_chart(struct charts *charts, uint32_t file, double accesses,
                      const struct layout *layout)
{
    struct marks marks = {layout, .list = array_of(struct mark)};
    charts->all[charts->count++] = (struct chart){file, accesses, marks};
}

/* Shares the room out, and gives the sink that draws them all. */
static struct sink plan(struct charts *charts)
{
    double all_accesses = 1;
    for (unsigned i = 0; i < charts->count; i++)
        all_accesses += charts->all[i].accesses;
    FOR_EACH_IN(chart, charts->all, charts->count) {
        size_t limit = MIN(MARKS_FOR_ALL_ALIKE / charts->count, MOST_MARKS_FOR_EACH) +
                       MARKS_TO_SHARE * chart->accesses / all_accesses;
        chart->marks.limit = limit / charts->share;
        charts->drawing[chart->file] = &chart->marks;
    }
    return (struct sink){charts->report->selection, .kinds = KINDS_OF_ACCESS | 1 << EVENT_REQUEST,
                         .state = charts->drawing, .add = add_events};
}

/* As a report orders its files. */
static int compare_busy(const void *left, const void *right)
{
    const struct trace_file *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(b->accesses, a->accesses) ?: strcmp(a->path, b->path);
}

struct charts *charts_start(struct scan *scan, const struct report *report, unsigned share)
{
    const struct trace *trace = report->trace;
    struct charts *charts = g_new(struct charts, 1);
    *charts = (struct charts){report, share, .all = g_new(struct chart, CHARTED_FILES),
                              .drawing = g_new0(struct marks *, trace->files->len)};
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < trace->files->len; i++)
        if (report->selection->files[i] == PATH_KEPT && trace_file(trace, i)->accesses)
            g_ptr_array_add(files, trace_file(trace, i));
    g_ptr_array_sort(files, compare_busy);
    for (guint i = 0; i < MIN(files->len, CHARTED_FILES / share); i++) {
        const struct trace_file *file = files->pdata[i];
        uint32_t index = file - trace_file(trace, 0);
        add_chart(charts, index, (double)file->accesses, report_layout(report, index));
    }
    scan_add(scan, plan(charts));
    return charts;
}

static void clear_marks(struct charts *charts)
{
    for (unsigned i = 0; i < charts->count; i++) {
        g_array_unref(charts->all[i].marks.list);
        id_map_clear(&charts->all[i].marks.cells);
        g_free(charts->all[i].marks.recent);
    }
    g_free(charts->all);
}

bool charts_finish(struct charts *charts, GError **error)
{
    const struct report *report = charts->report;
    struct charts promised = *charts;
    for (; charts->count > 0; charts->count--)
        charts->drawing[charts->all[charts->count - 1].file] = NULL;
    charts->all = g_new(struct chart, CHARTED_FILES);
    for (guint i = 0; i < MIN(report->files->len, CHARTED_FILES / charts->share); i++) {
        const struct report_file *file = report_file(report, i);
        add_chart(charts, file->file,
                  (double)file->counts.reads + (double)file->counts.loads +
                      (double)file->counts.requests,
                  file->layout);
    }
    struct sink again = plan(charts);
    unsigned left = charts->count;
    for (unsigned i = 0; i < promised.count; i++) {
        struct marks drawn = promised.all[i].marks, *due = charts->drawing[promised.all[i].file];
        if (due && (drawn.merging ? drawn.limit == due->limit && !drawn.out_of_order
                                  : drawn.list->len <= due->limit)) {
            promised.all[i].marks = *due;
            *due = drawn;
            charts->drawing[promised.all[i].file] = NULL;
            left--;
        }
    }
    clear_marks(&promised);
    return !left || scan_for(again, "Drawing", error);
}

struct marks *charts_marks(struct charts *charts, unsigned index)
{
    return index < charts->count ? &charts->all[index].marks : NULL;
}

void charts_free(struct charts *charts)
{
    clear_marks(charts);
    free_all(charts->drawing, charts);
}
