/* For the subcommands that run the repacker. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/hdf5/library/option.h"
#include "analyzer/formats/hdf5/repack/repack.h"

// clang-format off
#define REPACKER_OPTIONS                                                                           \
    FORMAT_OPTION, LIBHDF5_OPTION,                                                                 \
    {.name = "timeout", .value = "SECONDS", .type = OPTION_DURATION,                               \
     .help = "Give up if libhdf5 computes this long with no progress; 0 for never (default: 60)"}
// clang-format on

/* For the two operands. It lasts to the end of the block. */
#define REPACK_REQUEST(arguments)                                                                  \
    ((struct repack_request){                                                                      \
        .input = (arguments)->operands[0],                                                         \
        .output = (arguments)->operands[1],                                                        \
        .library = option_text(arguments, "libhdf5", NULL),                                        \
        .step_seconds = &(double){option_real(arguments, "timeout", DEFAULT_STEP_SECONDS)}})
