#include "analyzer/record/options.h"

static int run(const struct arguments *arguments, GError **error)
{
    const char *output = option_text(arguments, "output", DEFAULT_TRACE_NAME);
    return record_end_alike(record_as_asked(arguments, output, error));
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, or attach to one, and keep a trace of what it reads",
    .usage = "[-o TRACE] [OPTIONS] -- COMMAND...\n[-o TRACE] [OPTIONS] -p PID",
    .description =
        "Follows every thread and child process. A trace is a folder: record joins one from the "
        "same MPI or Slurm job or with the same --job, replaces any other trace, and never "
        "removes anything else.\n\n"
        "The program starts a phase by calling access or stat on /dev/null/readscope/NAME.\n\n"
        "record ends as its command did. Its own failure is 125; a command that cannot run is "
        "126, or 127 if it is not found.",
    .options =
        CLI_OPTIONS(PATH_OPTION("output", "TRACE", .letter = 'o',
                                .help = "Where the trace goes (default: " DEFAULT_TRACE_NAME ")"),
                    RECORD_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope record -o app.trace -- python3 reader.py data.h5", "Record a program"},
        {"readscope record --stacks -- ./app", "Keep the call stack of every read and load"},
        {"readscope record -p 4242 --duration 10", "Watch a running process for ten seconds"},
        {"mpirun -n 4 readscope record -o job.trace -- ./app", "One trace for all ranks"}),
    .max_operands = OPERANDS_UNLIMITED,
    .operands_are_command = true,
    .run = run,
};
