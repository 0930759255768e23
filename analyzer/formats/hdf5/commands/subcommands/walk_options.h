/* For the subcommands that only walk a file. */
#pragma once

#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/hdf5/walk/map.h"

// clang-format off
#define WALK_OPTIONS                                                                               \
    {.name = "scan-limit", .value = "SIZE", .type = OPTION_SIZE,                                   \
     .help = "How much variable-length data to search for pointers into global heaps "             \
             "(default: 256 MiB)"},                                                                \
    {.name = "ignore-checksums", .help = "Follow structures whose checksums are wrong"}
// clang-format on

/* Maps the first operand, and prints the map's warnings. */
struct hdf5_map *hdf5_map_operand(const struct arguments *arguments, GError **error);
