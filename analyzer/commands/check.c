#include "analyzer/base/output_file.h"
#include "analyzer/cli/shared_options.h"
#include "analyzer/gate/baseline.h"
#include "analyzer/gate/blame.h"
#include "analyzer/gate/partial.h"
#include "analyzer/metrics/metric.h"

typedef struct check {
    const struct arguments *arguments;
    const char *path, *baseline_path;
    bool updates, is_partial;
    GArray *budgets, *tolerances;
    struct baseline_settings *settings;
    struct model client;
    struct measuring how;
    struct snapshot *baseline, *run;
    struct verdict *verdict;
} Check;

static void check_clear(struct check *check)
{
    g_clear_pointer(&check->verdict, verdict_free);
    g_clear_pointer(&check->run, snapshot_free);
    g_clear_pointer(&check->baseline, snapshot_free);
    g_clear_pointer(&check->settings, baseline_settings_free);
    g_clear_pointer(&check->budgets, g_array_unref);
    g_clear_pointer(&check->tolerances, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

static bool read_options(struct check *check, GError **error)
{
    static const char *const need_baseline[] = {"update", "tolerance", "gate", "time"};
    const struct arguments *arguments = check->arguments;

    for (size_t i = 0; !check->baseline_path && i < G_N_ELEMENTS(need_baseline); i++)
        if (option_given(arguments, need_baseline[i]))
            return fail_usage(error, "--%s needs --baseline FILE.json", need_baseline[i]);
    if (!check->baseline_path && !option_given(arguments, "max"))
        return fail_usage(error,
                          "nothing to check: give --baseline FILE.json or --max PHASE.KEY=N");
    if (!check->is_partial && option_given(arguments, "ignore-phase"))
        return fail_usage(error, "--ignore-phase needs --partial");
    for (enum glob_list list = 0; list < GLOB_LIST_COUNT; list++)
        for (const char *const *glob = option_list(arguments, GLOB_LIST_NAMES[list]); *glob; glob++)
            baseline_settings_add_glob(check->settings, list, *glob);
    check->settings->all_files = option_given(arguments, "all");
    check->settings->names_by_phase = check->is_partial;
    for (const char *const *metric = option_list(arguments, "gate"); *metric; metric++)
        baseline_settings_add_metric(check->settings, *metric);
    if (option_given(arguments, "time"))
        baseline_settings_add_metric(check->settings, METRIC_TIME);
    check->budgets = budgets_parse(option_list(arguments, "max"), error);
    if (check->budgets)
        check->tolerances = tolerances_parse(option_list(arguments, "tolerance"), error);
    return check->tolerances != NULL;
}

/* An update keeps the settings of the baseline that it replaces, if that can be read. A partial one
 * keeps figures too, and so must not pass over damage. */
static bool read_baseline(struct check *check, GError **error)
{
    const char *path = check->baseline_path;

    if (!path || (check->updates && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return true;
    if (strcmp(path, "-") != 0 && !g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, "%s: there is no such baseline; --update writes it", path);

    GError **reported = check->updates && !check->is_partial ? NULL : error;
    g_autoptr(Input) input = input_open(path, reported);
    check->baseline = input ? baseline_read(input, check->settings, reported) : NULL;
    return check->baseline || !reported;
}

static bool builds_on_baseline(const struct check *check)
{
    return check->baseline && (!check->updates || check->is_partial);
}

/* The command line's client, or else the baseline's. `model->cache` stays NULL without either. */
static bool choose_client(struct check *check, struct model *model, GError **error)
{
    char **stored = &check->settings->client;

    if (!model_options_given(check->arguments)) {
        g_autoptr(GError) cause = NULL;

        return !*stored || model_from_words(model, *stored, &cause) ||
               fail(error, "%s: its \"client\" is not understood: %s", check->baseline_path,
                    cause->message);
    }
    if (!model_from_options(model, check->arguments, error))
        return false;

    g_autofree char *words = model_to_words(model);
    if (builds_on_baseline(check) && g_strcmp0(words, *stored) != 0)
        return fail(error,
                    "%s: has no requests for this client (it has %s); add them with --update",
                    check->baseline_path, *stored ? *stored : "none");
    g_free(*stored);
    *stored = g_steal_pointer(&words);
    return true;
}

static bool measure_run(struct check *check, GError **error)
{
    const struct arguments *arguments = check->arguments;
    bool follows = builds_on_baseline(check) && check->baseline->kind == SNAPSHOT_READS;

    if (!choose_client(check, &check->client, error))
        return false;
    if (!follows)
        g_clear_pointer(&check->settings->formats, g_strfreev);
    check->how = (struct measuring){
        .folds = baseline_globs(check->settings, GLOBS_FOLD),
        .paths = baseline_path_filter(check->settings),
        .keys = follows ? check->baseline->keys : NULL,
        .client = check->client.cache ? &check->client : NULL,
        .formats = (const char *const *)check->settings->formats,
        .names_by_phase = check->settings->names_by_phase,
        .names_from = check->updates ? NULL : check->baseline,
        .is_running = option_given(arguments, "running"),
    };
    FOR_EACH_POINTER(const char, metric, check->settings->metrics)
        check->how.with_lookups |= metric_counts_lookups(metric);
    check->run = measure(check->path, &check->how, error);
    if (!check->run)
        return false;
    if (!measures_as_trace(check->path) &&
        (option_given(arguments, "include") || option_given(arguments, "exclude") ||
         option_given(arguments, "all")))
        return fail_usage(error, "--include, --exclude and --all go only with a trace");
    partial_drop_phases(check->run, option_list(arguments, "ignore-phase"));
    return true;
}

static bool judge(struct check *check, GError **error)
{
    struct verdict *verdict = check->verdict =
        verdict_new(check->run, check->how.is_running, error);

    if (!verdict)
        return false;
    verdict->is_partial = check->is_partial;
    if (!verdict_apply_budgets(verdict, check->budgets, &check->how, error))
        return false;
    FOR_EACH(struct tolerance, tolerance, check->tolerances)
        if (tolerance->metric && !snapshot_check_metric(check->run, tolerance->metric, error))
            return false;
    if (!check->updates)
        return !check->baseline ||
               verdict_apply_baseline(verdict, check->baseline, check->settings->metrics,
                                      check->tolerances, error);

    struct update update = {check->baseline_path, check->run, check->baseline, check->settings,
                            option_list(check->arguments, "gate")};
    return !verdict_passes(verdict) || verdict_update_baseline(verdict, update, error);
}

/* Takes the XML. */
static bool write_junit(const struct check *check, GString *xml, GError **error)
{
    g_autoptr(GString) owned = xml;
    const char *path = option_text(check->arguments, "junit", NULL);

    return !path ||
           output_file_write(path, (const char *[]){check->path, check->baseline_path, NULL},
                             owned->str, owned->len, error);
}

static int reach_verdict(struct check *check, GError **error)
{
    if (!read_options(check, error) || !read_baseline(check, error) || !measure_run(check, error))
        return EXIT_BAD_INPUT;
    if (check->run->mismatch && !check->run->incomplete && !check->run->failure &&
        (check->updates || !check->baseline) && !(check->is_partial && check->baseline))
        return exit_with(EXIT_BREACH, error, "%s", check->run->mismatch);
    return judge(check, error) ? EXIT_DONE : EXIT_BAD_INPUT;
}

static int run(const struct arguments *arguments, GError **error)
{
    g_auto(Check) check = {
        .arguments = arguments,
        .path = arguments->operands[0],
        .baseline_path = option_text(arguments, "baseline", NULL),
        .updates = option_given(arguments, "update"),
        .is_partial = option_given(arguments, "partial"),
        .settings = baseline_settings_new(),
    };
    int status = reach_verdict(&check, error);

    /* The file from an earlier run must not stand for this one. */
    if (status != EXIT_DONE) {
        write_junit(&check, error_as_junit((*error)->message), NULL);
        return status;
    }
    print_warnings(check.verdict->warnings);
    verdict_blame(check.verdict, &check.how);

    bool passed = verdict_passes(check.verdict);
    g_autoptr(Document) document = document_new();
    verdict_add_to_document(document, check.verdict,
                            check.updates && passed ? check.baseline_path : NULL);
    document_write(document, option_format(arguments), stdout);
    if (!write_junit(&check, verdict_as_junit(check.verdict), error))
        return EXIT_BAD_INPUT;
    if (check.run->incomplete)
        return exit_with(EXIT_BAD_INPUT, error, "%s: cannot pass: it is incomplete", check.path);
    return passed ? EXIT_DONE : EXIT_BREACH;
}

const struct command check_command = {
    .name = "check",
    .summary = "Fail a build when a run reads more than its baseline or its budgets allow",
    .usage = "TRACE [--baseline FILE.json [--update] [--tolerance PERCENT]] [--max PHASE.KEY=N]...",
    .description =
        "Gates reads, loads, their bytes and unique bytes, by phase, file and object; with "
        "a client, simulated requests and fetched bytes too. In place of a trace it takes the JSON "
        "of report, ib-trace, kernels or spyre.\n"
        "The status is 1 for growth, an exceeded budget, or a baseline phase or file that "
        "vanished. It is 2 for an incomplete trace, a traced command that failed, a budget for an "
        "unknown phase, or an unreadable baseline.",
    .min_operands = 1,
    .max_operands = 1,
    // clang-format off
    .options = CLI_OPTIONS(
        {.name = "baseline", .value = "FILE", .type = OPTION_PATH,
         .help = "The figures to hold the run to"},
        {.name = "update", .help = "Write the baseline from this run"},
        {.name = "tolerance", .value = "[KEY=]PERCENT", .repeats = true,
         .help = "How far figures may grow, such as 5% or loads=20% (default: 0%)"},
        {.name = "max", .value = "PHASE.KEY=N", .repeats = true,
         .help = "A budget, such as open.reads=10. PHASE may be total, or a glob; PHASE@GLOB counts "
                 "only those files"},
        {.name = "partial",
         .help = "Accept a run of only some of the phases. --update then keeps the others"},
        {.name = "ignore-phase", .value = "GLOB", .repeats = true,
         .help = "With --partial: take these phases as not having run"},
        {.name = "running", .help = "Judge a trace that is still being recorded, so far"},
        {.name = "gate", .value = "KEY,...", .comma_list = true, .repeats = true,
         .help = "Put more figures in the baseline, such as ranges, opens or energy_joules"},
        {.name = "time", .help = "Gate how long each phase takes: the same as --gate time_ns"},
        {.name = "junit", .value = "FILE", .type = OPTION_PATH, .help = "Write JUnit XML too"},
        FOLD_OPTION, MODEL_OPTIONS, PATH_FILTER_OPTIONS, ALL_FILES_OPTION, FORMAT_OPTION),
    // clang-format on
    .examples = CLI_EXAMPLES(
        {"readscope check readscope.trace --baseline reads.json --update", "Write a baseline"},
        {"readscope check readscope.trace --baseline reads.json --tolerance 5% --junit reads.xml",
         "Gate a build"},
        {"readscope check readscope.trace --client s3fs --max open.requests=1", "Set a budget"},
        {"readscope check readscope.trace --max 'epoch *@*.h5.bytes=2GB'", "One for each epoch"},
        {"readscope check latency.json --max inference_ms.p95_ms=40", "Gate a stage's p95"}),
    .run = run,
};
