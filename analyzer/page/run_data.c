#include "analyzer/page/run_data.h"

#include "analyzer/base/compare.h"
#include "analyzer/formats/calls.h"
#include "analyzer/page/marks.h"
#include "analyzer/page/track_data.h"

/* A mark takes at most about 70 bytes, which keeps a page under 10 MB. */
enum {
    CHARTED_FILES = 16,
    LISTED_FILES = 40,
    MARKS_FOR_EACH_FILE = 1500,
    MARKS_TO_SHARE = 66000,
};

struct writing {
    const struct report *report;
    struct page_names *names;
    struct json_writer *json;
    struct stack_namer *namer;
    uint32_t *site_names; /* by stack, plus 1 */
};

static const struct trace_file *facts_of(const struct report *report, unsigned index)
{
    return trace_file(report->trace, report_file(report, index)->file);
}

static double accesses_of(const struct report *report, unsigned index)
{
    const struct report_counts *counts = &report_file(report, index)->counts;
    return (double)counts->reads + (double)counts->loads;
}

static bool gather_marks(const struct report *report, struct marks *marks, unsigned count,
                         unsigned share, GError **error)
{
    g_autofree struct marks **by_file = g_new0(struct marks *, report->trace->files->len);
    double all_accesses = 1;
    for (unsigned i = 0; i < count; i++)
        all_accesses += accesses_of(report, i);
    for (unsigned i = 0; i < count; i++) {
        size_t limit = MARKS_FOR_EACH_FILE + MARKS_TO_SHARE * accesses_of(report, i) / all_accesses;
        marks_init(&marks[i], report_file(report, i)->layout, limit / share);
        by_file[report_file(report, i)->file] = &marks[i];
    }

    g_autoptr(EventReader) reader =
        event_reader_new(report->selection, &(struct event_query){.progress = "Drawing"});
    const struct trace_event *events;
    for (size_t found; (found = event_reader_next(reader, &events));)
        for (size_t i = 0; i < found; i++)
            if (by_file[events[i].file])
                marks_add(by_file[events[i].file], &events[i]);
    return event_reader_finish(reader, error);
}

static uint32_t site_name(struct writing *writing, uint32_t stack)
{
    if (!writing->site_names[stack]) {
        g_autofree char *name = stack_namer_site(writing->namer, stack);
        writing->site_names[stack] = page_names_number(writing->names, name) + 1;
    }
    return writing->site_names[stack] - 1;
}

static int compare_times(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

/* One flat array; assets/marks.js has the order of the fields too. */
static void write_marks(struct writing *writing, struct marks *marks)
{
    const struct layout *layout = marks->layout;
    struct page_names *names = writing->names;
    uint64_t time_ns = 0;
    g_array_sort(marks->list, compare_times);
    json_put_bool(writing->json, "merged", marks->merging);
    json_put_bool(writing->json, "has_layout", layout);
    json_begin_array(writing->json, "marks");
    for (guint i = 0; i < marks->list->len; i++) {
        const struct mark *mark = &g_array_index(marks->list, struct mark, i);
        const uint64_t fields[] = {
            mark->start_ns - time_ns,
            mark->end_ns - mark->start_ns,
            mark->low,
            mark->high - mark->low,
            mark->count,
            mark->bytes,
            page_names_number(names, trace_phase(writing->report->trace, mark->phase)->name),
            page_names_number(names, layout ? layout_name(layout, mark->structure) : NULL),
            page_names_number(names, layout ? layout_name(layout, mark->object) : NULL),
            site_name(writing, mark->stack),
            mark->flags,
        };
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            json_put_count(writing->json, NULL, fields[field]);
        time_ns = mark->start_ns;
    }
    json_end_array(writing->json);
}

static void write_strip(struct json_writer *json, const struct coverage_strip *strip)
{
    json_begin_object(json, "strip");
    json_put_count(json, "cell_size", strip->cell_size);
    json_begin_array(json, "cells");
    for (unsigned i = 0; i < strip->cell_count; i++) {
        json_put_count(json, NULL, strip->unique_bytes[i]);
        json_put_count(json, NULL, strip->touched_bytes[i] - strip->unique_bytes[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_file(struct writing *writing, unsigned index, struct marks *marks)
{
    const struct report_file *file = report_file(writing->report, index);
    const struct trace_file *facts = facts_of(writing->report, index);
    struct json_writer *json = writing->json;
    json_begin_object(json, NULL);
    json_put_text(json, "path", facts->path);
    json_put_count(json, "size", MAX(facts->size, facts->furthest_end));
    json_put_count(json, "bytes", report_bytes(&file->counts));
    json_put_count(json, "unique_bytes", file->counts.unique_bytes);
    if (file->strip)
        write_strip(json, file->strip);
    if (marks)
        write_marks(writing, marks);
    json_end_object(json);
}

static void write_run(struct writing *writing, const struct page_run *run, unsigned share,
                      struct marks *marks, unsigned charted)
{
    const struct report *report = run->report;
    struct json_writer *json = writing->json;
    json_begin_object(json, NULL);
    json_put_text(json, "title", run->title);
    json_put_count(json, "duration_ns", report->trace->duration_ns);
    json_put_count(json, "file_count", report->files->len);
    track_data_write(report->selection, run->timeline, share, writing->names, json);
    json_begin_array(json, "files");
    for (unsigned i = 0; i < MIN(report->files->len, LISTED_FILES / share); i++)
        write_file(writing, i, i < charted ? &marks[i] : NULL);
    json_end_array(json);
    json_end_object(json);
}

bool run_data_write(const struct page_run *run, unsigned share, struct page_names *names,
                    struct json_writer *json, GError **error)
{
    const struct report *report = run->report;
    struct marks marks[CHARTED_FILES];
    unsigned charted = MIN(report->files->len, CHARTED_FILES);
    bool gathered = gather_marks(report, marks, charted, share, error);
    if (gathered) {
        g_autofree uint32_t *site_names = g_new0(uint32_t, report->trace->stacks->len);
        struct writing writing = {report, names, json, stack_namer_new(report->trace), site_names};
        write_run(&writing, run, share, marks, charted);
        stack_namer_finish(writing.namer, report->selection);
    }
    for (unsigned i = 0; i < charted; i++)
        marks_clear(&marks[i]);
    return gathered;
}
