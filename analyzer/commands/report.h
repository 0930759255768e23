/* What `report` and `run` share. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/report/report.h"

// clang-format off
#define REPORT_ROW_OPTIONS                                                                         \
    {.name = "by", .value = "KEY,...", .choices = REPORT_KEY_CHOICES, .comma_list = true,          \
     .help = "What a row stands for (default: phase)"},                                            \
    {.name = "top", .value = "N", .type = OPTION_COUNT,                                            \
     .help = "Only the N rows with most bytes; 0 for all (default: all, but 20 in text and "       \
             "Markdown)"},                                                                         \
    {.name = "unused", .help = "List the objects whose data was never touched, in place of those that were"}, \
    {.name = "lookups", .help = "Give rows to files that were looked up and never read, too"},     \
    {.name = "fold", .value = "GLOB", .repeats = true,                                             \
     .help = "Give all files that match one row, by file"},                                        \
    {.name = "extents", .value = "FILE", .type = OPTION_PATH,                                      \
     .help = "Lines of 'offset size' that hold raw data; all other bytes count as metadata"}
// clang-format on

bool report_options_agree(const struct arguments *arguments, GError **error);

/* Writes the report that the options ask for, and returns the exit status. */
int report_as_asked(const struct arguments *arguments, const char *trace_path, FILE *out,
                    GError **error);
