/* A report's heading, rows and summary lines. */
#include "analyzer/report/describe.h"

#include "analyzer/report/requests.h"

enum {
    LONGEST_HEADING = 78,
    ROWS_ON_A_SCREEN = 20,
    LOOKUPS_WORTH_A_NOTE = 20,
    METRICS_BEFORE_PROCESS =
        METRIC_unattributed_bytes + 1, /* host, pid and rank keep their places */
};

static void describe_exit(struct trace_exit exit, struct document *document)
{
    g_autofree char *description = trace_exit_describe(exit);
    struct member ending = {exit.ending == TRACE_END_SIGNAL ? "signal" : "status",
                            cell_integer(exit.value)};
    if (exit.ending == TRACE_END_STOPPED)
        ending = (struct member){"stopped", cell_bool(true)};
    if (exit.known)
        document_add_object(document, "exit", ending, {"description", cell_text(description)});
    else
        document_add_member(document, "exit", cell_null());
}

static void describe_members(const struct report *report, struct document *document)
{
    const struct trace *trace = report->trace;
    g_autoptr(GString) by = g_string_new(NULL);
    for (unsigned i = 0; i < report->key_count; i++)
        g_string_append_printf(by, "%s%s", i ? "," : "", report_key_name(report->keys[i]));

    document_add_member(document, "by", cell_text(by->str));
    document_add_member(document, "complete", cell_bool(report->selection->complete));
    document_add_member(document, "approximate", cell_bool(trace->approximate));
    document_add_member(document, "loads_traced", cell_bool(trace->traces_loads));
    document_add_texts(document, "warnings", report->selection->warnings);
    document_add_member(document, "command_line", cell_text(trace->command));
    describe_exit(trace->exit, document);
    document_add_member(document, "duration_ns", cell_nanoseconds(trace->duration_ns));
    if (report->rows_left_out)
        document_add_member(document, "rows_left_out", cell_count(report->rows_left_out));
}

static void describe_heading(const struct report *report, struct document *document)
{
    const struct trace *trace = report->trace;
    g_autofree char *title = g_strdup(*trace->command ? trace->command : trace->path);
    size_t length = MIN(strlen(g_strdelimit(title, "\n\t", ' ')), LONGEST_HEADING);
    while (length && (title[length] & 0xc0) == 0x80)
        length--;
    document_add_heading(document, "%.*s%s", (int)length, title, title[length] ? "…" : "");

    g_autofree char *ending = trace_exit_describe(trace->exit);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_append_printf(line, "%s · %s process%s", human_duration(trace->duration_ns / 1e9).text,
                           human_count(trace->processes->len).text,
                           trace->processes->len == 1 ? "" : "es");
    if (trace->hosts->len > 1)
        g_string_append_printf(line, " on %u hosts", trace->hosts->len);
    g_string_append_printf(line, " · %s file%s read", human_count(report->files->len).text,
                           plural(report->files->len));
    if (trace->processes->len && !trace->traces_loads)
        g_string_append(line, " · loads not traced");
    if (ending)
        g_string_append_printf(line, " · %s", ending);
    document_add_note(document, trace_exit_failed(trace->exit) ? STYLE_WARNING : STYLE_DIM, "%s",
                      line->str);
    if (!report->selection->complete)
        document_add_note(document, STYLE_BAD, "This report is incomplete; the warnings say why.");
    if (trace->approximate)
        document_add_note(document, STYLE_WARNING,
                          "Loads are approximate: each is a page's first touch in a phase.");
}

/* Bytes of files that have no layout at all are no news to people. */
static bool has_unexplained_layout(const struct report *report)
{
    FOR_EACH(struct report_file, file, report->files)
        if (file->counts.has_layout && file->counts.unattributed_bytes)
            return true;
    return false;
}

static bool has_only_requests(const struct report *report)
{
    return report->total.requests && !report->total.reads && !report->total.loads;
}

/* For whole files, the top files show what was covered. */
static bool is_for_people(const struct report *report, unsigned metric)
{
    if (report->only_unused)
        return metric == METRIC_read_bytes && report->objects.unused > 0;
    if (has_only_requests(report) &&
        (metric <= METRIC_loads || (metric >= METRIC_opens && metric <= METRIC_failed_lookups)))
        return false;
    if (metric == METRIC_covered_bytes)
        return report_needs_layouts(report);
    if (metric == METRIC_read_ns) /* it is shown sooner */
        return false;
    return metric != METRIC_unattributed_bytes || has_unexplained_layout(report);
}

static void add_metric_columns(const struct report *report, struct table *table, unsigned first,
                               unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        const struct metric *metric = &METRICS[i];
        if (metric_applies(metric, report->trace, &report->total))
            table_add_column(table, metric->name, is_for_people(report, i) ? metric->title : NULL,
                             metric->column_flags);
    }
}

static void add_columns(const struct report *report, struct table *table)
{
    bool has_several = report->key_count > 1;
    table_add_column(table, "name", has_several ? NULL : report_key_name(report->keys[0]), 0);
    for (unsigned i = 0; has_several && i < report->key_count; i++) {
        g_autofree char *key = g_strconcat("keys.", report_key_name(report->keys[i]), NULL);
        table_add_column(table, key, report_key_name(report->keys[i]), 0);
    }
    if (report_is_by(report, KEY_PHASE))
        table_add_column(table, "time_ns", "time", 0);
    if (report->trace->is_timed)
        table_add_column(
            table, NULL,
            report->only_unused || has_only_requests(report) ? NULL : METRICS[METRIC_read_ns].title,
            0);
    add_metric_columns(report, table, 0, METRICS_BEFORE_PROCESS);
    if (report_is_by(report, KEY_PROCESS))
        table_add_columns(table, {"host", NULL, 0}, {"pid", NULL, 0}, {"rank", NULL, 0});
    add_metric_columns(report, table, METRICS_BEFORE_PROCESS, ROW_METRIC_COUNT);
    if (report_has_key(report, KEY_FILE))
        table_add_column(table, "opened_as", "opened as", COLUMN_HIDE_IF_EMPTY);
    if (report->sizes_objects)
        table_add_columns(
            table, {"object_bytes", report->only_unused ? "size" : NULL, 0},
            {"object_share", report->only_unused ? NULL : "of object", COLUMN_HIDE_IF_EMPTY},
            {"holds", "holds", COLUMN_HIDE_IF_EMPTY});
}

/* Returns the cell after the last that it filled. */
static struct cell *put_counts(const struct report *report, const struct report_counts *counts,
                               unsigned first, unsigned end, struct cell *cell)
{
    bool is_idle = !counts->reads && !counts->loads;
    for (unsigned i = first; i < end; i++)
        if (metric_applies(&METRICS[i], report->trace, &report->total))
            *cell++ = is_idle || metric_applies(&METRICS[i], report->trace, counts)
                          ? counts_cell(counts, report->trace, i)
                          : cell_none();
    return cell;
}

static struct cell key_cell(enum report_key key, const char *text)
{
    return key == KEY_FILE || key == KEY_DIR || key == KEY_OBJECT ? cell_path(text)
                                                                  : cell_text(text);
}

/* Returns how many cells it filled. */
static size_t fill_row(const struct report *report, const struct report_row *row,
                       struct cell *cells)
{
    const struct trace *trace = report->trace;
    struct cell *cell = cells;
    *cell++ = key_cell(report->keys[0], row->name);
    for (unsigned i = 0; report->key_count > 1 && i < report->key_count; i++)
        *cell++ = row->keys[i] ? key_cell(report->keys[i], row->keys[i]) : cell_none();
    if (report_is_by(report, KEY_PHASE))
        *cell++ = cell_nanoseconds(report->phase_ns[MIN(row->phase, trace->phases->len)]);
    if (trace->is_timed)
        *cell++ = counts_cell(&row->counts, trace, METRIC_read_ns);
    cell = put_counts(report, &row->counts, 0, METRICS_BEFORE_PROCESS, cell);
    if (report_is_by(report, KEY_PROCESS)) {
        const struct trace_process *process =
            row->process == TRACE_NONE ? NULL : trace_process(trace, row->process);
        *cell++ = process ? cell_text(trace_host(trace, process->host)->name) : cell_none();
        *cell++ = process ? cell_id(process->pid) : cell_none();
        *cell++ = !process ? cell_none() : process->rank < 0 ? cell_null() : cell_id(process->rank);
    }
    cell = put_counts(report, &row->counts, METRICS_BEFORE_PROCESS, ROW_METRIC_COUNT, cell);
    if (report_has_key(report, KEY_FILE)) {
        const GSList *others =
            row->file == TRACE_NONE ? NULL : trace_file(trace, row->file)->opened_as;
        *cell++ = others ? cell_path(others->data) : cell_none();
    }
    if (report->sizes_objects) {
        uint64_t size = row->object_bytes;
        *cell++ = size ? cell_bytes(size) : cell_null();
        *cell++ = size ? cell_fraction(MIN((double)row->counts.covered_bytes / (double)size, 1))
                       : cell_null();
        *cell++ = row->holds ? cell_path(row->holds) : cell_none();
    }
    return cell - cells;
}

static struct table *describe_rows(const struct report *report, struct document *document)
{
    struct table *table = document_add_table(document, "rows", NULL);
    add_columns(report, table);
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);
    FOR_EACH(struct report_row, row, report->rows)
        table_add_cells(table, cells, fill_row(report, row, cells));

    struct report_row total = {
        .name = "total", .phase = TRACE_NONE, .process = TRACE_NONE, .counts = report->total};
    if (report->only_unused) {
        total.counts = report->objects.unused_counts;
        total.object_bytes = report->objects.unused_bytes;
    }
    table_set_total_cells(table, cells, fill_row(report, &total, cells));
    table->human_limit = ROWS_ON_A_SCREEN;
    table->rows_left_out = report->rows_left_out;
    return table;
}

static char *lookups_in_words(const struct report_counts *counts)
{
    return g_strdup_printf("%s open%s, %s stat%s, %s listing%s and %s failed lookup%s, in %s",
                           human_count(counts->opens).text, plural(counts->opens),
                           human_count(counts->stats).text, plural(counts->stats),
                           human_count(counts->listings).text, plural(counts->listings),
                           human_count(counts->failed_lookups).text, plural(counts->failed_lookups),
                           human_duration(counts->lookup_ns / 1e9).text);
}

static void describe_runtime(const struct report *report, struct document *document)
{
    const struct report_counts *counts = &report->runtime;
    struct json_writer json = json_writer_new(NULL, 0);
    json_begin_object(&json, NULL);
    json_put_members(&json, {"files", cell_count(report->runtime_files)},
                     {"reads", cell_count(counts->reads)}, {"loads", cell_count(counts->loads)},
                     {"bytes", cell_count(report_bytes(counts))});
    for (unsigned i = METRIC_read_ns; i <= METRIC_lookup_ns; i++)
        json_put(&json, METRICS[i].name, counts_cell(counts, report->trace, i));
    json_end_object(&json);
    document_add_json(document, "runtime", &json);

    if (report->rowless_lookups >= LOOKUPS_WORTH_A_NOTE)
        document_add_footnote(document,
                              "In the total alone: %s lookups of what was never read "
                              "(--lookups adds their rows)",
                              human_count(report->rowless_lookups).text);
    if (report->runtime_files)
        document_add_footnote(
            document, "Not counted: %s read%s, %s, from %s runtime file%s (--all adds them)",
            human_count(counts->reads).text, plural(counts->reads),
            human_size(report_bytes(counts)).text, human_count(report->runtime_files).text,
            plural(report->runtime_files));
    g_autofree char *lookups = lookups_in_words(counts);
    if (counts_lookups(counts) >= LOOKUPS_WORTH_A_NOTE)
        document_add_footnote(document, "Nor the runtime's %s", lookups);
}

static void describe_unused(const struct report *report, struct document *document)
{
    const struct object_counts *objects = &report->objects;
    document_add_object(document, "unused", {"objects", cell_count(objects->unused)},
                        {"bytes", cell_bytes(objects->unused_bytes)},
                        {"of_objects", cell_count(objects->all)},
                        {"of_bytes", cell_bytes(objects->all_bytes)});
    document_add_note(document, STYLE_PLAIN, "Never %s: %s of %s object%s, %s of %s.",
                      report->trace->buffers->len ? "used" : "touched",
                      human_count(objects->unused).text, human_count(objects->all).text,
                      plural(objects->all), human_size(objects->unused_bytes).text,
                      human_size(objects->all_bytes).text);
    if (objects->hardly_used)
        document_add_note(document, STYLE_DIM,
                          "%s more had under a quarter of their bytes touched, perhaps only by "
                          "read-ahead; without --unused, each row shows its share.",
                          human_count(objects->hardly_used).text);
}

struct table *report_describe(const struct report *report, struct document *document)
{
    describe_members(report, document);
    describe_heading(report, document);
    if (report->only_unused)
        describe_unused(report, document);
    struct table *rows = describe_rows(report, document);
    describe_files(report, document);
    describe_chunks(report, document);
    describe_buffers(report, document);
    describe_read_sizes(report, document);
    describe_http(report, document);
    describe_runtime(report, document);
    return rows;
}

void report_describe_counts(const struct report *report, struct document *document)
{
    describe_members(report, document);
    describe_rows(report, document);
    describe_chunks(report, document);
}
