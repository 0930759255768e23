#include "analyzer/base/url.h"
#include "analyzer/formats/hdf5/commands/subcommands/walk_options.h"
#include "analyzer/formats/hdf5/describe.h"

static const int DEFAULT_TOP_OBJECTS = 20;

static int run_map(const struct arguments *arguments, GError **error)
{
    g_autoptr(Hdf5Map) map = hdf5_map_operand(arguments, error);
    if (!map)
        return EXIT_BAD_INPUT;
    struct map_view view = {.path = url_name(arguments->operands[0]),
                            .list_blocks = option_given(arguments, "blocks"),
                            .list_gaps = option_given(arguments, "gaps"),
                            .top = option_integer(arguments, "top", DEFAULT_TOP_OBJECTS)};
    hdf5_write_map(map, view, option_format(arguments), stdout);
    return map->is_damaged ? EXIT_BAD_INPUT : EXIT_DONE;
}

const struct command hdf5_map_command = {
    .name = "map",
    .summary = "Name the structure and the object behind every block of a file",
    .usage = "[OPTIONS] (FILE | URL)",
    .description = "Text and Markdown sum up the file's space by structure and by object. JSON and "
                   "CSV list every block: its absolute offset, length, structure and object, "
                   "whether it is raw data, a chunk's coordinates, and the objects that refer to a "
                   "global heap. A damaged file gives what could be mapped, and exit status 2.",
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
