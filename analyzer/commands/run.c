#include "analyzer/commands/report.h"
#include "analyzer/record/options.h"
#include "analyzer/record/scratch.h"

static int run(const struct arguments *arguments, GError **error)
{
    if (!report_options_agree(arguments, error))
        return EXIT_RECORD_FAILED;
    /* With --job, other commands have to find the trace. */
    const char *output = option_text(arguments, "output",
                                     option_given(arguments, "job") ? DEFAULT_TRACE_NAME : NULL);
    struct scratch_folder *scratch = output ? NULL : scratch_folder_new(error);
    if (scratch)
        output = scratch->trace;
    if (!output)
        return EXIT_RECORD_FAILED;

    struct record_result result = record_as_asked(arguments, output, error);
    if (result.recorded) {
        g_autoptr(GError) failure = NULL;
        scratch_folder_guard(scratch);
        progress_show_time();
        report_as_asked(arguments, output, stderr, &failure);
        progress_stop();
        if (failure)
            print_error("%s", failure->message);
        /* A wrong option must not cost the run. */
        if (failure && scratch) {
            print_notice("the trace is kept for 'readscope report %s'", output);
            scratch_folder_keep(g_steal_pointer(&scratch));
        }
        if (failure && result.exit_code == EXIT_DONE)
            result.exit_code = EXIT_RECORD_FAILED;
    }
    scratch_folder_free(scratch);
    return record_end_alike(result);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a program, and then report what it read",
    .usage = "[OPTIONS] -- COMMAND...\n[OPTIONS] -p PID",
    .description = "This is record followed by report. The report goes to standard error, so the "
                   "program's output stays its own, and run ends as the program did.",
    .options =
        CLI_OPTIONS(PATH_OPTION("output", "TRACE", .letter = 'o',
                                .help = "Keep the trace here (default: it is removed afterwards)"),
                    RECORD_OPTIONS, REPORT_ROW_OPTIONS, PHASE_FILTER_OPTION, PATH_FILTER_OPTIONS,
                    ALL_FILES_OPTION, TIMELINE_OPTIONS, FORMAT_OPTION),
    .examples = CLI_EXAMPLES(
        {"readscope run -- python3 reader.py data.h5", "What each phase read"},
        {"readscope run --by site --include '*.db' -- ./app", "Which code read the databases"},
        {"readscope run -o app.trace -- ./app", "Keep the trace as well"}),
    .max_operands = OPERANDS_UNLIMITED,
    .operands_are_command = true,
    .run = run,
};
