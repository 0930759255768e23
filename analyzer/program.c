#include "analyzer/cli/cli.h"

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.inc"
#undef COMMAND

static const struct command *const COMMANDS[] = {
#define COMMAND(name) &name##_command,
#include "command_list.inc" /* NOLINT(readability-duplicate-include): one list, two expansions */
#undef COMMAND
    NULL,
};

const struct command readscope_program = {
    .name = "readscope",
    .summary = "Show which bytes of which files a program reads, in which phase, and why",
    .usage = "COMMAND [OPTIONS]",
    .subcommands = COMMANDS,
    .examples = CLI_EXAMPLES(
        {"readscope run -- python3 reader.py data.h5", "Run a program and see what it read"},
        {"readscope record -o app.trace -- ./app", "Keep the trace"},
        {"readscope report app.trace --by file", "Read it later, file by file"}),
};
