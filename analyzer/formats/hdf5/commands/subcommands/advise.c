#include "analyzer/formats/hdf5/advice/advice.h"
#include "analyzer/formats/hdf5/commands/subcommands/reading_options.h"

#include "analyzer/base/url.h"

static bool read_options(const struct arguments *arguments, struct advice *advice, GError **error)
{
    struct trial *trial = &advice->trial;
    if (option_given(arguments, "select") == option_given(arguments, "trace"))
        return fail_usage(error,
                          "say what is read: give either --select 'DATASET[...]' or --trace TRACE");
    if (option_given(arguments, "select") && option_for_traces(arguments))
        return fail_usage(error, "--%s goes only with --trace", option_for_traces(arguments));
    if (is_url(trial->path))
        return fail_usage(error,
                          "advise rehearses a repack, and so needs a local copy of the file");
    trial->pricing.latency = option_real(arguments, "latency", trial->pricing.latency);
    trial->pricing.bandwidth = option_integer(arguments, "bandwidth", trial->pricing.bandwidth);
    if (trial->pricing.bandwidth == 0)
        return fail_usage(error, "--bandwidth must be more than 0");
    if (!model_from_options(&trial->client, arguments, error))
        return false;
    trial->reading.sieves = trial->client.cache->has_sieve;
    advice->workload->opens_all = trial->client.cache == &cache_netcdf;
    return option_thresholds(arguments, &advice->limits, error);
}

static int read_workload(const struct arguments *arguments, const struct advice *advice,
                         GError **error)
{
    const struct trial *trial = &advice->trial;
    for (const char *const *text = option_list(arguments, "select"); *text; text++)
        if (!workload_add_selection(advice->workload, trial->map, trial->path, *text, error))
            return EXIT_BAD_INPUT;
    if (!option_given(arguments, "trace"))
        return EXIT_DONE;
    g_auto(AskedTrace) asked = {0};
    if (!asked_trace_open(&asked, arguments, option_text(arguments, "trace", NULL), error))
        return EXIT_BAD_INPUT;
    asked.selection = trace_select(asked.trace, &asked.filter);
    if (asked.selection->mismatch)
        return finish_selection(asked.selection);
    return workload_add_trace(advice->workload, trial->map, trial->path, asked.selection,
                              &advice->library, error);
}

static int run_advise(const struct arguments *arguments, GError **error)
{
    const char *path = arguments->operands[0];
    g_autoptr(Workload) workload = workload_new();
    g_auto(Advice) advice = {.trial = {.path = path,
                                       .script = workload->script,
                                       .reading = option_reading(arguments),
                                       .pricing = DEFAULT_PRICING,
                                       .is_exact = option_given(arguments, "exact"),
                                       .tunes = true},
                             .workload = workload};
    if (!read_options(arguments, &advice, error))
        return EXIT_BAD_INPUT;
    /* Each selection is costed alone, even where one cache serves all of a process's openings. */
    struct cache_type alone = *advice.trial.client.cache;
    if (alone.spans_openings && option_given(arguments, "select")) {
        alone.spans_openings = false;
        advice.trial.client.cache = &alone;
    }
    g_autoptr(Hdf5Map) map = hdf5_map_file(path, HDF5_DEFAULT_OPTIONS, error);
    if (map && map->is_damaged) {
        print_warnings(map->warnings);
        return exit_with(EXIT_BAD_INPUT, error, "%s: the file is damaged, so it gets no advice",
                         path);
    }
    g_autoptr(ScratchFolder) scratch = map ? scratch_folder_new(error) : NULL;
    if (!scratch || !reading_ask_library(&advice.trial.reading, scratch, &advice.library, error))
        return EXIT_BAD_INPUT;
    advice.trial.map = map;
    advice.trial.scratch = scratch;
    int status = read_workload(arguments, &advice, error);
    if (status != EXIT_DONE)
        return status;
    if (!advice_find(&advice, error))
        return EXIT_BAD_INPUT;
    advice_write(&advice, option_format(arguments), stdout);
    fflush(stdout);
    print_warnings(workload->warnings);
    return EXIT_DONE;
}

const struct command hdf5_advise_command = {
    .name = "advise",
    .summary = "Choose chunks, pages and a client's cache for the way that a file is read",
    .usage = "[OPTIONS] FILE --select 'DATASET[:, 10, 20:30]'...\n"
             "[OPTIONS] FILE --trace TRACE",
    .description =
        "Gives each selection's requests, bytes and time before and after the best repack, the "
        "file's size, and the line to paste; or says that no change is worth making. A selection's "
        "cost includes opening the file. The figures come from libhdf5's own reads of the file, "
        "and "
        "of a repack that is rehearsed without its data. The file is not changed.",
    // clang-format off
    .options = CLI_OPTIONS(
        {.name = "select", .value = "SELECTION", .repeats = true,
         .help = "A dataset and its indexes, as in h5py. Each weighs the same"},
        PATH_OPTION("trace", "TRACE", .help = "Suit what this recorded program read of the file"),
        EVENT_FILTER_OPTIONS,
        CLIENT_OPTIONS,
        NETWORK_OPTIONS,
        {.name = "min-chunk", .value = "SIZE", .type = OPTION_SIZE,
         .help = "The smallest chunk to suggest (default: 100 kB)"},
        {.name = "max-chunk", .value = "SIZE", .type = OPTION_SIZE,
         .help = "The largest chunk to suggest (default: 16 MB)"},
        READING_OPTIONS, FORMAT_OPTION),
    // clang-format on
    .examples =
        CLI_EXAMPLES({"readscope hdf5 advise cube.nc --select 'tas[:, 10, 20]' --select 'tas[0]'",
                      "Suit both a time series and a map"},
                     {"readscope hdf5 advise cube.nc --trace job.trace --client s3fs",
                      "Suit a program's reads"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_advise,
};
