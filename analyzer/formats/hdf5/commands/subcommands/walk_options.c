#include "analyzer/formats/hdf5/commands/subcommands/walk_options.h"

struct hdf5_map *hdf5_map_operand(const struct arguments *arguments, GError **error)
{
    struct hdf5_options options = HDF5_DEFAULT_OPTIONS;
    options.scan_limit = option_integer(arguments, "scan-limit", options.scan_limit);
    options.ignore_checksums = option_given(arguments, "ignore-checksums");
    struct hdf5_map *map = hdf5_map_file(arguments->operands[0], options, error);
    if (map)
        print_warnings(map->warnings);
    return map;
}
