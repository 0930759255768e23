#include "analyzer/cli/trace_options.h"
#include "analyzer/formats/calls.h"
#include "analyzer/inventory/of_program.h"
#include "analyzer/inventory/of_trace.h"
#include "analyzer/symbols/program.h"

enum {
    DEFAULT_TRACE_ROWS = 10
};

static void add_trust(struct document *document, const struct trace_selection *selection)
{
    document_add_member(document, "complete", cell_bool(selection->complete));
    document_add_member(document, "approximate", cell_bool(selection->trace->approximate));
    document_add_texts(document, "warnings", selection->warnings);
    print_warnings(selection->warnings);
}

static int describe_trace(const struct arguments *arguments, struct document *document,
                          GError **error)
{
    g_autoptr(Trace) trace = formats_open_trace(arguments->operands[0], error);
    if (!trace)
        return EXIT_BAD_INPUT;
    struct trace_filter filter = option_trace_filter(arguments);
    g_autoptr(TraceSelection) selection = trace_select(trace, &filter);
    if (selection->mismatch) {
        error_set(error, ERROR_INPUT, "%s", selection->mismatch);
        return EXIT_BREACH;
    }
    size_t top = option_integer(arguments, "top", DEFAULT_TRACE_ROWS);
    if (!inventory_of_trace(selection, &filter, top, document, error))
        return EXIT_BAD_INPUT;
    add_trust(document, selection);
    return EXIT_DONE;
}

static int describe_program(const struct arguments *arguments, struct document *document,
                            GError **error)
{
    static const char *const trace_options[] = {"include", "exclude", "all", "phase", "pid"};
    const char *name = arguments->operands[0];
    for (size_t i = 0; i < G_N_ELEMENTS(trace_options); i++)
        if (option_given(arguments, trace_options[i])) {
            error_set(error, ERROR_USAGE, "--%s is for traces, and %s is not one", trace_options[i],
                      name);
            return EXIT_BAD_INPUT;
        }
    int unused;
    g_autofree char *on_path =
        g_file_test(name, G_FILE_TEST_EXISTS) ? NULL : program_find(name, &unused, NULL);
    return inventory_of_program(on_path ? on_path : name, option_integer(arguments, "top", 0),
                                document, error)
               ? EXIT_DONE
               : EXIT_BAD_INPUT;
}

static int run(const struct arguments *arguments, GError **error)
{
    g_autoptr(Document) document = document_new();
    document_add_member(document, "command", cell_text("inventory"));
    int status = g_file_test(arguments->operands[0], G_FILE_TEST_IS_DIR)
                     ? describe_trace(arguments, document, error)
                     : describe_program(arguments, document, error);
    if (status == EXIT_DONE)
        document_write(document, option_format(arguments), stdout);
    return status;
}

const struct command inventory_command = {
    .name = "inventory",
    .summary = "List the code that reads, in a trace or in a program",
    .usage = "TRACE [OPTIONS]\nPROGRAM [OPTIONS]",
    .description =
        "Of a trace: how many functions and call sites touch each file's bytes, by library and "
        "source file, and the hottest instructions.\n\n"
        "Of a program or library for x86-64 or AArch64, without running it: the functions that "
        "read, map or enter HDF5, its raw system-call instructions, and the engine that it needs.",
    .options = CLI_OPTIONS(FORMAT_OPTION,
                           {.name = "top",
                            .value = "N",
                            .type = OPTION_COUNT,
                            .help = "Rows to show in each table; 0 for all (default: 10 for a "
                                    "trace, all for a program)"},
                           PATH_FILTER_OPTIONS, ALL_FILES_OPTION, EVENT_FILTER_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope inventory readscope.trace --include '*.h5'",
         "See which code would have to move to range reads"},
        {"readscope inventory ./libreader.so", "Find where a library reads, without running it"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
