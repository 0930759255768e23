#include "analyzer/base/output_file.h"
#include "analyzer/cli/shared_options.h"

struct request {
    const char *file, *name, *output;
};

static struct kernel_trace *read_trace(const struct request *request, FILE *spool, GError **error)
{
    const char *wanted = strcmp(request->name, "all") == 0 ? NULL : request->name;
    struct kernel_trace *trace = kernel_trace_read(request->file, wanted, spool, error);
    if (trace)
        print_warnings(trace->warnings);
    return trace;
}

static int nothing_matched(const struct request *request, const struct kernel_trace *trace,
                           GError **error)
{
    if (trace->runs->len > 0)
        return exit_with(EXIT_BREACH, error,
                         "%s: it has executions, but no launch calls to write; %s", request->file,
                         trace->format == KERNELS_ROCPROFV3 ? "add --hip-trace to rocprofv3"
                                                            : "leave out OUTPUT to see them");
    if (trace->kernel_count == 0 || strcmp(request->name, "all") == 0)
        return exit_with(EXIT_BREACH, error, "%s: there is no kernel launch in it", request->file);
    return exit_with(EXIT_BREACH, error,
                     "%s: no launch of a kernel with '%s' in its name; 'all' lists its %u kernel%s",
                     request->file, request->name, trace->kernel_count,
                     plural(trace->kernel_count));
}

static int write_files(const struct request *request, FILE *spool, size_t group_size,
                       GError **error)
{
    g_autofree char *csv_path = g_strconcat(request->output, ".csv", NULL);
    g_autofree char *json_path = g_strconcat(request->output, ".json", NULL);
    g_autoptr(KernelTrace) trace = read_trace(request, spool, error);
    if (!trace)
        return EXIT_BAD_INPUT;
    g_ptr_array_add(trace->files, NULL);
    const char *const *inputs = (const char *const *)trace->files->pdata;
    g_autoptr(OutputFile) json = output_file_open(json_path, inputs, error);
    g_autoptr(OutputFile) csv = json ? output_file_open(csv_path, inputs, error) : NULL;
    if (!csv)
        return EXIT_BAD_INPUT;
    if (launch_count(trace) == 0)
        return nothing_matched(request, trace, error);
    if (!launch_files_write(trace, spool, group_size, csv->stream, json->stream, error) ||
        !output_file_sync(csv, error) || !output_file_commit(json, error) ||
        !output_file_commit(csv, error))
        return EXIT_BAD_INPUT;
    print_notice("wrote %zu launch%s to %s and %s", launch_count(trace),
                 launch_count(trace) == 1 ? "" : "es", csv_path, json_path);
    return EXIT_DONE;
}

static int write_table(const struct request *request, const struct arguments *arguments,
                       GError **error)
{
    g_autoptr(KernelTrace) trace = read_trace(request, NULL, error);
    if (!trace)
        return EXIT_BAD_INPUT;
    if (trace->runs->len == 0)
        return nothing_matched(request, trace, error);
    g_autoptr(Document) document = document_new();
    document_add_member(document, "command", cell_text("kernels"));
    document_add_member(document, "by", cell_text("kernel"));
    document_add_member(document, "profiler", cell_text(kernel_profilers[trace->format]));
    kernels_add_summary(document, trace)->human_limit = option_integer(arguments, "top", 0);
    document_add_member(document, "complete", cell_bool(!trace->is_incomplete));
    document_add_texts(document, "warnings", trace->warnings);
    document_add_texts(document, "files", trace->files);
    if (trace->is_incomplete)
        document_add_note(document, STYLE_WARNING,
                          "The totals are incomplete; the warnings say why.");
    document_write(document, option_format(arguments), stdout);
    return EXIT_DONE;
}

static int run(const struct arguments *arguments, GError **error)
{
    char **operands = arguments->operands;
    struct request request = {operands[0], operands[1], operands[2]};
    if (!request.output && option_given(arguments, "group"))
        return exit_usage(error, "--group shapes OUTPUT.csv, so it needs OUTPUT");
    if (!request.output)
        return write_table(&request, arguments, error);
    FILE *spool = launch_spool_open(error);
    if (!spool)
        return EXIT_BAD_INPUT;
    int status = write_files(&request, spool, option_integer(arguments, "group", 0), error);
    fclose(spool);
    return status;
}

const struct command kernels_command = {
    .name = "kernels",
    .summary = "Summarise or extract the kernel launches in a rocprof or PyTorch trace",
    .usage = "FILE (NAME | all) [OUTPUT] [OPTIONS]",
    .description =
        "FILE is rocprofv3's database, JSON or *_kernel_trace.csv, the JSON of rocprof v1 "
        "--hip-trace or of the PyTorch profiler, or a folder with such a file for each rank. Text "
        "may be gzipped, and '-' is standard input. NAME is any part of a kernel's name.\n\n"
        "Without OUTPUT, it shows each kernel's launches, launch time, GPU time, and the skew "
        "between processes. With OUTPUT, it writes the launches in order of start to OUTPUT.csv "
        "and OUTPUT.json, as rocprof_log_parser.py does.",
    .options = CLI_OPTIONS(
        FORMAT_OPTION,
        COUNT_OPTION("top", "In text and Markdown, only the N kernels with most GPU time"),
        COUNT_OPTION(
            "group",
            "Leave a blank line after every N rows of OUTPUT.csv, such as one for each rank")),
    .examples = CLI_EXAMPLES(
        {"readscope kernels results.json all", "A table of every kernel"},
        {"readscope kernels rocprof-output/ all", "The same over all ranks of a rocprofv3 run"},
        {"readscope kernels trace.json.gz ncclDevKernel nccl", "Write nccl.csv and nccl.json"}),
    .min_operands = 2,
    .max_operands = 3,
    .run = run,
};
