#include "analyzer/commands/report.h"

#include "analyzer/findings/diagnosis.h"
#include "analyzer/page/page.h"
#include "analyzer/report/describe.h"
#include "analyzer/timeline/describe.h"

enum {
    FINDINGS_IN_A_REPORT = 10,
    FINDINGS_AFTER_A_RUN = 3,
};

static struct report_request read_request(const struct arguments *arguments,
                                          struct trace_filter filter)
{
    struct report_request request = {
        .filter = filter,
        .folds = option_list(arguments, "fold"),
        .sizes_objects = true,
        .only_unused = option_given(arguments, "unused"),
        .top = option_integer(arguments, "top", 0),
        .strip_cells = option_wants_html(arguments) ? PAGE_STRIP_CELLS : REPORT_STRIP_CELLS};
    for (const char *const *name = option_list(arguments, "by"); *name; name++)
        report_request_add_key(&request, *name);
    if (request.only_unused && !request.key_count)
        report_request_add_key(&request, "object");
    return request;
}

bool report_options_agree(const struct arguments *arguments, GError **error)
{
    const char *const *keys = option_list(arguments, "by");
    bool fits = (!*keys || g_strv_contains(keys, "object")) && !option_given(arguments, "fold") &&
                !option_given(arguments, "extents");
    for (; *keys; keys++)
        fits &= g_str_equal(*keys, "object") || g_str_equal(*keys, "file");
    return fits || !option_given(arguments, "unused") ||
           fail_usage(error, "--unused goes with --by object or --by file,object, and with neither "
                             "--fold nor --extents; --phase and --pid narrow it");
}

/* `page` is NULL for any other format. */
static bool write_report(const struct report *report, struct diagnosis *diagnosis,
                         struct timeline_tables *tables, struct report_page *page,
                         const struct arguments *arguments, FILE *out, GError **error)
{
    g_autoptr(Document) document = document_new();
    struct table *rows = report_describe(report, document);
    if (option_given(arguments, "top"))
        rows->human_limit = 0;
    timeline_describe(tables, document, rows);
    diagnosis_describe(diagnosis, document);
    document_add_member(document, "overhead_ns",
                        report->trace->is_timed ? cell_nanoseconds(report->trace->overhead_ns)
                                                : cell_null());
    if (page)
        return report_page_write(page, diagnosis, document, out, error);
    enum output_format format = option_format(arguments);
    if (format == FORMAT_JSON || format == FORMAT_CSV)
        timeline_append_stage_rows(report, document, rows);
    document_write(document, format, out);
    return true;
}

static void advise(const struct diagnosis *diagnosis, size_t most,
                   const struct arguments *arguments, FILE *out)
{
    enum output_format format = option_format(arguments);
    if (!diagnosis->findings->len || option_wants_html(arguments) || format == FORMAT_JSON ||
        format == FORMAT_CSV)
        return;
    g_autoptr(Document) document = document_new();
    diagnosis_advise(diagnosis, most, document);
    fputc('\n', out);
    document_write(document, format, out);
}

int report_as_asked(const struct arguments *arguments, const char *trace_path, FILE *out,
                    GError **error)
{
    g_auto(AskedTrace) asked = {0};
    if (!report_options_agree(arguments, error) ||
        !asked_trace_open(&asked, arguments, trace_path, error))
        return EXIT_BAD_INPUT;
    asked.filter.with_lookups = option_given(arguments, "lookups");
    struct report_request request = read_request(arguments, asked.filter);
    const char *extents_path = option_text(arguments, "extents", NULL);
    g_autoptr(Layout) extents = extents_path ? layout_read_extents(extents_path, error) : NULL;
    if (extents_path && !extents)
        return EXIT_BAD_INPUT;
    request.extents = extents;

    g_autoptr(Scan) scan = scan_new(asked.trace);
    g_autoptr(Report) report = report_start(scan, &request);
    g_autoptr(Diagnosis) diagnosis = diagnosis_start(scan, report);
    g_autoptr(TimelineTables) tables =
        timeline_tables_start(scan, asked.timeline, report, &asked.filter);
    g_autoptr(ReportPage) page =
        option_wants_html(arguments) ? report_page_start(scan, report, asked.timeline) : NULL;
    if (!scan_run(scan, "Counting", error))
        return EXIT_BAD_INPUT;
    if (extents && !layout_block_count(extents))
        trace_selection_warn(report->selection, false,
                             "%s lists no extents, so every byte counts as metadata", extents_path);
    timeline_add_warnings(asked.timeline, report->selection);
    if (!write_report(report, diagnosis, tables, page, arguments, out, error))
        return EXIT_BAD_INPUT;
    /* After a run, they are what is left on the screen. */
    if (out == stdout)
        advise(diagnosis, FINDINGS_IN_A_REPORT, arguments, out);
    int status = finish_selection(report->selection);
    if (out != stdout)
        advise(diagnosis, FINDINGS_AFTER_A_RUN, arguments, out);
    return status;
}

static int run_report(const struct arguments *arguments, GError **error)
{
    return report_as_asked(arguments, arguments->operands[0], stdout, error);
}

const struct command report_command = {
    .name = "report",
    .summary = "Count a trace's reads and loads by phase, file, object or call site",
    .usage = "TRACE [--by KEY,...] [OPTIONS]",
    .description = "A read is one request to the kernel; a load is one access to a mapped file. "
                   "'distinct' counts different reads, 'unique' is the union of all bytes, and "
                   "'re-read' is how often each of those was fetched.",
    .options = CLI_OPTIONS(REPORT_ROW_OPTIONS, EVENT_FILTER_OPTIONS, PATH_FILTER_OPTIONS,
                           ALL_FILES_OPTION, TIMELINE_OPTIONS, FORMAT_OPTION_WITH("|html")),
    .examples = CLI_EXAMPLES(
        {"readscope report app.trace", "Each phase, the top files and the sizes of reads"},
        {"readscope report app.trace --by object --phase list", "Which HDF5 objects listing read"},
        {"readscope report app.trace --by object --unused", "The tensors or columns never touched"},
        {"readscope report app.trace --by phase,file --format json", "For a script"},
        {"readscope report app.trace --format html > app.html",
         "Offset against time, to zoom into"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_report,
};
