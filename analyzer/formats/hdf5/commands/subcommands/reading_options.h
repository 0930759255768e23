/* For the subcommands that have libhdf5 read a file, and judge its chunks. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/hdf5/findings/judge.h"
#include "analyzer/formats/hdf5/library/option.h"
#include "analyzer/formats/hdf5/reading/reading.h"

// clang-format off
#define READING_OPTIONS                                                                            \
    {.name = "timeout", .value = "SECONDS", .type = OPTION_DURATION,                               \
     .help = "Give up if libhdf5 takes longer; 0 for never (default: 600)"},                       \
    LIBHDF5_OPTION,                                                                                \
    {.name = "exact",                                                                              \
     .help = "Compress all new chunks to predict their sizes (default: a sample, past 256 MiB)"}
// clang-format on

struct reading_setup option_reading(const struct arguments *arguments);
bool option_thresholds(const struct arguments *arguments, struct thresholds *limits,
                       GError **error);
