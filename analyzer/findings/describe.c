/* A diagnosis as parts of a report. */
#include "analyzer/findings/suspects.h"

enum {
    SLOWEST_ON_A_SCREEN = 3,
    TOP_CALLERS = 5,
};

static struct cell time_cell(uint64_t duration_ns, bool is_known)
{
    return is_known ? cell_nanoseconds(duration_ns) : cell_null();
}

static const char *shown_name(const struct trace_file *file)
{
    const char *path = trace_file_shown_path(file), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void describe_slowest(struct diagnosis *diagnosis, struct document *document)
{
    const struct trace *trace = diagnosis->report->trace;
    const struct causes *causes = diagnosis->causes;
    uint64_t median = causes_percentile(causes, 0.5), p90 = causes_percentile(causes, 0.9),
             p99 = causes_percentile(causes, 0.99);
    bool any = causes->timed_reads;
    document_add_object(document, "read_times", {"p50_ns", time_cell(median, any)},
                        {"p90_ns", time_cell(p90, any)}, {"p99_ns", time_cell(p99, any)},
                        {"max_ns", time_cell(causes->slowest[0].duration_ns, any)});
    g_autofree char *title = g_strdup_printf(
        "Slowest reads (median %s, p90 %s, p99 %s)", human_duration(median / 1e9).text,
        human_duration(p90 / 1e9).text, human_duration(p99 / 1e9).text);
    struct table *table = document_add_table(document, "slowest_reads", title);
    table_add_columns(table, {"duration_ns", "took", 0}, {"path", NULL, 0}, {NULL, "file", 0},
                      {"object", "object", COLUMN_HIDE_IF_EMPTY | COLUMN_SECONDARY},
                      {"offset", "offset", COLUMN_OPTIONAL}, {"length", "length", 0},
                      {"disk_bytes", "from disk", COLUMN_HIDE_IF_EMPTY},
                      {"phase", "phase", COLUMN_OPTIONAL}, {"pid", NULL, 0}, {"time_ns", NULL, 0},
                      {"caller", "caller", COLUMN_HIDE_IF_EMPTY | COLUMN_SECONDARY});
    for (const struct trace_event *read = causes->slowest;
         read < causes->slowest + SLOWEST_ON_A_SCREEN && read->duration_ns; read++) {
        const struct trace_file *file = trace_file(trace, read->file);
        const struct report_file *totals = diagnosis->files[read->file];
        uint32_t object =
            totals && totals->layout ? layout_at(totals->layout, read->offset).object : 0;
        table_add_row(
            table, cell_nanoseconds(read->duration_ns), cell_path(file->path),
            cell_path(shown_name(file)), cell_path(diagnosis_object(diagnosis, read->file, object)),
            cell_id(read->offset), cell_bytes(read->length),
            read->disk_bytes == DISK_UNKNOWN ? cell_null() : cell_bytes(read->disk_bytes),
            cell_text(trace_phase(trace, read->phase)->name),
            cell_id(trace_process(trace, read->process)->pid), cell_nanoseconds(read->time_ns),
            cell_text(trace->has_stacks ? diagnosis_caller(diagnosis, read->stack) : NULL));
    }
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    return COMPARE(b->sum.cost_ns, a->sum.cost_ns) ?: COMPARE(b->sum.bytes, a->sum.bytes);
}

static void describe_callers(struct diagnosis *diagnosis, struct document *document)
{
    const struct trace *trace = diagnosis->report->trace;
    g_auto(Suspects) callers = suspects_new(diagnosis);
    FOR_EACH(const struct cause, cause, diagnosis->causes->causes)
        if (cause->reads || cause->loads || cause->wait_ns)
            suspects_add(&callers, cause,
                         (struct share){cause->reads + cause->loads,
                                        cause->read_bytes + cause->load_bytes, 0, cause->wait_ns});
    g_array_sort(callers.all, compare_suspects);

    struct table *table = document_add_table(document, "top_callers", "Top callers");
    table_add_columns(table, {"caller", "caller", COLUMN_KEEP_WHOLE}, {"path", NULL, 0},
                      {"object", NULL, 0}, {"files", NULL, 0}, {NULL, "mostly of", 0},
                      {"accesses", "reads and loads", COLUMN_SECONDARY},
                      {"bytes", "bytes", COLUMN_OPTIONAL}, {"read_ns", "reading", 0});
    table->rows_left_out = callers.all->len - MIN(callers.all->len, TOP_CALLERS);
    g_array_set_size(callers.all, MIN(callers.all->len, TOP_CALLERS));
    FOR_EACH(const struct suspect, caller, callers.all) {
        g_autofree char *subject = suspect_subject(diagnosis, caller);
        table_add_row(table, cell_text(diagnosis->callers.texts->pdata[caller->caller]),
                      cell_path(trace_file(trace, caller->largest->file)->path),
                      cell_path(suspect_object(diagnosis, caller)), cell_count(caller->file_count),
                      cell_text(subject), cell_count(caller->sum.count),
                      cell_bytes(caller->sum.bytes),
                      time_cell(caller->sum.cost_ns, trace->is_timed));
    }
}

void diagnosis_describe(struct diagnosis *diagnosis, struct document *document)
{
    describe_slowest(diagnosis, document);
    if (diagnosis->report->trace->has_stacks && !report_has_key(diagnosis->report, KEY_CALLER))
        describe_callers(diagnosis, document);
    findings_add_json(diagnosis->findings, document);
}

void diagnosis_advise(const struct diagnosis *diagnosis, size_t most, struct document *document)
{
    const struct trace *trace = diagnosis->report->trace;
    guint count = diagnosis->findings->len;
    for (guint i = 0; i < MIN(count, most); i++) {
        const struct finding *finding = &g_array_index(diagnosis->findings, struct finding, i);
        g_autoptr(GString) cause = g_string_new(NULL);
        g_string_printf(cause, finding->caller ? "From %s" : "In %s",
                        finding->caller ?: finding->path);
        if (finding->cost_ns)
            g_string_append_printf(cause, ", at a cost of %s in a run of %s",
                                   human_duration(finding->cost_ns / 1e9).text,
                                   human_duration(trace->duration_ns / 1e9).text);
        document_add_heading(document, "Finding %u of %u: %s", i + 1, count, finding->summary);
        document_add_note(document, STYLE_PLAIN, "%s %s.", finding->evidence, cause->str);
        document_add_note(document, STYLE_PLAIN, "%s", finding->fix);
    }
    if (count && !trace->has_stacks)
        document_add_note(document, STYLE_DIM, "Record with --stacks to be told your own lines.");
}
