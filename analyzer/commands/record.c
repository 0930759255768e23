#include "analyzer/hdf5/recorded.h"
#include "analyzer/record/options.h"

/* The command has run, so a failure here must not hide how it ended. */
static void save_maps(const char *output)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(output, NULL, &error);
    if (!trace || !hdf5_save_maps(trace, &(struct saved_maps){0}, &error))
        print_warning("--maps: %s", error->message);
}

static int run(const struct arguments *arguments, GError **error)
{
    const char *output = option_text(arguments, "output", DEFAULT_TRACE_NAME);
    struct record_result result = record_as_asked(arguments, output, error);
    if (result.recorded && option_given(arguments, "maps"))
        save_maps(output);
    return record_end_alike(result);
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
    .options = CLI_OPTIONS({.name = "output",
                            .letter = 'o',
                            .value = "TRACE",
                            .type = OPTION_PATH,
                            .help = "Where the trace goes (default: " DEFAULT_TRACE_NAME ")"},
                           {.name = "maps",
                            .help = "Keep the maps of the HDF5 files that were read in the trace, "
                                    "so that it can be read without them"},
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
