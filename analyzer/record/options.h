/* The command line that `record` and `run` share. */
#pragma once

#include "analyzer/record/http_options.h"

// clang-format off
#define RECORD_OPTIONS                                                                             \
    {.name = "attach", .letter = 'p', .value = "PID", .type = OPTION_COUNT,                        \
     .help = "Attach to a running process, until Ctrl-C or --duration"},                           \
    {.name = "engine", .choices = "auto|preload|ptrace",                                           \
     .help = "How to watch (default: auto, which picks what sees this program's reads)"},          \
    {.name = "loads", .choices = "fast|step|page|off|auto",                                             \
     .help = "How to trace loads from mapped files. fast (the default) and step are exact; page "  \
             "records the first touch of each page in each phase; auto is fast until a mapping "    \
             "has cost about as much as the run, and then page"},                                \
    {.name = "buffers", .value = "SIZE", .type = OPTION_SIZE,                                      \
     .help = "Also trace loads from memory that one read of SIZE or more filled"},                 \
    {.name = "watch", .value = "GLOB", .repeats = true,                                            \
     .help = "Also trace loads from these runtime files, such as shared memory (run's --include "  \
             "does so too)"},                                                                      \
    {.name = "maps",                                                                               \
     .help = "Keep the maps of the files that were read in the trace, so that it can be "     \
             "read without them"},                                                                 \
    {.name = "stacks", .help = "Record whole call stacks"},                                        \
    {.name = "duration", .value = "SECONDS", .type = OPTION_DURATION,                              \
     .help = "Stop recording after this long and let the program run on"},                         \
    {.name = "job", .value = "ID", .help = "Share one trace with other record commands"},     \
    {.name = "spyre", .value = "PATH", .type = OPTION_PATH, .repeats = true,                       \
     .help = "Sample these Spyre metric files during the run; PATH may hold %BUSID"},              \
    {.name = "spyre-interval", .value = "SECONDS", .type = OPTION_DURATION,                        \
     .help = "The time between samples (default: 10ms)"},                                          \
    HTTP_OPTIONS
// clang-format on

/* Records the command or the process that the arguments name into `output`. */
struct record_result record_as_asked(const struct arguments *arguments, const char *output,
                                     GError **error);

/* Dies of the signal that killed the command, if one did; otherwise returns its exit code. */
int record_end_alike(struct record_result result);
