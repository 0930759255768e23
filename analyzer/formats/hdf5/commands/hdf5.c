#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/hdf5/audit/audit.h"
#include "analyzer/formats/hdf5/describe.h"
#include "analyzer/formats/recorded.h"

// clang-format off
#define WALK_OPTIONS                                                                               \
    {.name = "scan-limit", .value = "SIZE", .type = OPTION_SIZE,                                   \
     .help = "How much variable-length data to search for pointers into global heaps "             \
             "(default: 256 MiB)"},                                                                \
    {.name = "ignore-checksums", .help = "Follow structures whose checksums are wrong"}
// clang-format on

enum {
    DEFAULT_TOP_OBJECTS = 20,
    DEFAULT_AUDIT_SECONDS = 600,
};

static struct hdf5_map *map_operand(const struct arguments *arguments, GError **error)
{
    struct hdf5_options options = HDF5_DEFAULT_OPTIONS;
    options.scan_limit = option_integer(arguments, "scan-limit", options.scan_limit);
    options.ignore_checksums = option_given(arguments, "ignore-checksums");
    struct hdf5_map *map = hdf5_map_file(arguments->operands[0], options, error);
    if (map)
        print_warnings(map->warnings);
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
    progress_give_way(stdout);
    hdf5_write_extents(map, dataset, stdout);
    if (map->is_damaged)
        return EXIT_BAD_INPUT;
    if (dataset->stored_bytes == 0 || dataset->storage == HDF5_COMPACT)
        print_notice("%s: %s %s", file, name, why_none[dataset->storage]);
    return EXIT_DONE;
}

static bool read_thresholds(const struct arguments *arguments, struct thresholds *limits,
                            GError **error)
{
    *limits = DEFAULT_JUDGE_SETTINGS.thresholds;
    /* A bound that is given moves the other's default out of its way. */
    limits->max_chunk = option_integer(
        arguments, "max-chunk", MAX(limits->max_chunk, option_integer(arguments, "min-chunk", 0)));
    limits->min_chunk =
        option_integer(arguments, "min-chunk", MIN(limits->min_chunk, limits->max_chunk / 2));
    limits->max_regions = option_integer(arguments, "max-regions", limits->max_regions);
    limits->max_heaps = option_integer(arguments, "max-heaps", limits->max_heaps);
    limits->max_page = option_integer(arguments, "max-page", limits->max_page);
    return limits->min_chunk <= limits->max_chunk ||
           fail_usage(error, "--min-chunk is larger than --max-chunk");
}

static int run_audit(const struct arguments *arguments, GError **error)
{
    struct audit audit = {
        .path = arguments->operands[0],
        .dataset_path = arguments->operands[1],
        .settings = {.rows = option_integer(arguments, "rows", 0),
                     .chunk_cache = option_integer(arguments, "chunk-cache", DEFAULT_CHUNK_CACHE)},
        .sets_chunk_cache = option_given(arguments, "chunk-cache"),
        .page_buffer = option_integer(arguments, "page-buffer", 0),
        .output = option_text(arguments, "output", NULL),
        .seconds = option_real(arguments, "timeout", DEFAULT_AUDIT_SECONDS),
        .format = option_format(arguments),
    };
    return read_thresholds(arguments, &audit.settings.thresholds, error) && audit_run(&audit, error)
               ? EXIT_DONE
               : EXIT_BAD_INPUT;
}

static int run_save_maps(const struct arguments *arguments, GError **error)
{
    g_autoptr(Trace) trace = trace_open(arguments->operands[0], NULL, error);
    struct saved_maps maps;
    if (!trace || !recorded_layouts_save(trace, format_named("hdf5"), &maps, error))
        return EXIT_BAD_INPUT;
    if (maps.saved == 0 && maps.missed == 0) {
        print_error("%s: no HDF5 file was read", trace->path);
        return EXIT_BREACH;
    }
    print_notice("%s carries the map%s of %u HDF5 file%s", trace->path, plural(maps.saved),
                 maps.saved, plural(maps.saved));
    return maps.missed ? EXIT_BAD_INPUT : EXIT_DONE;
}

static const struct command map_command = {
    .name = "map",
    .summary = "Name the structure and the object behind every block of a file",
    .usage = "[OPTIONS] FILE",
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

static const struct command extents_command = {
    .name = "extents",
    .summary = "Print where a dataset's raw data is, as lines of \"offset size\"",
    .usage = "[OPTIONS] FILE DATASET",
    .description = "There is one line for each stored chunk, in the order of the chunk index, or "
                   "one for a contiguous dataset. Offsets count from the start of the file.",
    .options = CLI_OPTIONS(WALK_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 extents granule.h5 /beam3/h_ph", "List the ranges that hold one dataset"}),
    .min_operands = 2,
    .max_operands = 2,
    .run = run_extents,
};

static const struct command audit_command = {
    .name = "audit",
    .summary = "Open, list and read a file through libhdf5, and say what to fix for range reads",
    .usage = "[OPTIONS] FILE [DATASET]",
    .description =
        "The counts are those that h5py makes of a file object, such as fsspec's. Without DATASET, "
        "it reads the one with the most stored bytes and judges the chunks of all. Each finding "
        "has its evidence, and says what to change. Findings do not change the exit status.",
    .options =
        CLI_OPTIONS(FORMAT_OPTION,
                    {.name = "output",
                     .letter = 'o',
                     .value = "TRACE",
                     .type = OPTION_PATH,
                     .help = "Keep the trace, with the file's map, for report, simulate and check"},
                    {.name = "rows",
                     .value = "N",
                     .type = OPTION_COUNT,
                     .help = "Read N rows of the first axis at a time (default: all at once)"},
                    {.name = "chunk-cache",
                     .value = "SIZE",
                     .type = OPTION_SIZE,
                     .help = "Give libhdf5 this chunk cache, or none for 0 (default: 1 MiB)"},
                    {.name = "page-buffer",
                     .value = "SIZE",
                     .type = OPTION_SIZE,
                     .help = "Give libhdf5 this page buffer, for a paged file (default: none)"},
                    {.name = "min-chunk",
                     .value = "SIZE",
                     .type = OPTION_SIZE,
                     .help = "Smaller chunks are a finding (default: 100 kB)"},
                    {.name = "max-chunk",
                     .value = "SIZE",
                     .type = OPTION_SIZE,
                     .help = "Larger chunks are a finding (default: 16 MB)"},
                    {.name = "max-regions",
                     .value = "N",
                     .type = OPTION_COUNT,
                     .help = "Metadata in more regions is a finding (default: 8)"},
                    {.name = "max-heaps",
                     .value = "N",
                     .type = OPTION_COUNT,
                     .help = "More global heaps among the data are a finding (default: 0)"},
                    {.name = "max-page",
                     .value = "SIZE",
                     .type = OPTION_SIZE,
                     .help = "The largest page size to suggest (default: 16 MiB)"},
                    {.name = "timeout",
                     .value = "SECONDS",
                     .type = OPTION_DURATION,
                     .help = "Give up if libhdf5 takes longer; 0 for never (default: 600)"}),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 audit granule.h5 /beam3/h_ph", "See what reading one dataset takes"},
        {"readscope hdf5 audit granule.paged.h5 --page-buffer 64M", "Try a fix"},
        {"readscope hdf5 audit cube.nc /tas --rows 1", "Read one time step after another"}),
    .min_operands = 1,
    .max_operands = 2,
    .run = run_audit,
};

static const struct command save_maps_command = {
    .name = "save-maps",
    .summary = "Make a trace carry the maps of the HDF5 files that it read",
    .usage = "TRACE",
    .description = "The trace can then be reported by object and structure on another machine, or "
                   "after the files have changed. They must still be as they were recorded. "
                   "`record --maps` does this as the recording ends.",
    .examples = CLI_EXAMPLES({"readscope hdf5 save-maps app.trace", "Before sending a trace away"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_save_maps,
};

const struct command hdf5_command = {
    .name = "hdf5",
    .summary = "Map an HDF5 or netCDF-4 file, and audit it for range reads",
    .usage = "COMMAND [OPTIONS] FILE ...",
    .examples =
        CLI_EXAMPLES({"readscope hdf5 map granule.h5", "See where the space goes"},
                     {"readscope hdf5 audit granule.h5", "See what to fix for range reads"}),
    .subcommands =
        CLI_SUBCOMMANDS(&map_command, &extents_command, &audit_command, &save_maps_command),
};
