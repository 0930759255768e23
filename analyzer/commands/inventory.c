#include "analyzer/inventory/inventory.h"
#include "analyzer/cli/shared_options.h"
#include "analyzer/symbols/program.h"

static const int DEFAULT_TRACE_ROWS = 10;

static int describe_trace(const struct arguments *arguments, struct document *document,
                          GError **error)
{
    g_auto(AskedTrace) asked = {0};
    int status = asked_trace_select(&asked, arguments, error);
    if (status != EXIT_DONE)
        return status;
    size_t top = option_integer(arguments, "top", DEFAULT_TRACE_ROWS);
    if (!inventory_of_trace(asked.selection, &asked.filter, top, document, error))
        return EXIT_BAD_INPUT;
    document_add_member(document, "complete", cell_bool(asked.selection->complete));
    document_add_member(document, "approximate", cell_bool(asked.trace->approximate));
    document_add_texts(document, "warnings", asked.selection->warnings);
    print_warnings(asked.selection->warnings);
    return EXIT_DONE;
}

static int describe_program(const struct arguments *arguments, struct document *document,
                            GError **error)
{
    const char *name = arguments->operands[0], *misplaced = option_for_traces(arguments);
    if (misplaced)
        return exit_usage(error, "--%s is for traces, and %s is not one", misplaced, name);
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
    .options =
        CLI_OPTIONS(FORMAT_OPTION,
                    COUNT_OPTION("top", "Rows to show in each table; 0 for all (default: 10 for a "
                                        "trace, all for a program)"),
                    PATH_FILTER_OPTIONS, ALL_FILES_OPTION, EVENT_FILTER_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope inventory readscope.trace --include '*.h5'",
         "See which code would have to move to range reads"},
        {"readscope inventory ./libreader.so", "Find where a library reads, without running it"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
