#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/spyre/readings.h"

#define SHORTEST_INTERVAL_SECONDS 0.001
#define LONGEST_INTERVAL_SECONDS 86400.0

static struct spyre_types *load_types(const char *path, GError **error)
{
    if (!path)
        return spyre_types_builtin();
    g_autoptr(Input) input = input_open(path, error);
    return input ? spyre_types_read(input, error) : NULL;
}

static bool check_watch(const struct arguments *arguments, GError **error)
{
    double interval = option_real(arguments, "watch", 1);
    if (interval < SHORTEST_INTERVAL_SECONDS || interval > LONGEST_INTERVAL_SECONDS)
        return fail_usage(error, "--watch takes an interval from 1ms to 24h");
    return option_given(arguments, "watch") || !option_given(arguments, "count") ||
           fail_usage(error, "--count needs --watch");
}

static int run(const struct arguments *arguments, GError **error)
{
    if (!check_watch(arguments, error))
        return EXIT_BAD_INPUT;
    g_autoptr(SpyreTypes) types = load_types(option_text(arguments, "types", NULL), error);
    if (!types || !spyre_types_filter(types, option_list(arguments, "filter"), error))
        return EXIT_BAD_INPUT;
    const char *const default_paths[] = {spyre_default_path(), NULL};
    struct spyre_view view = {
        .paths =
            arguments->operand_count > 0 ? (const char *const *)arguments->operands : default_paths,
        .types = types,
        .format = option_choice(arguments, "format", SPYRE_AS_TEXT),
        .with_sections = option_given(arguments, "sections"),
        .measures_host = option_given(arguments, "host"),
        .is_filtered = option_given(arguments, "filter"),
    };
    if (!option_given(arguments, "watch"))
        return spyre_show(&view, error);
    return spyre_watch(&view, option_real(arguments, "watch", 1),
                       option_integer(arguments, "count", 0), error);
}

const struct command spyre_command = {
    .name = "spyre",
    .summary = "Show the power, temperature and traffic in IBM Spyre metric files",
    .usage = "[PATH...] [OPTIONS]",
    .description =
        "The default PATH is SPYRE_METRIC_PATH, or /tmp/metrics.%BUSID. %BUSID stands for each "
        "device in PCIDEVICE_IBM_COM_AIU_PF, else each in AIU_WORLD_RANK_0 and up, else for "
        "whatever exists. Files of either byte order are read, and each reading is consistent even "
        "while the runtime rewrites the file.",
    .options = CLI_OPTIONS(
        {.name = "filter",
         .value = "METRIC,...",
         .comma_list = true,
         .repeats = true,
         .help = "Only these metrics, by name, id or section: pwr,0x11,runtime"},
        {.name = "sections", .help = "List each file's sections too"},
        {.name = "host",
         .help = "Measure hostcpu and hostmem here, for files that have no host section"},
        {.name = "types",
         .value = "FILE",
         .type = OPTION_PATH,
         .help = "Take the definitions from this section_types.json"},
        {.name = "watch",
         .value = "SECONDS",
         .type = OPTION_DURATION,
         .help = "Read again at this interval, and wait for files that do not exist yet. JSON "
                 "becomes one line for each reading"},
        {.name = "count",
         .value = "N",
         .type = OPTION_COUNT,
         .help = "Stop watching after N readings"},
        FORMAT_OPTION_WITH("|jsonl|prometheus")),
    .examples = CLI_EXAMPLES(
        {"readscope spyre --watch 1", "A live table of every device"},
        {"readscope spyre --filter pwr,tempr --watch 0.1 --format csv > power.csv", "Keep a log"},
        {"readscope spyre '/metrics/%BUSID/metrics.bin' --format prometheus",
         "Gauges with the names of IBM's exporter"}),
    .max_operands = OPERANDS_UNLIMITED,
    .run = run,
};
