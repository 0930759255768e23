#include "analyzer/dump/dump.h"
#include "analyzer/cli/trace_options.h"
#include "analyzer/dump/perfetto.h"
#include "analyzer/report/sources.h"

static bool write_perfetto(const struct trace_selection *selection, GError **error)
{
    struct perfetto *perfetto = perfetto_begin(selection, stdout);
    bool written = perfetto_add_events(perfetto, error);
    perfetto_end(perfetto);
    return written;
}

static int run_dump(const struct arguments *arguments, GError **error)
{
    g_autoptr(Trace) trace = report_load_trace(arguments->operands[0], error);
    if (!trace)
        return EXIT_BAD_INPUT;
    struct trace_filter filter = option_trace_filter(arguments);
    filter.paths.all |= !option_given(arguments, "no-runtime");
    g_autoptr(TraceSelection) selection = trace_select(trace, &filter);

    const char *format = option_text(arguments, "format", "jsonl");
    bool written = g_str_equal(format, "perfetto")
                       ? write_perfetto(selection, error)
                       : dump_lines(selection, g_str_equal(format, "csv") ? DUMP_CSV : DUMP_JSONL,
                                    option_given(arguments, "sites"), stdout, error);
    return written ? finish_selection(selection) : EXIT_BAD_INPUT;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Write every read and load of a trace, in order of time",
    .usage = "TRACE [--format jsonl|csv|perfetto] [OPTIONS]",
    .options = CLI_OPTIONS(
        {.name = "format",
         .choices = "jsonl|csv|perfetto",
         .help = "A JSON object or a CSV record for each event, or a timeline for "
                 "ui.perfetto.dev (default: jsonl)"},
        EVENT_FILTER_OPTIONS, PATH_FILTER_OPTIONS,
        {.name = "all", .help = "Write the runtime files' events too (the default)"},
        {.name = "no-runtime", .help = "Leave out runtime files, as a report does"},
        {.name = "sites", .help = "Add each event's call site and HDF5 call to jsonl and csv"}),
    .examples = CLI_EXAMPLES(
        {"readscope dump app.trace --include '*.h5' --phase open", "What opening a file read"},
        {"readscope dump app.trace --format csv > events.csv", "For SQLite, DuckDB or pandas"},
        {"readscope dump app.trace --format perfetto > timeline.json", "For ui.perfetto.dev"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_dump,
};
