/* Reads the options that choose a part of a trace. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/trace/selection.h"

/* From --include, --exclude, --all, --phase and --pid. It borrows from `arguments`. */
static inline struct trace_filter option_trace_filter(const struct arguments *arguments)
{
    return (struct trace_filter){.paths = option_path_filter(arguments),
                                 .phases = option_list(arguments, "phase"),
                                 .pids = option_list(arguments, "pid")};
}

/* Prints the warnings, and says so if a filter matched nothing. Returns the exit status. */
static inline int finish_selection(const struct trace_selection *selection)
{
    fflush(stdout);
    print_warnings(selection->warnings);
    if (!selection->mismatch)
        return EXIT_DONE;
    print_error("%s", selection->mismatch);
    return EXIT_BREACH;
}
