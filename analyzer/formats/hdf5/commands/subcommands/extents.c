#include "analyzer/base/url.h"
#include "analyzer/formats/hdf5/commands/subcommands/walk_options.h"
#include "analyzer/formats/hdf5/describe.h"

static int run_extents(const struct arguments *arguments, GError **error)
{
    static const char *const why_none[] = {
        [HDF5_COMPACT] = "is compact: its data is in its object header",
        [HDF5_CONTIGUOUS] = "has no stored data",
        [HDF5_CHUNKED] = "has no stored chunks",
        [HDF5_VIRTUAL] = "is virtual: its data is in other datasets",
        [HDF5_EXTERNAL] = "has its data in external files",
    };
    const char *file = url_name(arguments->operands[0]), *name = arguments->operands[1];
    g_autoptr(Hdf5Map) map = hdf5_map_operand(arguments, error);
    const struct hdf5_dataset *dataset = map ? hdf5_find_dataset(map, file, name, error) : NULL;
    if (!dataset)
        return EXIT_BAD_INPUT;
    progress_give_way(stdout);
    hdf5_write_extents(map, dataset, stdout);
    if (map->is_damaged)
        return EXIT_BAD_INPUT;
    if (dataset->stored_bytes == 0 || dataset->storage == HDF5_COMPACT)
        print_notice("%s: %s %s", file, name, why_none[dataset->storage]);
    return EXIT_DONE;
}

const struct command hdf5_extents_command = {
    .name = "extents",
    .summary = "Print where a dataset's raw data is, as lines of \"offset size\"",
    .usage = "[OPTIONS] (FILE | URL) DATASET",
    .description = "There is one line for each stored chunk, in the order of the chunk index, or "
                   "one for a contiguous dataset. Offsets count from the start of the file.",
    .options = CLI_OPTIONS(WALK_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 extents granule.h5 /beam3/h_ph", "List the ranges that hold one dataset"}),
    .min_operands = 2,
    .max_operands = 2,
    .run = run_extents,
};
