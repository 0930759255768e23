#include "analyzer/base/progress.h"
#include "analyzer/cli/model_options.h"
#include "analyzer/cli/trace_options.h"
#include "analyzer/output/digits.h"
#include "analyzer/simulate/forecast.h"
#include "analyzer/simulate/replay.h"
#include "analyzer/simulate/simulation.h"

#define REQUESTS_HEADER "offset,length\n"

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
    return !has_ranges || check_ranges_usage(arguments, error);
}

static struct pricing option_pricing(const struct arguments *arguments)
{
    return (struct pricing){
        .latency = option_real(arguments, "latency", DEFAULT_PRICING.latency),
        .bandwidth = option_integer(arguments, "bandwidth", DEFAULT_PRICING.bandwidth),
        .request_price = option_real(arguments, "request-price", DEFAULT_PRICING.request_price),
        .byte_price = option_real(arguments, "gb-price", DEFAULT_PRICING.byte_price),
    };
}

static void print_requests_header(void)
{
    progress_give_way(stdout);
    fputs(REQUESTS_HEADER, stdout);
}

static void print_request(void *has_header, uint64_t offset, uint64_t length)
{
    char line[2 * DIGITS_MAX + 2];
    char *end = digits_put(line, offset);

    if (!*(bool *)has_header)
        print_requests_header();
    *(bool *)has_header = true;
    *end++ = ',';
    end = digits_put(end, length);
    *end++ = '\n';
    fwrite_unlocked(line, 1, end - line, stdout);
}

/* What the result says of its input. */
struct provenance {
    GPtrArray *warnings;
    bool complete, approximate;
};

static int replay_ranges_file(struct simulation *simulation, const struct arguments *arguments,
                              struct provenance *provenance, GError **error)
{
    g_autoptr(Input) input = input_open(option_text(arguments, "ranges", NULL), error);
    uint64_t size = option_integer(arguments, "size", 0);

    if (!input || !replay_ranges(simulation, input, size, provenance->warnings, error))
        return EXIT_BAD_INPUT;
    if (!simulation->error)
        return EXIT_DONE;
    g_propagate_error(error, g_steal_pointer(&simulation->error));
    return EXIT_BAD_INPUT;
}

static int replay_trace_folder(struct simulation *simulation, const struct arguments *arguments,
                               struct provenance *provenance, GError **error)
{
    g_auto(AskedTrace) asked = {0};
    int status = asked_trace_select(&asked, arguments, error);
    const struct trace *trace = asked.trace;
    struct trace_selection *selection = asked.selection;

    if (status != EXIT_DONE)
        return status;

    g_autoptr(Scan) scan = scan_new(trace);
    g_autoptr(Replay) replay = replay_start(scan, simulation, selection, ACCOUNT_BY_PHASE);
    if (!scan_run(scan, "Simulating", error) || !replay_finish(replay, error))
        return EXIT_BAD_INPUT;
    warnings_add_all(provenance->warnings, selection->warnings);
    provenance->complete = selection->complete;
    provenance->approximate = trace->approximate;
    if (trace->approximate)
        g_ptr_array_add(provenance->warnings,
                        g_strconcat(trace->path, ": " APPROXIMATE_LOADS, NULL));
    if (option_given(arguments, "requests") && simulation->download.requests > 1)
        g_ptr_array_add(provenance->warnings,
                        g_strdup("these are the requests for several files; --include picks one"));
    if (simulation->wanted.requests)
        return EXIT_DONE;
    error_set(error, ERROR_INPUT, "%s: has no reads or loads to replay", trace->path);
    return EXIT_BREACH;
}

/* Scripts find the best setting's figures where they find any single setting's. */
static void table_total_from_first_row(struct table *table)
{
    g_autofree struct cell *cells = g_new(struct cell, table->columns->len);

    table_get_row(table, 0, cells);
    table_set_total_cells(table, cells, table->columns->len);
}

static void write_result(const struct simulation *simulation, const struct arguments *arguments,
                         const struct provenance *provenance)
{
    g_autoptr(Document) document = document_new();
    struct pricing pricing = option_pricing(arguments);

    document_add_member(document, "complete", cell_bool(provenance->complete));
    document_add_member(document, "approximate", cell_bool(provenance->approximate));
    document_add_texts(document, "warnings", provenance->warnings);
    if (option_given(arguments, "sweep")) {
        struct table *table = sweep_add_ranking(document, simulation, &pricing, "rows");

        table->human_limit = option_integer(arguments, "top", table->human_limit);
        if (option_format(arguments) == FORMAT_JSON)
            table_total_from_first_row(table);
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
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct provenance provenance = {.warnings = warnings, .complete = true};
    bool lists_requests = option_given(arguments, "requests");
    bool has_header = false;

    simulation->listener = lists_requests ? print_request : NULL;
    simulation->listener_context = &has_header;

    int status = option_given(arguments, "ranges")
                     ? replay_ranges_file(simulation, arguments, &provenance, error)
                     : replay_trace_folder(simulation, arguments, &provenance, error);
    print_warnings(warnings);
    if (status != EXIT_DONE)
        return status;
    if (!lists_requests)
        write_result(simulation, arguments, &provenance);
    else if (!has_header)
        print_requests_header();
    return EXIT_DONE;
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Predict the requests, bytes, time and price of the same reads over HTTP or S3",
    .usage = "TRACE [--client NAME | --cache NAME --block SIZE] [--requests] [--sweep]\n"
             "--ranges FILE.csv --size N [OPTIONS]",
    .description =
        "Replays reads and loads through the cache of a remote client, fsspec-http unless told "
        "otherwise. Each opening of a file, in each process, has its own cache.\n"
        "The fsspec and page buffer models are checked against the real libraries, request for "
        "request. The ros3 models come from reading libhdf5's source alone.",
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
        {.name = "latency", .value = "TIME", .type = OPTION_DURATION,
         .help = "The wait for each request (default: 100ms)"},
        {.name = "bandwidth", .value = "SIZE", .type = OPTION_RATE,
         .help = "Bytes a second (default: 85MB/s)"},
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
