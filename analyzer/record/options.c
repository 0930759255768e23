#include "analyzer/record/options.h"

#include "analyzer/formats/recorded.h"

#define DEFAULT_SAMPLE_SECONDS 0.01
#define SHORTEST_SAMPLE_SECONDS 0.001
#define LONGEST_SAMPLE_SECONDS 3600.0

static const enum trace_load_mode LOAD_CHOICES[] = {
    TRACE_LOADS_FAST, TRACE_LOADS_STEP, TRACE_LOADS_PAGE, TRACE_LOADS_OFF, TRACE_LOADS_AUTO};

static bool check_target(const struct arguments *arguments, GError **error)
{
    if (!option_given(arguments, "attach"))
        return arguments->operand_count ||
               fail_usage(error, "no command to record; give one after --, or a process with -p");
    uint64_t pid = option_integer(arguments, "attach", 0);
    if (arguments->operand_count)
        return fail_usage(error, "give either a command or -p, not both");
    if (pid == 0 || pid > INT32_MAX)
        return fail_usage(error, "-p: %s is not a process id",
                          option_text(arguments, "attach", ""));
    if (option_choice(arguments, "engine", ENGINE_AUTO) == ENGINE_PRELOAD)
        return fail_usage(error, "-p needs the ptrace engine: a library cannot be preloaded into a "
                                 "running process");
    return true;
}

static bool watch_globs(const char *const *globs)
{
    for (; *globs; globs++) {
        g_autofree char *line = g_strdelimit(g_strdup(*globs), "\n", '?');
        g_strlcat(watched_globs, line, sizeof watched_globs);
        if (g_strlcat(watched_globs, "\n", sizeof watched_globs) >= sizeof watched_globs)
            return false;
    }
    return true;
}

static bool read_options(const struct arguments *arguments, struct record_options *options,
                         GError **error)
{
    options->engine = option_choice(arguments, "engine", ENGINE_AUTO);
    options->loads = LOAD_CHOICES[option_choice(arguments, "loads", 0)];
    options->buffer_threshold = option_integer(arguments, "buffers", 0);
    options->stacks = option_given(arguments, "stacks");
    options->duration_seconds = option_real(arguments, "duration", 0);
    options->job = option_text(arguments, "job", NULL);
    if (option_given(arguments, "buffers") && options->loads == TRACE_LOADS_OFF)
        return fail_usage(error, "--buffers traces loads, so it cannot go with --loads off");
    if (option_given(arguments, "watch") && options->loads == TRACE_LOADS_OFF)
        return fail_usage(error, "--watch traces loads, so it cannot go with --loads off");
    if (!watch_globs(option_list(arguments, "watch")))
        return fail_usage(error, "--watch: the globs are longer than the limit of %d bytes in all",
                          PATH_MAX - 1);
    watch_globs(option_list(arguments, "include")); /* the report tells of any that did not fit */
    if (options->job && !run_id_check(options->job, error))
        return false;
    if (g_strcmp0(options->output, "") == 0)
        return fail_usage(error, "-o: the trace's name is empty");
    if (option_given(arguments, "buffers") && !options->buffer_threshold)
        options->buffer_threshold = 1; /* every read that filled anything */
    if (option_given(arguments, "duration") && options->duration_seconds <= 0)
        return fail_usage(error, "--duration: must be more than 0");
    return true;
}

/* A format that can be sampled has the options --NAME and --NAME-interval. */
static bool read_sampler(const struct arguments *arguments, struct record_sampler *sampler,
                         GError **error)
{
    for (const struct file_format *const *format = FILE_FORMATS; *format; format++) {
        const char *name = (*format)->name;
        g_autofree char *option = g_strconcat(name, "-interval", NULL);
        if (!(*format)->sampler)
            continue;
        if (option_given(arguments, option) && !option_given(arguments, name))
            return fail_usage(error, "--%s needs --%s", option, name);
        double interval = option_real(arguments, option, DEFAULT_SAMPLE_SECONDS);
        if (interval < SHORTEST_SAMPLE_SECONDS || interval > LONGEST_SAMPLE_SECONDS)
            return fail_usage(error, "--%s: must be from 1ms to 1h", option);
        const struct format_sampler *own = (*format)->sampler;
        if (option_given(arguments, name))
            *sampler =
                (struct record_sampler){own, own->start(option_list(arguments, name)), interval};
    }
    return true;
}

/* The command has run, so a failure here must not hide how it ended. */
static void save_maps(const char *output)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(output, NULL, &error);
    if (!trace || !recorded_layouts_save(trace, NULL, &(struct saved_maps){0}, &error))
        print_warning("--maps: %s", error->message);
}

struct record_result record_as_asked(const struct arguments *arguments, const char *output,
                                     GError **error)
{
    g_autoptr(GPtrArray) local_copies = pointers_freed_by(g_free);
    struct record_options options = {.output = output, .local_copies = local_copies};
    if (!check_target(arguments, error) || !http_options_read(arguments, &options, error) ||
        !read_options(arguments, &options, error) ||
        !read_sampler(arguments, &options.sampler, error))
        return (struct record_result){.exit_code = EXIT_BAD_INPUT};
    struct record_result result =
        option_given(arguments, "attach")
            ? record_process(&options, option_integer(arguments, "attach", 0), error)
            : record_program(&options, arguments->operands, error);
    if (options.sampler.format)
        options.sampler.format->free(options.sampler.context);
    if (result.recorded && option_given(arguments, "maps"))
        save_maps(output);
    return result;
}

int record_end_alike(struct record_result result)
{
    if (result.signal) {
        /* A core of `record` would take the place of the command's. */
        prctl(PR_SET_DUMPABLE, 0);
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, result.signal);
        signal(result.signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        kill(getpid(), result.signal);
    }
    return result.exit_code;
}
