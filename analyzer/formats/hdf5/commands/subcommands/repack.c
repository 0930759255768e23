#include "analyzer/base/output_file.h"
#include "analyzer/formats/hdf5/commands/subcommands/repack_options.h"

enum {
    SMALLEST_PAGE = 512,
    LARGEST_PAGE = 1 << 30,
};

static void write_result(const struct repack_request *request, const struct repack_result *result,
                         enum output_format format)
{
    g_autoptr(Document) document = document_new();
    document_add_note(document, STYLE_GOOD, "%s is written, and verified to be the same as %s.",
                      request->output, request->input);
    const struct member members[] = {
        {"input", cell_path(request->input)},
        {"output", cell_path(request->output)},
        {"verified", cell_bool(true)},
        {"libhdf5", cell_text(result->version)},
        {"input_bytes", cell_bytes(result->input_bytes)},
        {"output_bytes", cell_bytes(result->output_bytes)},
        {"page_size", result->page_size ? cell_bytes(result->page_size) : cell_null()},
        {"objects", cell_count(result->objects)},
        {"chunks_copied", cell_count(result->chunks_copied)},
        {"datasets_rechunked", cell_count(result->datasets_rechunked)},
    };
    static const char *const TITLES[COUNT_OF(members)] = {
        [4] = "before", "after", "page size", "objects", "chunks copied", "datasets rechunked"};
    struct table *table = document_add_table(document, format == FORMAT_CSV ? "rows" : NULL, NULL);
    struct cell cells[COUNT_OF(members)];
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        table_add_column(table, members[i].key, TITLES[i], 0);
        document_add_member(document, members[i].key, cells[i] = members[i].value);
    }
    table_add_cells(table, cells, COUNT_OF(cells));
    document_add_texts(document, "warnings", result->warnings);
    document_add_footnote(document, "Written and compared by libhdf5 %s.", result->version);
    document_write(document, format, stdout);
}

static int run_repack(const struct arguments *arguments, GError **error)
{
    struct repack_request request = REPACK_REQUEST(arguments);
    request.chunks = option_list(arguments, "chunks");
    request.page_size = option_integer(arguments, "page-size", REPACK_CHOOSE_PAGES);
    if (option_given(arguments, "page-size") && request.page_size &&
        (request.page_size < SMALLEST_PAGE || request.page_size > LARGEST_PAGE))
        return exit_usage(error, "--page-size must be from 512 bytes to 1 GiB, or 0 for no pages");
    g_autoptr(RepackResult) result = hdf5_repack(&request, error);
    if (!result)
        return EXIT_BAD_INPUT;
    print_warnings(result->warnings);
    write_result(&request, result, option_format(arguments));
    if (output_finish_stdout(error) || !*error)
        return EXIT_DONE;
    unlink(request.output); /* scripts rely on there being none after a failure */
    return EXIT_BAD_INPUT;
}

const struct command hdf5_repack_command = {
    .name = "repack",
    .summary = "Rewrite a file for range reads, and prove that it lost nothing",
    .usage = "[OPTIONS] IN OUT",
    .description =
        "OUT gets its metadata at the front and its chunks in reading order. Chunks that keep "
        "their "
        "shape are copied as stored, so their filters need not be installed. No type changes.\n\n"
        "OUT must not exist, and appears only once `verify` finds it the same as IN. IN is never "
        "changed. What cannot be kept is refused by name, with exit status 2 and no OUT.",
    .options = CLI_OPTIONS(
        {.name = "chunks",
         .value = "DATASET=AxB",
         .repeats = true,
         .help = "Give this dataset chunks of this shape, with the filters that it has"},
        {.name = "page-size",
         .value = "SIZE",
         .type = OPTION_SIZE,
         .help = "Lay OUT out in pages of this size, or none for 0 (default: pages if they pay)"},
        REPACKER_OPTIONS),
    .examples =
        CLI_EXAMPLES({"readscope hdf5 repack granule.h5 granule.cloud.h5", "Gather the metadata"},
                     {"readscope hdf5 repack cube.nc series.nc --chunks /tas=365x32x32",
                      "Make time series cheap to read"}),
    .min_operands = 2,
    .max_operands = 2,
    .run = run_repack,
};
