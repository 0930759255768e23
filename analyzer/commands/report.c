#include "analyzer/cli/trace_options.h"
#include "analyzer/layout/extents.h"
#include "analyzer/report/describe.h"
#include "analyzer/report/sources.h"

static struct report_request read_request(const struct arguments *arguments)
{
    struct report_request request = {.filter = option_trace_filter(arguments),
                                     .top = option_integer(arguments, "top", 0),
                                     .strip_cells = REPORT_STRIP_CELLS};
    for (const char *const *name = option_list(arguments, "by"); *name; name++)
        report_request_add_key(&request, *name);
    return request;
}

static int run_report(const struct arguments *arguments, GError **error)
{
    g_autoptr(Trace) trace = report_load_trace(arguments->operands[0], error);
    if (!trace)
        return EXIT_BAD_INPUT;
    struct report_request request = read_request(arguments);
    const char *extents_path = option_text(arguments, "extents", NULL);
    g_autoptr(Layout) extents = extents_path ? layout_read_extents(extents_path, error) : NULL;
    if (extents_path && !extents)
        return EXIT_BAD_INPUT;
    request.extents = extents;
    g_autoptr(Report) report = report_build(trace, &request, error);
    if (!report)
        return EXIT_BAD_INPUT;

    g_autoptr(Document) document = document_new();
    struct table *rows = report_describe(report, document);
    if (option_given(arguments, "top"))
        rows->human_limit = 0;
    document_write(document, option_format(arguments), stdout);
    return finish_selection(report->selection);
}

const struct command report_command = {
    .name = "report",
    .summary = "Count a trace's reads and loads by phase, file, HDF5 object or call site",
    .usage = "TRACE [--by KEY,...] [OPTIONS]",
    .description =
        "A read is one request to the kernel; a load is one access to a mapped file. 'distinct' "
        "counts different reads, 'unique' is the union of all bytes, and 're-read' is how often "
        "each of those was fetched.",
    .options = CLI_OPTIONS(
        {.name = "by",
         .value = "KEY,...",
         .choices = REPORT_KEY_CHOICES,
         .comma_list = true,
         .help = "What a row stands for (default: phase)"},
        {.name = "top",
         .value = "N",
         .type = OPTION_COUNT,
         .help = "Only the N rows with most bytes; 0 for all (default: all, but 20 in text and "
                 "Markdown)"},
        EVENT_FILTER_OPTIONS, PATH_FILTER_OPTIONS, ALL_FILES_OPTION,
        {.name = "extents",
         .value = "FILE",
         .type = OPTION_PATH,
         .help = "Lines of 'offset size' that hold raw data; all other bytes count as metadata"},
        FORMAT_OPTION),
    .examples = CLI_EXAMPLES(
        {"readscope report app.trace", "Each phase, the top files and the sizes of reads"},
        {"readscope report app.trace --by object --phase list", "Which HDF5 objects listing read"},
        {"readscope report app.trace --by phase,file --format json", "For a script"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_report,
};
