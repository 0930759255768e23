#include "analyzer/formats/hdf5/audit/audit.h"
#include "analyzer/formats/hdf5/archive/archive.h"
#include "analyzer/formats/hdf5/commands/subcommands/reading_options.h"

static const char *const OF_ARCHIVE[] = {"shard", "include", "exclude", "merge", "format", NULL};

/* Those that each file's own audit gets, as words that end with NULL. */
static GPtrArray *options_of_files(const struct arguments *arguments)
{
    GPtrArray *words = pointers_freed_by(g_free);
    for (const struct cli_option *option = arguments->command->options; option->name; option++)
        if (option_given(arguments, option->name) && !g_strv_contains(OF_ARCHIVE, option->name))
            strings_add(words, "--%s%s%s", option->name, option->value ? "=" : "",
                        option->value ? option_text(arguments, option->name, "") : "");
    g_ptr_array_add(words, NULL);
    return words;
}

static int merge_results(const struct arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) options = options_of_files(arguments);
    if (options->len > 1 || option_given(arguments, "shard") ||
        option_given(arguments, "include") || option_given(arguments, "exclude"))
        return exit_usage(error, "--merge audits nothing, so it takes no option but --format");
    /* The line that made the shards may have been reused, with its folder. */
    bool has_folder = g_file_test(arguments->operands[0], G_FILE_TEST_IS_DIR);
    if (has_folder && arguments->operand_count == 1)
        return exit_usage(error, "--merge needs the shards' results, as in --merge shard-*.json");
    g_autoptr(Archive) archive = archive_merge(arguments->operands + has_folder, error);
    if (!archive)
        return EXIT_BAD_INPUT;
    archive_write(archive, option_format(arguments), stdout);
    return EXIT_DONE;
}

static int audit_folder(const struct arguments *arguments, const struct reading_setup *reading,
                        GError **error)
{
    g_autoptr(GPtrArray) options = options_of_files(arguments);
    struct archive_request request = {.folder = arguments->operands[0],
                                      .filter = option_path_filter(arguments),
                                      .options = (const char *const *)options->pdata,
                                      .dataset = arguments->operands[1]};
    if (option_given(arguments, "output"))
        return exit_usage(error, "--output keeps the trace of one file, and %s is a folder",
                          request.folder);
    if (!archive_parse_shard(option_text(arguments, "shard", "1/1"), &request, error))
        return EXIT_BAD_INPUT;
    /* A libhdf5 that cannot be used is one error, and not one for each file. */
    g_autoptr(ScratchFolder) scratch = scratch_folder_new(error);
    if (!scratch || !reading_ask_library(reading, scratch, &(struct library_facts){0}, error))
        return EXIT_BAD_INPUT;
    g_clear_pointer(&scratch, scratch_folder_free);

    g_autoptr(Archive) archive = archive_audit(&request, error);
    if (!archive)
        return EXIT_BAD_INPUT;
    archive_write(archive, option_format(arguments), stdout);
    if (archive->rows->len == 0 && request.shard_count == 1)
        return exit_with(EXIT_BREACH, error, "%s: no HDF5 file was found", request.folder);
    return EXIT_DONE;
}

static int run_audit(const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "merge"))
        return merge_results(arguments, error);
    if (arguments->operand_count > 2)
        return exit_usage(error,
                          "unexpected argument '%s'; to audit several files, name their folder",
                          arguments->operands[2]);
    struct audit audit = {
        .trial = {.path = arguments->operands[0],
                  .reading = option_reading(arguments),
                  .is_exact = option_given(arguments, "exact")},
        .dataset_path = arguments->operands[1],
        .is_quick = option_given(arguments, "quick"),
        .output = option_text(arguments, "output", NULL),
        .format = option_format(arguments),
    };
    struct reading_setup *reading = &audit.trial.reading;
    reading->rows = option_integer(arguments, "rows", 0);
    reading->sets_chunk_cache = option_given(arguments, "chunk-cache");
    reading->chunk_cache = option_integer(arguments, "chunk-cache", 0);
    reading->page_buffer = option_integer(arguments, "page-buffer", 0);
    if (!option_thresholds(arguments, &audit.settings.thresholds, error))
        return EXIT_BAD_INPUT;
    if (g_file_test(audit.trial.path, G_FILE_TEST_IS_DIR))
        return audit_folder(arguments, reading, error);
    if (option_given(arguments, "shard") || option_given(arguments, "include") ||
        option_given(arguments, "exclude"))
        return exit_usage(error, "--shard, --include and --exclude choose among a folder's files, "
                                 "and the operand is no folder");
    return audit_run(&audit, error) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command hdf5_audit_command = {
    .name = "audit",
    .summary = "Open, list and read a file through libhdf5, and say what to fix for range reads",
    .usage = "[OPTIONS] (FILE | URL) [DATASET]\n"
             "[OPTIONS] FOLDER [DATASET] [--shard I/N]\n"
             "--merge RESULT.json...",
    .description =
        "The counts are those that h5py makes of a file object, such as fsspec's. Without DATASET, "
        "it reads the one with the most stored bytes and judges the chunks of all. Each finding "
        "has its evidence, and says what to change. One `hdf5 repack` line answers them all, with "
        "its predicted cost and size. Findings do not change the exit status.\n"
        "A folder's HDF5 files are audited on all cores, with a row for each and the findings "
        "grouped. A damaged file is reported and passed over.",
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
                     .help = "Give libhdf5 this chunk cache, or none for 0 (default: its own: 1 "
                             "MiB, or 8 MiB from 2.0)"},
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
                    READING_OPTIONS,
                    {.name = "quick", .help = "Rehearse no repack, and so give no line to paste"},
                    {.name = "shard",
                     .value = "I/N",
                     .help = "Audit one Nth of a folder's files. I may run from 0 or from 1"},
                    {.name = "merge", .help = "Join the JSON results of a folder's shards"},
                    PATH_FILTER_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 audit granule.h5 /beam3/h_ph", "See what reading one dataset takes"},
        {"readscope hdf5 audit granule.paged.h5 --page-buffer 64M", "Try a fix"},
        {"readscope hdf5 audit cube.nc /tas --rows 1", "Read one time step after another"},
        {"readscope hdf5 audit archive/ --shard 3/16 --format json", "Audit a part of an archive"}),
    .min_operands = 1,
    .max_operands = OPERANDS_UNLIMITED,
    .run = run_audit,
};
