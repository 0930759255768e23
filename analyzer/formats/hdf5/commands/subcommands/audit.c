#include "analyzer/formats/hdf5/audit/audit.h"
#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/hdf5/library/option.h"

static const int DEFAULT_AUDIT_SECONDS = 600;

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
        .library = option_text(arguments, "libhdf5", ""),
        .output = option_text(arguments, "output", NULL),
        .seconds = option_real(arguments, "timeout", DEFAULT_AUDIT_SECONDS),
        .format = option_format(arguments),
    };
    return read_thresholds(arguments, &audit.settings.thresholds, error) && audit_run(&audit, error)
               ? EXIT_DONE
               : EXIT_BAD_INPUT;
}

const struct command hdf5_audit_command = {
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
                     .help = "Give up if libhdf5 takes longer; 0 for never (default: 600)"},
                    LIBHDF5_OPTION),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 audit granule.h5 /beam3/h_ph", "See what reading one dataset takes"},
        {"readscope hdf5 audit granule.paged.h5 --page-buffer 64M", "Try a fix"},
        {"readscope hdf5 audit cube.nc /tas --rows 1", "Read one time step after another"}),
    .min_operands = 1,
    .max_operands = 2,
    .run = run_audit,
};
