#include "analyzer/cli/shared_options.h"

static const int DEFAULT_TOP = 5;

static bool read_inputs(struct ib_log *log, const struct arguments *arguments, GError **error)
{
    const char *file = option_text(arguments, "log-file", NULL);
    const char *folder = option_text(arguments, "trace-dir", NULL);
    if ((file != NULL) + (folder != NULL) + (arguments->operand_count > 0) != 1)
        return fail_usage(error,
                          "give one of --log-file, --trace-dir or PATH ('-' is standard input)");
    if (folder)
        return ib_log_read_ctf(log, folder, error);
    if (file)
        return ib_log_read_path(log, file, error);
    for (char **path = arguments->operands; *path; path++)
        if (!ib_log_read_path(log, *path, error))
            return false;
    return true;
}

static void print_counts(const struct ib_log *log)
{
    if (log->events > 0)
        fprintf(stderr, "Parsed %" PRIu64 " ib_trace events\nFound %u requests\n", log->events,
                log->requests->len);
    uint64_t skipped = log->skipped_lines + log->foreign_lines;
    if (skipped > 0)
        fprintf(stderr,
                "Skipped %" PRIu64 " line%s: %" PRIu64 " not from ib_trace loggers, %" PRIu64
                " unusable\n",
                skipped, plural(skipped), log->foreign_lines, log->skipped_lines);
    g_autoptr(GPtrArray) warnings = ib_log_all_warnings(log);
    print_warnings(warnings);
}

static int run(const struct arguments *arguments, GError **error)
{
    g_autoptr(IbLog) log = ib_log_new(g_get_real_time() * 1000);
    if (!read_inputs(log, arguments, error))
        return EXIT_BAD_INPUT;
    ib_log_finish(log);
    progress_stop();
    print_counts(log);
    if (log->events == 0) {
        fputs("No ib_trace events found.\n", stderr);
        return EXIT_BREACH;
    }
    ib_log_write(log, option_format(arguments),
                 option_choice(arguments, "table", IB_TABLE_REQUESTS),
                 option_integer(arguments, "top", DEFAULT_TOP), stdout);
    return EXIT_DONE;
}

const struct command ib_trace_command = {
    .name = "ib-trace",
    .summary = "Show the latency of each stage of IB-Robot's inference chain",
    .usage = "(--log-file FILE | --trace-dir DIR | PATH...) [OPTIONS]",
    .description = "Reads ib_trace events from an LTTng trace, from babeltrace2's text, from logs "
                   "or from a merged .ibtrace file, plain or gzipped. '-' is standard input, and "
                   "several paths are read as one run. Text and JSON start with the output of "
                   "IB-Robot's analyze_trace.py. They add the slowest, failed and unfinished "
                   "requests, your own stages, and the stage that grew in each request above p95.",
    .options = CLI_OPTIONS(
        PATH_OPTION("log-file", "FILE", .help = "A log, babeltrace2's text, or an .ibtrace file"),
        PATH_OPTION("trace-dir", "DIR", .help = "A CTF trace's folder"), FORMAT_OPTION,
        {.name = "table",
         .choices = "requests|stages|observations|custom|slow",
         .help = "What CSV holds (default: requests)"},
        COUNT_OPTION("top", "How many of the slowest requests to list; 0 for all (default: 5)")),
    .examples =
        CLI_EXAMPLES({"readscope ib-trace ~/.ros/tracing/ib_robot_trace", "Read an LTTng trace"},
                     {"readscope ib-trace robot.log.gz --format json > latency.json",
                      "Save the numbers for diff or check"}),
    .max_operands = OPERANDS_UNLIMITED,
    .run = run,
};
