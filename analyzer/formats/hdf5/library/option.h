/* The option by which a command chooses the libhdf5 of its helper program. */
#pragma once

// clang-format off
#define LIBHDF5_OPTION                                                                             \
    {.name = "libhdf5", .value = "PATH", .type = OPTION_PATH,                                      \
     .help = "Use this libhdf5, from 1.10 to 2.x: the library, or a folder such as a conda "       \
             "environment (default: the one that readscope was built with)"}
// clang-format on
