/* Options that several commands take. List the macros inside CLI_OPTIONS. */
#pragma once

#include "analyzer/base/globs.h"
#include "analyzer/cli/command.h"
#include "analyzer/output/document.h"

/* `more` is a literal such as "|html"; test for those with option_text. */
#define FORMAT_OPTION_WITH(more)                                                                   \
    {                                                                                              \
        .name = "format", .choices = "text|markdown|json|csv" more,                                \
        .help = "How to write the result (default: text)"                                          \
    }
#define FORMAT_OPTION FORMAT_OPTION_WITH("")

// clang-format off
#define PATH_FILTER_OPTIONS                                                                        \
    {.name = "include", .value = "GLOB", .repeats = true,                                          \
     .help = "Only these files. A glob with no / matches the name, otherwise the whole path"},     \
    {.name = "exclude", .value = "GLOB", .repeats = true, .help = "Leave out these files"}

#define ALL_FILES_OPTION                                                                           \
    {.name = "all", .help = "Count runtime files too: libraries, modules, locales, /proc, /etc"}

/* asked_trace_open in trace_options.h reads these. */
#define PHASE_FILTER_OPTION                                                                        \
    {.name = "phase", .value = "NAME", .repeats = true, .help = "Only events in this phase"}

#define EVENT_FILTER_OPTIONS                                                                       \
    PHASE_FILTER_OPTION,                                                                           \
    {.name = "pid", .value = "N", .type = OPTION_COUNT, .repeats = true,                           \
     .help = "Only events of this process"}
// clang-format on

/* FORMAT_TEXT when --format is absent or names one of the command's own. */
enum output_format option_format(const struct arguments *arguments);

bool option_wants_html(const struct arguments *arguments);

/* From --include, --exclude and --all. It borrows from `arguments`. */
struct path_filter option_path_filter(const struct arguments *arguments);
