#include "analyzer/cli/shared_options.h"
#include "analyzer/output/digits.h"
#include "analyzer/simulate/forecast.h"

static bool check_ranges_usage(const struct arguments *arguments, GError **error)
{
    uint64_t size = option_integer(arguments, "size", 0);

    if (size == 0 || size > MODEL_SIZE_LIMIT)
        return fail_usage(error, "--ranges needs --size N, the file's size, from 1 to 2^63 - 1");
    if (option_for_traces(arguments))
        return fail_usage(error, "--%s goes only with a TRACE", option_for_traces(arguments));
    if (option_integer(arguments, "page-buffer", 0) && !option_given(arguments, "page-size"))
        return fail_usage(error, "with --ranges, --page-buffer needs the file's --page-size");
    return true;
}

static bool check_usage(const struct arguments *arguments, GError **error)
{
    bool has_ranges = option_given(arguments, "ranges");

    if (has_ranges == (arguments->operand_count == 1))
        return fail_usage(error, "give either a TRACE or --ranges FILE.csv");
    if (!has_ranges && option_given(arguments, "size"))
        return fail_usage(error, "--size goes only with --ranges");
    if (option_given(arguments, "requests") && option_given(arguments, "sweep"))
        return fail_usage(error, "--requests lists one setting's requests, so not with --sweep");
    if (option_integer(arguments, "bandwidth", 1) == 0)
        return fail_usage(error, "--bandwidth must be more than 0");
    if (option_integer(arguments, "concurrency", 1) == 0)
        return fail_usage(error, "--concurrency must be at least 1");
    return !has_ranges || check_ranges_usage(arguments, error);
}

static struct pricing option_pricing(const struct arguments *arguments)
{
    return (struct pricing){
        .latency = option_real(arguments, "latency", DEFAULT_PRICING.latency),
        .bandwidth = option_integer(arguments, "bandwidth", DEFAULT_PRICING.bandwidth),
        .concurrency = option_integer(arguments, "concurrency", DEFAULT_PRICING.concurrency),
        .request_price = option_real(arguments, "request-price", DEFAULT_PRICING.request_price),
        .byte_price = option_real(arguments, "gb-price", DEFAULT_PRICING.byte_price),
    };
}

/* The header waits for the first request, so that bad input leaves no output. */
static void print_header_once(bool *has_header)
{
    if (*has_header)
        return;
    progress_give_way(stdout);
    fputs("offset,length\n", stdout);
    *has_header = true;
}

static void print_request(void *has_header, uint64_t offset, uint64_t length)
{
    char line[2 * DIGITS_MAX + 2];
    char *end = digits_put(line, offset);

    print_header_once(has_header);
    *end++ = ',';
    end = digits_put(end, length);
    *end++ = '\n';
    fwrite_unlocked(line, 1, end - line, stdout);
}

static bool replay_table(struct simulation *simulation, const struct arguments *arguments,
                         GPtrArray *warnings, GError **error)
{
    g_autoptr(Input) input = input_open(option_text(arguments, "ranges", NULL), error);

    return input &&
           replay_ranges(simulation, input, option_integer(arguments, "size", 0), warnings,
                         error) &&
           (!simulation->error || fail(error, "%s", simulation->error->message));
}

static int replay_trace(struct simulation *simulation, struct trace_selection *selection,
                        GPtrArray *warnings, GError **error)
{
    const struct trace *trace = selection->trace;
    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Replay) replay = replay_start(scan, simulation, selection, ACCOUNT_BY_PHASE);

    if (!scan_run(scan, "Simulating", error) || !replay_finish(replay, error))
        return EXIT_BAD_INPUT;
    warnings_add_all(warnings, selection->warnings);
    if (trace->approximate)
        g_ptr_array_add(warnings, g_strconcat(trace->path, ": " APPROXIMATE_LOADS, NULL));
    if (simulation->listener && simulation->download.requests > 1)
        g_ptr_array_add(warnings,
                        g_strdup("these are the requests for several files; --include picks one"));
    if (simulation->wanted.requests)
        return EXIT_DONE;
    return exit_with(EXIT_BREACH, error, "%s: has no reads or loads to replay", trace->path);
}

/* `selection` is NULL for a table of ranges. */
static void write_result(const struct simulation *simulation, const struct arguments *arguments,
                         const struct trace_selection *selection, const GPtrArray *warnings)
{
    g_autoptr(Document) document = document_new();
    struct pricing pricing = option_pricing(arguments);

    document_add_member(document, "complete", cell_bool(!selection || selection->complete));
    document_add_member(document, "approximate",
                        cell_bool(selection && selection->trace->approximate));
    document_add_texts(document, "warnings", warnings);
    if (option_given(arguments, "sweep")) {
        struct table *table = sweep_add_ranking(document, simulation, &pricing, "rows");
        g_autofree struct cell *best = g_new(struct cell, table->columns->len);

        table->human_limit = option_integer(arguments, "top", table->human_limit);
        /* Scripts find the best setting's figures where they find any single setting's. */
        table_get_row(table, 0, best);
        if (option_format(arguments) == FORMAT_JSON)
            table_set_total_cells(table, best, table->columns->len);
        sweep_add_recommendation(document, simulation, &pricing);
    } else {
        forecast_add(document, simulation, &pricing, option_format(arguments));
    }
    document_write(document, option_format(arguments), stdout);
}

static int run(const struct arguments *arguments, GError **error)
{
    struct model model;

    if (!check_usage(arguments, error) || !model_from_options(&model, arguments, error))
        return EXIT_BAD_INPUT;

    g_autoptr(Simulation) simulation =
        option_given(arguments, "sweep") ? sweep_new(&model) : simulation_new(&model, 1);
    g_autoptr(GPtrArray) warnings = pointers_freed_by(g_free);
    g_auto(AskedTrace) asked = {0};
    bool has_header = false;
    int status;

    simulation->listener = option_given(arguments, "requests") ? print_request : NULL;
    simulation->listener_context = &has_header;
    if (option_given(arguments, "ranges"))
        status = replay_table(simulation, arguments, warnings, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    else if ((status = asked_trace_select(&asked, arguments, error)) == EXIT_DONE)
        status = replay_trace(simulation, asked.selection, warnings, error);
    print_warnings(warnings);
    if (model.caveat && simulation->listener)
        print_notice("%s", model.caveat);
    if (status == EXIT_DONE && option_given(arguments, "requests"))
        print_header_once(&has_header);
    else if (status == EXIT_DONE)
        write_result(simulation, arguments, asked.selection, warnings);
    return status;
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Predict the requests, bytes, time and price of the same reads over HTTP or S3",
    .usage = "TRACE [--client NAME | --cache NAME --block SIZE] [--requests] [--sweep]\n"
             "--ranges FILE.csv --size N [OPTIONS]",
    .description =
        "Replays reads and loads through the cache of a remote client, fsspec-http unless told "
        "otherwise. Each opening of a file, in each process, has its own cache.\n"
        "The models of fsspec, the page buffer, netCDF-C, GDAL and Zarr are checked against the "
        "real "
        "libraries, request for request. Those of ros3, remfile and gcsfs come from their source "
        "alone, and the result says so. `record --serve` measures any client.",
    .max_operands = 1,
    // clang-format off
    .options = CLI_OPTIONS(
        {.name = "ranges", .value = "FILE", .type = OPTION_PATH,
         .help = "Replay this table of offset and length, or - for standard input"},
        {.name = "size", .value = "N", .type = OPTION_SIZE,
         .help = "The size of the file that those ranges are of"},
        MODEL_OPTIONS,
        {.name = "requests", .help = "List the requests as CSV: offset,length"},
        {.name = "sweep", .help = "Rank fsspec's caches and block sizes, and recommend one"},
        {.name = "top", .value = "N", .type = OPTION_COUNT,
         .help = "How many of the sweep's settings to show, or 0 for all (default: 12)"},
        NETWORK_OPTIONS,
        {.name = "concurrency", .value = "N", .type = OPTION_COUNT,
         .help = "How many requests wait at once (default: 1)"},
        {.name = "request-price", .value = "DOLLARS", .type = OPTION_NUMBER,
         .help = "For 1,000 requests (default: 0.0004)"},
        {.name = "gb-price", .value = "DOLLARS", .type = OPTION_NUMBER,
         .help = "For each GB fetched (default: 0.09)"},
        PATH_FILTER_OPTIONS, ALL_FILES_OPTION, EVENT_FILTER_OPTIONS, FORMAT_OPTION),
    // clang-format on
    .examples = CLI_EXAMPLES(
        {"readscope simulate readscope.trace --client s3fs", "What s3fs's defaults would cost"},
        {"readscope simulate readscope.trace --sweep", "Find the best cache and block size"},
        {"readscope simulate --ranges reads.csv --size 48718494 --cache mmap --block 1M --requests",
         "List the requests for a table of ranges"}),
    .run = run,
};
