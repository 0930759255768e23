#include "analyzer/dump/dump.h"
#include "analyzer/cli/shared_options.h"

static unsigned kinds_asked_for(const struct arguments *arguments)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; kind < EVENT_KIND_COUNT; kind++)
        kinds |= g_strv_contains(option_list(arguments, "kinds"), EVENT_KINDS[kind].name) << kind;
    if (kinds)
        return kinds;
    bool weighs_time = option_choice(arguments, "weight", FOLDED_BYTES) == FOLDED_TIME;
    return KINDS_OF_ACCESS | 1 << EVENT_REQUEST | weighs_time << EVENT_FAULT;
}

static int run_dump(const struct arguments *arguments, GError **error)
{
    g_auto(AskedTrace) asked = {0};
    if (!asked_trace_open(&asked, arguments, arguments->operands[0], error))
        return EXIT_BAD_INPUT;
    enum dump_format format = option_choice(arguments, "format", DUMP_JSONL);
    asked.filter.paths.all_by_default = !asked.filter.paths.all;
    asked.filter.paths.all |= format != DUMP_FOLDED && !option_given(arguments, "no-runtime");
    unsigned kinds = kinds_asked_for(arguments);
    asked.filter.with_lookups = kinds & KINDS_OF_LOOKUP;
    g_autoptr(TraceSelection) selection = trace_select(asked.trace, &asked.filter);
    timeline_add_warnings(asked.timeline, selection);

    if (!asked.trace->is_timed && (kinds & ~(KINDS_OF_ACCESS | 1 << EVENT_REQUEST)))
        trace_selection_warn(selection, true, "incomplete: " FORMAT_1_LACKS);

    bool with_sites = option_given(arguments, "sites") ||
                      (asked.trace->has_stacks && !option_given(arguments, "no-sites"));
    bool written;
    if (format == DUMP_FOLDED)
        written = dump_folded(selection, kinds, option_choice(arguments, "weight", FOLDED_BYTES),
                              stdout, error);
    else if (format == DUMP_PERFETTO)
        written = dump_perfetto(selection, kinds, !option_given(arguments, "no-merge"),
                                asked.timeline, stdout, error);
    else
        written = dump_lines(selection, kinds, format, with_sites, stdout, error);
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
        {.name = "kinds",
         .value = "KIND,...",
         .choices = "read|load|open|stat|list|prefetch|request|fault",
         .comma_list = true,
         .help = "Which events to write (default: read,load,request)"},
        EVENT_FILTER_OPTIONS, PATH_FILTER_OPTIONS,
        {.name = "all",
         .help = "Write the runtime files' events too (the default, except for folded)"},
        {.name = "no-runtime", .help = "Leave out runtime files, as a report does"},
        {.name = "sites",
         .help = "Add each event's call site, HDF5 call and caller to jsonl and csv. After record "
                 "--stacks "
                 "this is the default, and jsonl has whole stacks"},
        {.name = "no-sites", .help = "Leave them out even then"},
        {.name = "weight",
         .choices = "bytes|count|time",
         .help = "What folded stacks add up (default: bytes)"},
        {.name = "no-merge", .help = "Keep every event of a long trace apart in perfetto"},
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
