#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/spyre/readings.h"

#define CLEAR_SCREEN "\033[H\033[J"
#define SHORTEST_INTERVAL_SECONDS 0.001
#define LONGEST_INTERVAL_SECONDS 86400.0

/* Longer than this, one stuck file would hold up the others. */
#define WATCH_PATIENCE_SECONDS 0.1

enum {
    LONGEST_SLEEP_US = 500000,
    /* The choices of --format that follow those of enum output_format. */
    FORMAT_JSON_LINES = FORMAT_CSV + 1,
    FORMAT_PROMETHEUS,
};

struct view {
    const struct arguments *arguments;
    const char *const *paths;
    const struct spyre_types *types;
    int format;
    struct host_meter host;
};

static void write_readings(struct view *view, const struct spyre_readings *readings, FILE *out)
{
    bool with_sections = option_given(view->arguments, "sections");
    bool one_line = view->format == FORMAT_JSON_LINES || option_given(view->arguments, "watch");
    if (view->format == FORMAT_PROMETHEUS)
        spyre_write_prometheus(readings, out);
    else if (view->format == FORMAT_JSON || view->format == FORMAT_JSON_LINES)
        spyre_write_json(readings, with_sections, one_line, out);
    else
        spyre_write_tables(readings, with_sections, view->format, out);
}

/* Adds a sentence for each file that has a section which contradicts its table. */
static void add_mismatches(GPtrArray *complaints, const struct spyre_readings *readings)
{
    FOR_EACH_POINTER(const struct spyre_device, device, readings->devices) {
        FOR_EACH(const struct spyre_section, section, device->snapshot->sections) {
            if (section->state != SPYRE_SECTION_MISMATCHED)
                continue;
            strings_add(complaints,
                        "%s: section %s is skipped, since the id in its "
                        "header differs from the table's 0x%x",
                        device->path, section->type->name, section->id);
            break;
        }
    }
}

static int show(struct view *view, GError **error)
{
    g_auto(SpyreReadings) readings =
        spyre_readings_take(view->paths, view->types, SPYRE_FULL_PATIENCE);
    if (option_given(view->arguments, "host"))
        host_meter_fill(&view->host, &readings);
    g_autoptr(GPtrArray) complaints = pointers_freed_by(g_free);
    add_mismatches(complaints, &readings);
    print_warnings(complaints);
    progress_stop();
    if (readings.devices->len > 0)
        write_readings(view, &readings, stdout);
    for (size_t i = 0; i < readings.errors->len; i++)
        print_error("%s", ((const GError *)readings.errors->pdata[i])->message);
    if (readings.errors->len > 0)
        return EXIT_BAD_INPUT;
    for (size_t i = 0; i < view->types->metrics->len; i++)
        if (spyre_readings_have(&readings, i))
            return EXIT_DONE;
    if (option_given(view->arguments, "filter"))
        return exit_with(EXIT_BREACH, error,
                         "no file has any of the metrics that --filter names; for hostcpu and "
                         "hostmem, --host measures this machine's");
    print_notice("no file has a known metric; --sections lists what is there");
    return EXIT_DONE;
}

static const GError *find_hopeless(const struct spyre_readings *readings)
{
    FOR_EACH_POINTER(const GError, error, readings->errors)
        if (error->code == SPYRE_OLD_FORMAT || error->code == SPYRE_UNKNOWN_VERSION ||
            error->code == SPYRE_UNREADABLE)
            return error;
    return NULL;
}

/* Says each thing when it becomes true, or each time on a screen that is redrawn. */
static void complain(GPtrArray *said, const struct spyre_readings *readings, bool redraws)
{
    guint earlier = said->len, place;
    for (size_t i = 0; i < readings->errors->len; i++)
        g_ptr_array_add(said, g_strconcat(((GError *)readings->errors->pdata[i])->message,
                                          "; waiting for it", NULL));
    add_mismatches(said, readings);
    for (size_t i = earlier; i < said->len; i++)
        if (redraws ||
            (g_ptr_array_find_with_equal_func(said, said->pdata[i], g_str_equal, &place) &&
             place >= earlier))
            print_warning("%s", (const char *)said->pdata[i]);
    g_ptr_array_remove_range(said, 0, earlier);
}

/* CSV goes through memory, where all but the first frame lose their header. */
static void show_frame(struct view *view, const struct spyre_readings *readings, bool follows)
{
    g_autofree char *frame = NULL;
    size_t size = 0;
    FILE *out = view->format == FORMAT_CSV ? open_memstream(&frame, &size) : stdout;
    if (!out)
        g_error("out of memory");
    if (view->format == FORMAT_TEXT || view->format == FORMAT_MARKDOWN) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *time = g_date_time_format(now, "%F %T");
        fprintf(out, "%s%s\n\n", follows ? "\n" : "", time);
    }
    write_readings(view, readings, out);
    if (out != stdout && fclose(out) == 0)
        fputs(follows ? strchr(frame, '\n') + 1 : frame, stdout);
}

static volatile sig_atomic_t asked_to_stop;

static void ask_to_stop(UNUSED int signal)
{
    asked_to_stop = 1;
}

static void sleep_until(int64_t monotonic_us)
{
    for (int64_t left_us; !asked_to_stop && (left_us = monotonic_us - g_get_monotonic_time()) > 0;)
        usleep(MIN(left_us, LONGEST_SLEEP_US));
}

static int watch(struct view *view, double interval_seconds, GError **error)
{
    progress_stop();
    /* The first signal lets a reading finish. A second, as when output is stuck, acts as usual. */
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    g_autoptr(GPtrArray) said = pointers_freed_by(g_free);
    uint64_t shown = 0, count = option_integer(view->arguments, "count", 0);
    bool redraws = view->format == FORMAT_TEXT && terminal_columns(stdout) > 0 &&
                   g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    for (int64_t due_us = g_get_monotonic_time(); !asked_to_stop; sleep_until(due_us)) {
        g_auto(SpyreReadings) readings = spyre_readings_take(
            view->paths, view->types, MIN(interval_seconds, WATCH_PATIENCE_SECONDS));
        /* A writer that is starting up can look like the old format, so that gets a second look. */
        if (find_hopeless(&readings)) {
            spyre_readings_clear(&readings);
            readings = spyre_readings_take(view->paths, view->types, SPYRE_FULL_PATIENCE);
        }
        if (find_hopeless(&readings))
            return exit_with(EXIT_BAD_INPUT, error, "%s", find_hopeless(&readings)->message);
        if (option_given(view->arguments, "host"))
            host_meter_fill(&view->host, &readings);
        if (redraws)
            fputs(CLEAR_SCREEN, stdout);
        if (readings.devices->len > 0)
            show_frame(view, &readings, shown++ > 0 && !redraws);
        if (fflush(stdout) != 0 || (count > 0 && shown == count))
            break;
        complain(said, &readings, redraws);
        due_us = MAX(due_us + (int64_t)(interval_seconds * G_USEC_PER_SEC), g_get_monotonic_time());
    }
    return EXIT_DONE;
}

static int run(const struct arguments *arguments, GError **error)
{
    double interval = option_real(arguments, "watch", 1);
    if (interval < SHORTEST_INTERVAL_SECONDS || interval > LONGEST_INTERVAL_SECONDS)
        return exit_usage(error, "--watch takes an interval from 1ms to 24h");
    if (option_given(arguments, "count") && !option_given(arguments, "watch"))
        return exit_usage(error, "--count needs --watch");
    const char *types_path = option_text(arguments, "types", NULL);
    g_autoptr(Input) input = types_path ? input_open(types_path, error) : NULL;
    g_autoptr(SpyreTypes) types = !types_path ? spyre_types_builtin()
                                  : input     ? spyre_types_read(input, error)
                                              : NULL;
    if (!types || !spyre_types_filter(types, option_list(arguments, "filter"), error))
        return EXIT_BAD_INPUT;
    const char *chosen = g_getenv("SPYRE_METRIC_PATH");
    const char *const defaults[] = {chosen && *chosen ? chosen : "/tmp/metrics." SPYRE_BUS_ID,
                                    NULL};
    struct view view = {arguments,
                        arguments->operand_count > 0 ? (const char *const *)arguments->operands
                                                     : defaults,
                        types, .format = option_choice(arguments, "format", FORMAT_TEXT)};
    return option_given(arguments, "watch") ? watch(&view, interval, error) : show(&view, error);
}

const struct command spyre_command = {
    .name = "spyre",
    .summary = "Show the power, temperature and traffic in IBM Spyre metric files",
    .usage = "[PATH...] [OPTIONS]",
    .description =
        "The default PATH is SPYRE_METRIC_PATH, or /tmp/metrics.%BUSID. %BUSID stands "
        "for each device in PCIDEVICE_IBM_COM_AIU_PF, else each in AIU_WORLD_RANK_0 and "
        "up, else for whatever exists. Files of either byte order are read, and each "
        "reading is consistent even while the runtime rewrites the file. Files of the old "
        "(PF) format are read through IBM's libaiumonitor, where that is installed.",
    .options = CLI_OPTIONS(
        {.name = "filter",
         .value = "METRIC,...",
         .comma_list = true,
         .repeats = true,
         .help = "Only these metrics, by name, id or section: pwr,0x11,runtime"},
        {.name = "sections", .help = "List each file's sections too"},
        {.name = "host",
         .help = "Measure hostcpu and hostmem here, for files that have no host section"},
        PATH_OPTION("types", "FILE", .help = "Take the definitions from this section_types.json"),
        {.name = "watch",
         .value = "SECONDS",
         .type = OPTION_DURATION,
         .help = "Read again at this interval, and wait for files that do not exist yet. JSON "
                 "becomes one line for each reading"},
        COUNT_OPTION("count", "Stop watching after N readings"),
        FORMAT_OPTION_WITH("|jsonl|prometheus")),
    .examples = CLI_EXAMPLES(
        {"readscope spyre --watch 1", "A live table of every device"},
        {"readscope spyre --filter pwr,tempr --watch 0.1 --format csv > power.csv", "Keep a log"},
        {"readscope spyre '/metrics/%BUSID/metrics.bin' --format prometheus",
         "Gauges with the names of IBM's exporter"}),
    .max_operands = OPERANDS_UNLIMITED,
    .run = run,
};
