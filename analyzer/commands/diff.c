#include "analyzer/cli/shared_options.h"
#include "analyzer/gate/blame.h"
#include "analyzer/metrics/metric.h"
#include "analyzer/page/page.h"

static const int SHOWN_CHANGES = 25;

/* A saved result goes first, so that a trace can be counted by the same keys. */
static bool measure_both(const struct arguments *arguments, struct measuring how,
                         struct snapshot **sides[2], GError **error)
{
    char **paths = arguments->operands;
    size_t first = measures_as_trace(paths[0]) && !measures_as_trace(paths[1]);

    if (how.keys && !(measures_as_trace(paths[0]) && measures_as_trace(paths[1])) &&
        g_file_test(paths[0], G_FILE_TEST_EXISTS) && g_file_test(paths[1], G_FILE_TEST_EXISTS))
        return fail_usage(error, "--by goes only with two traces; a saved result has its own keys");
    *sides[first] = measure(paths[first], &how, error);
    if (!*sides[first])
        return false;
    if ((*sides[first])->kind == SNAPSHOT_READS)
        how.keys = (*sides[first])->keys;
    *sides[!first] = measure(paths[!first], &how, error);
    return *sides[!first] != NULL;
}

static int run(const struct arguments *arguments, GError **error)
{
    struct measuring how = {
        .folds = option_list(arguments, "fold"),
        .paths = option_path_filter(arguments),
        .keys = option_given(arguments, "by") ? option_list(arguments, "by") : NULL,
        .with_lookups = option_given(arguments, "lookups"),
    };
    g_autoptr(DiffPage) page =
        option_wants_html(arguments) ? diff_page_start(arguments->operands, &how) : NULL;
    g_autoptr(Snapshot) before = NULL;
    g_autoptr(Snapshot) after = NULL;

    if (!measure_both(arguments, how, (struct snapshot * *[]){&before, &after}, error))
        return EXIT_BAD_INPUT;
    if (before->mismatch && after->mismatch)
        return exit_with(EXIT_BREACH, error, "%s", after->mismatch);

    unsigned asked = option_given(arguments, "time") << ASKED_AS_TIME | how.with_lookups
                                                                            << ASKED_AS_LOOKUPS;
    g_autoptr(Diff) diff = diff_new(before, after, asked, error);
    if (!diff)
        return EXIT_BAD_INPUT;
    print_warnings(diff->warnings);
    diff_blame(diff, &how);

    g_autoptr(Document) document = document_new();
    diff_add_to_document(document, diff, option_integer(arguments, "top", SHOWN_CHANGES));
    if (page)
        return diff_page_write(page, diff, document, stdout, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    document_write(document, option_format(arguments), stdout);
    return EXIT_DONE;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare two runs by phase, file and object, largest change first",
    .usage = "BEFORE AFTER [OPTIONS]",
    .description = "Each is a trace, or the JSON that report, ib-trace, kernels or spyre wrote. "
                   "Files are matched by name, wherever they lie; --fold matches files whose names "
                   "differ. The status is 0 whether or not anything changed: check is the gate.",
    .min_operands = 2,
    .max_operands = 2,
    // clang-format off
    .options = CLI_OPTIONS(
        {.name = "by", .value = "KEY,...", .choices = "phase|file|object|structure|api|site|caller",
         .comma_list = true, .help = "What to compare traces by (default: phase,file,object)"},
        {.name = "top", .value = "N", .type = OPTION_COUNT,
         .help = "How many changes to show, or 0 for all (default: 25). JSON and CSV have all"},
        {.name = "time", .help = "Compare how long the phases and their reads took, too"},
        {.name = "lookups", .help = "Compare opens, stats, listings and failed lookups, too"},
        FOLD_OPTION, PATH_FILTER_OPTIONS, ALL_FILES_OPTION, FORMAT_OPTION_WITH("|html")),
    // clang-format on
    .examples = CLI_EXAMPLES(
        {"readscope diff before.trace after.trace", "What a change did"},
        {"readscope diff plain.trace paged.trace --fold '*.h5'", "The same work on two files"},
        {"readscope diff monday.json friday.json --format markdown", "Two saved results"}),
    .run = run,
};
