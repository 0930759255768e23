#include "analyzer/cli/shared_options.h"
#include "analyzer/hdf5/describe.h"

// clang-format off
#define WALK_OPTIONS                                                                               \
    {.name = "scan-limit", .value = "SIZE", .type = OPTION_SIZE,                                   \
     .help = "How much variable-length data to search for pointers into global heaps "             \
             "(default: 256 MiB)"},                                                                \
    {.name = "ignore-checksums", .help = "Follow structures whose checksums are wrong"}
// clang-format on

enum {
    DEFAULT_TOP_OBJECTS = 20
};

static struct hdf5_map *map_operand(const struct arguments *arguments, GError **error)
{
    struct hdf5_options options = HDF5_DEFAULT_OPTIONS;
    options.scan_limit = option_integer(arguments, "scan-limit", options.scan_limit);
    options.ignore_checksums = option_given(arguments, "ignore-checksums");
    struct hdf5_map *map = hdf5_map_file(arguments->operands[0], options, error);
    if (map)
        hdf5_print_warnings(map);
    return map;
}

static int run_map(const struct arguments *arguments, GError **error)
{
    g_autoptr(Hdf5Map) map = map_operand(arguments, error);
    if (!map)
        return EXIT_BAD_INPUT;
    struct map_view view = {.path = arguments->operands[0],
                            .list_blocks = option_given(arguments, "blocks"),
                            .list_gaps = option_given(arguments, "gaps"),
                            .top = option_integer(arguments, "top", DEFAULT_TOP_OBJECTS)};
    hdf5_write_map(map, view, option_format(arguments), stdout);
    return map->is_damaged ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int run_extents(const struct arguments *arguments, GError **error)
{
    static const char *const why_none[] = {
        [HDF5_COMPACT] = "is compact: its data is in its object header",
        [HDF5_CONTIGUOUS] = "has no stored data",
        [HDF5_CHUNKED] = "has no stored chunks",
        [HDF5_VIRTUAL] = "is virtual: its data is in other datasets",
        [HDF5_EXTERNAL] = "has its data in external files",
    };
    const char *file = arguments->operands[0], *name = arguments->operands[1];
    g_autoptr(Hdf5Map) map = map_operand(arguments, error);
    const struct hdf5_dataset *dataset = map ? hdf5_find_dataset(map, file, name, error) : NULL;
    if (!dataset)
        return EXIT_BAD_INPUT;
    hdf5_write_extents(map, dataset, stdout);
    if (map->is_damaged)
        return EXIT_BAD_INPUT;
    if (dataset->stored_bytes == 0 || dataset->storage == HDF5_COMPACT)
        print_notice("%s: %s %s", file, name, why_none[dataset->storage]);
    return EXIT_DONE;
}

static const struct command map_command = {
    .name = "map",
    .summary = "Name the structure and the object behind every block of a file",
    .usage = "[OPTIONS] FILE",
    .description =
        "Text and Markdown sum up the file's space by structure and by object. JSON and CSV list "
        "every block: its absolute offset, length, structure and object, whether it is raw data, "
        "a chunk's coordinates, and the objects that refer to a global heap. A damaged file gives "
        "what could be mapped, and exit status 2.",
    .options = CLI_OPTIONS(
        FORMAT_OPTION, {.name = "blocks", .help = "List every block in text and Markdown too"},
        {.name = "gaps", .help = "List the unattributed ranges among the blocks"},
        {.name = "top",
         .value = "N",
         .type = OPTION_COUNT,
         .help = "Show the N largest objects, or all for 0 (default: 20)"},
        WALK_OPTIONS),
    .examples = CLI_EXAMPLES({"readscope hdf5 map granule.h5", "See where the space goes"},
                             {"readscope hdf5 map granule.h5 --format csv", "List every block"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_map,
};

static const struct command extents_command = {
    .name = "extents",
    .summary = "Print where a dataset's raw data is, as lines of \"offset size\"",
    .usage = "[OPTIONS] FILE DATASET",
    .description =
        "There is one line for each stored chunk, in the order of the chunk index, or one "
        "for a contiguous dataset. Offsets count from the start of the file.",
    .options = CLI_OPTIONS(WALK_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 extents granule.h5 /beam3/h_ph", "List the ranges that hold one dataset"}),
    .min_operands = 2,
    .max_operands = 2,
    .run = run_extents,
};

const struct command hdf5_command = {
    .name = "hdf5",
    .summary = "Map an HDF5 or netCDF-4 file, and audit it for range reads",
    .usage = "COMMAND [OPTIONS] FILE ...",
    .examples = CLI_EXAMPLES({"readscope hdf5 map granule.h5", "See where the space goes"}),
    .subcommands = CLI_SUBCOMMANDS(&map_command, &extents_command),
};
