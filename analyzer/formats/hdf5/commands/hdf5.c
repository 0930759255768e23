#include "analyzer/cli/command.h"

/* In the order of the help. subcommands/NAME.c defines hdf5_NAME_command. */
// clang-format off
#define SUBCOMMANDS(EACH) \
    EACH(map) \
    EACH(extents) \
    EACH(audit) \
    EACH(advise) \
    EACH(repack) \
    EACH(verify) \
    EACH(save_maps)
// clang-format on

#define DECLARE(name) extern const struct command hdf5_##name##_command;
#define ADDRESS(name) &hdf5_##name##_command,
SUBCOMMANDS(DECLARE)

const struct command hdf5_command = {
    .name = "hdf5",
    .summary = "Map an HDF5 or netCDF-4 file, and audit it for range reads",
    .usage = "COMMAND [OPTIONS] FILE ...",
    .examples =
        CLI_EXAMPLES({"readscope hdf5 map granule.h5", "See where the space goes"},
                     {"readscope hdf5 audit granule.h5", "See what to fix for range reads"}),
    .subcommands = (const struct command *const[]){SUBCOMMANDS(ADDRESS) NULL},
};
