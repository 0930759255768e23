/* Traces as the JSON that the page's script draws. */
#include "analyzer/formats/calls.h"
#include "analyzer/page/parts.h"

enum {
    FILES_WITH_STRIPS = 80,
    LONGEST_NAME = 300,
    MOST_NAME_BYTES = 1 << 20,
    NO_NAME = 0,       /* "" */
    NAME_LEFT_OUT = 1, /* there was no room for it */
};

struct writing {
    const struct report *report;
    struct page_names *names;
    struct json_writer *json;
    struct stack_namer *namer;
    uint32_t *site_names, *caller_names; /* by stack, plus 1 */
    GHashTable *file_names;
    size_t path_bytes;
};

/* Paths and C++ names say most at their two ends. */
char *page_name(const char *name)
{
    g_autofree char *valid = escaped(escape_terminal, name);
    glong length = g_utf8_strlen(valid, -1);
    if (length <= LONGEST_NAME)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, LONGEST_NAME / 2);
    return g_strconcat(start, "…", g_utf8_offset_to_pointer(valid, length - LONGEST_NAME / 2),
                       NULL);
}

uint32_t page_names_number(struct page_names *names, const char *name)
{
    if (!name || !*name)
        return NO_NAME;
    g_autofree char *text = page_name(name);
    uint32_t number = names_find(&names->all, text);
    if (number != NO_SUCH_NAME)
        return number;
    if (names->written_bytes > MOST_NAME_BYTES)
        return NAME_LEFT_OUT;

    g_autofree char *written = escaped(escape_json, text);
    names->written_bytes += strlen(written) + 1;
    return names_number(&names->all, text);
}

static uint32_t name_stack(struct writing *writing, uint32_t *known,
                           char *(*name_of)(struct stack_namer *, uint32_t), uint32_t stack)
{
    if (!known[stack]) {
        g_autofree char *name = name_of(writing->namer, stack);
        known[stack] = page_names_number(writing->names, name) + 1;
    }
    return known[stack] - 1;
}

static int compare_times(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->stored_in, b->stored_in);
}

/* One flat array; assets/marks.js has the order of the fields too. */
static void write_marks(struct writing *writing, struct marks *marks)
{
    const struct layout *layout = marks->layout;
    struct page_names *names = writing->names;
    uint64_t time_ns = 0;
    g_array_sort(marks->list, compare_times);
    json_put_bool(writing->json, "merged", marks->merging);
    json_begin_array(writing->json, "marks");
    FOR_EACH(const struct mark, mark, marks->list) {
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
            name_stack(writing, writing->site_names, stack_namer_site, mark->stack),
            mark->flags,
        };
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            json_put_count(writing->json, NULL, fields[field]);
        time_ns = mark->start_ns;
    }
    json_end_array(writing->json);
    json_begin_array(writing->json, "callers");
    FOR_EACH(const struct mark, mark, marks->list)
        json_put_count(
            writing->json, NULL,
            !writing->report->trace->has_stacks
                ? NO_NAME
                : name_stack(writing, writing->caller_names, stack_namer_caller, mark->stack));
    json_end_array(writing->json);
    json_begin_array(writing->json, "durations");
    FOR_EACH(const struct mark, mark, marks->list)
        json_put_count(writing->json, NULL, mark->duration_ns);
    json_end_array(writing->json);
}

/* For each cell: its unique bytes, those of them that were touched again, and all the repeats. */
static void write_strip(struct json_writer *json, const struct report_file *file)
{
    const struct coverage_strip *strip = file->strip;
    bool is_exact = !file->counts.loads && !file->counts.requests;
    json_begin_object(json, "strip");
    json_put_count(json, "cell_size", strip->cell_size);
    json_put_bool(json, "exact", is_exact);
    json_begin_array(json, "cells");
    for (unsigned i = 0; i < strip->cell_count; i++) {
        uint64_t unique = strip->unique_bytes[i], repeats = strip->touched_bytes[i] - unique;
        json_put_count(json, NULL, unique);
        json_put_count(json, NULL, is_exact ? strip->again_bytes[i] : MIN(repeats, unique));
        json_put_count(json, NULL, repeats);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_file(struct writing *writing, unsigned index, struct marks *marks,
                       bool with_strip)
{
    const struct report_file *file = report_file(writing->report, index);
    const struct trace_file *facts = trace_file(writing->report->trace, file->file);
    struct json_writer *json = writing->json;
    g_autofree char *path = page_name(trace_file_shown_path(facts));
    g_autofree char *name =
        page_name(g_hash_table_lookup(writing->file_names, trace_file_shown_path(facts)));
    json_begin_object(json, NULL);
    json_put_text(json, "path", path);
    json_put_text(json, "name", name);
    g_autofree char *written = escaped(escape_json, path);
    writing->path_bytes += strlen(written) + strlen(name);
    json_put_count(json, "size", MAX(facts->size, facts->furthest_end));
    json_put_count(json, "bytes", report_bytes(&file->counts) - file->counts.filled_bytes);
    json_put_count(json, "unique_bytes", file->counts.covered_bytes);
    if (file->strip && with_strip)
        write_strip(json, file);
    write_marks(writing, marks);
    json_end_object(json);
}

static GHashTable *name_files(const struct page_run *run)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (unsigned i = 0; charts_marks(run->charts, i); i++)
        g_ptr_array_add(paths, (char *)trace_file_shown_path(trace_file(
                                   run->report->trace, report_file(run->report, i)->file)));
    return portable_names(paths, NULL);
}

static void write_run(const struct page_run *run, struct page_names *names,
                      struct json_writer *json)
{
    const struct report *report = run->report;
    g_autofree uint32_t *site_names = g_new0(uint32_t, report->trace->stacks->len);
    g_autofree uint32_t *caller_names = g_new0(uint32_t, report->trace->stacks->len);
    g_autoptr(GHashTable) file_names = name_files(run);
    struct writing writing = {report,     names,        json,       stack_namer_new(report->trace),
                              site_names, caller_names, file_names, 0};
    json_begin_object(json, NULL);
    json_put_text(json, "title", run->title);
    json_put_count(json, "duration_ns", report->trace->duration_ns);
    json_put_count(json, "file_count", report->files->len);
    track_data_write(run, names, json);
    json_begin_array(json, "files");
    for (unsigned i = 0;
         charts_marks(run->charts, i) && writing.path_bytes < MOST_NAME_BYTES / run->share; i++)
        write_file(&writing, i, charts_marks(run->charts, i), i < FILES_WITH_STRIPS / run->share);
    json_end_array(json);
    json_end_object(json);
    stack_namer_finish(writing.namer, report->selection);
}

char *page_data(const struct page_run *runs, unsigned count, GError **error)
{
    for (unsigned i = 0; i < count; i++)
        if (!charts_finish(runs[i].charts, error))
            return NULL;
    struct page_names names = {names_new(), 0};
    names_number(&names.all, "");
    names_number(&names.all, "(too many names to list)");

    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    json_begin_array(&json, "runs");
    for (unsigned i = 0; i < count; i++)
        write_run(&runs[i], &names, &json);
    json_end_array(&json);
    json_put_texts(&json, "names", names.all.texts);
    names_clear(&names.all);
    json_end_object(&json);
    return json_writer_finish(&json);
}
