#include "analyzer/dump/dump.h"
#include "analyzer/base/progress.h"
#include "analyzer/cli/trace_options.h"
#include "analyzer/dump/perfetto.h"
#include "analyzer/formats/calls.h"
#include "analyzer/symbols/folded.h"
#include "analyzer/timeline/options.h"
#include "analyzer/timeline/perfetto.h"

static bool write_perfetto(const struct trace_selection *selection, const struct timeline *timeline,
                           GError **error)
{
    progress_give_way(stdout);
    struct perfetto *perfetto = perfetto_begin(selection, stdout);
    bool written = perfetto_add_events(perfetto, error);
    timeline_write_perfetto(timeline, perfetto);
    perfetto_end(perfetto);
    return written;
}

static int run_dump(const struct arguments *arguments, GError **error)
{
    g_autoptr(Trace) trace = formats_open_trace(arguments->operands[0], error);
    g_autoptr(Timeline) timeline = trace ? timeline_as_asked(trace, arguments, error) : NULL;
    if (!timeline)
        return EXIT_BAD_INPUT;
    struct trace_filter filter = option_trace_filter(arguments);
    const char *format = option_text(arguments, "format", "jsonl");
    bool is_folded = g_str_equal(format, "folded");
    filter.paths.all |= !is_folded && !option_given(arguments, "no-runtime");
    timeline_filter_stages(timeline, &filter);
    g_autoptr(TraceSelection) selection = trace_select(trace, &filter);
    timeline_add_warnings(timeline, selection);

    bool with_sites = option_given(arguments, "sites") ||
                      (trace->has_stacks && !option_given(arguments, "no-sites"));
    bool written;
    if (is_folded)
        written = folded_stacks_write(selection, option_choice(arguments, "weight", FOLDED_BYTES),
                                      stdout, error);
    else if (g_str_equal(format, "perfetto"))
        written = write_perfetto(selection, timeline, error);
    else
        written = dump_lines(selection, g_str_equal(format, "csv") ? DUMP_CSV : DUMP_JSONL,
                             with_sites, stdout, error);
    return written ? finish_selection(selection) : EXIT_BAD_INPUT;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Write every read and load of a trace, in order of time",
    .usage = "TRACE [--format jsonl|csv|perfetto|folded] [OPTIONS]",
    .options = CLI_OPTIONS(
        {.name = "format",
         .choices = "jsonl|csv|perfetto|folded",
         .help = "A JSON object or a CSV record for each event, a timeline for "
                 "ui.perfetto.dev, or stacks for a flame graph (default: jsonl)"},
        EVENT_FILTER_OPTIONS, PATH_FILTER_OPTIONS,
        {.name = "all",
         .help = "Write the runtime files' events too (the default, except for folded)"},
        {.name = "no-runtime", .help = "Leave out runtime files, as a report does"},
        {.name = "sites",
         .help = "Add each event's call site and HDF5 call to jsonl and csv. After record --stacks "
                 "this is the default, and jsonl has whole stacks"},
        {.name = "no-sites", .help = "Leave them out even then"},
        {.name = "weight",
         .choices = "bytes|count",
         .help = "What folded stacks add up (default: bytes)"},
        TIMELINE_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope dump app.trace --include '*.h5' --phase open", "What opening a file read"},
        {"readscope dump app.trace --format csv > events.csv", "For SQLite, DuckDB or pandas"},
        {"readscope dump app.trace --format perfetto > timeline.json", "For ui.perfetto.dev"},
        {"readscope dump app.trace --format folded | flamegraph.pl > reads.svg",
         "A flame graph of a trace recorded with --stacks"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_dump,
};
