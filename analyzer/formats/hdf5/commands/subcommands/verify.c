#include "analyzer/formats/hdf5/commands/subcommands/repack_options.h"

static void add_remarks(struct table *table, const GArray *remarks, const char *kind)
{
    FOR_EACH(struct remark, remark, remarks)
        table_add_row(table, cell_text(remark->subject), cell_text(remark->text), cell_text(kind));
}

static struct table *add_remark_table(struct document *document, const char *key)
{
    struct table *table = document_add_table(document, key, NULL);
    table_add_columns(table, {"object", NULL, 0}, {"detail", NULL, 0}, {"kind", NULL, 0});
    table->data_only = true;
    return table;
}

/* People get whole lines, which a table would shorten. */
static void add_lines(struct document *document, const GArray *remarks, const char *lead)
{
    FOR_EACH(struct remark, remark, remarks)
        document_add_note(document, STYLE_PLAIN, "%s: %s%s", remark->subject, lead, remark->text);
}

static void add_verdict(struct document *document, const struct repack_request *request,
                        const struct repack_result *result)
{
    guint differences = result->differences->len, unknown = result->not_compared->len;
    if (differences)
        document_add_note(document, STYLE_BAD, "%s and %s differ in %s way%s%s.", request->input,
                          request->output, human_count(differences).text, plural(differences),
                          unknown ? ", and not all could be compared" : "");
    else if (!unknown)
        document_add_note(document, STYLE_GOOD, "%s and %s are the same, in %s object%s.",
                          request->input, request->output, human_count(result->objects).text,
                          plural(result->objects));
}

static int run_verify(const struct arguments *arguments, GError **error)
{
    struct repack_request request = REPACK_REQUEST(arguments);
    g_autoptr(RepackResult) result = hdf5_verify(&request, error);
    if (!result)
        return EXIT_BAD_INPUT;
    print_warnings(result->warnings);
    int status = result->differences->len    ? EXIT_BREACH
                 : result->not_compared->len ? EXIT_BAD_INPUT
                                             : EXIT_DONE;
    static const char *const VERDICTS[] = {
        [EXIT_DONE] = "same", [EXIT_BREACH] = "different", [EXIT_BAD_INPUT] = "not compared"};
    enum output_format format = option_format(arguments);
    g_autoptr(Document) document = document_new();
    document_add_member(document, "result", cell_text(VERDICTS[status]));
    document_add_member(document, "libhdf5", cell_text(result->version));
    document_add_member(document, "objects", cell_count(result->objects));
    struct table *table = add_remark_table(document, "differences");
    add_remarks(table, result->differences, VERDICTS[EXIT_BREACH]);
    add_remarks(format == FORMAT_CSV ? table : add_remark_table(document, "not_compared"),
                result->not_compared, VERDICTS[EXIT_BAD_INPUT]);
    document_add_texts(document, "warnings", result->warnings);
    add_lines(document, result->differences, "");
    add_lines(document, result->not_compared, "not compared: ");
    add_verdict(document, &request, result);
    document_add_footnote(document, "Compared by libhdf5 %s.", result->version);
    document_write(document, format, stdout);
    if (status == EXIT_BAD_INPUT)
        error_set(error, ERROR_INPUT,
                  "%s and %s could not be compared at %s%s; the rest is the same", request.input,
                  request.output, g_array_index(result->not_compared, struct remark, 0).subject,
                  result->not_compared->len > 1 ? " and elsewhere" : "");
    return status;
}

const struct command hdf5_verify_command = {
    .name = "verify",
    .summary = "Say whether two files hold the same, however each is laid out",
    .usage = "[OPTIONS] A B",
    .description =
        "It compares links, types, shapes, attributes, fill values, dimension scales, user blocks "
        "and values. References are compared by what they point to. Where a filter is not "
        "installed, it compares the stored chunks.\n\n"
        "The exit status is 0 if they are the same, 1 if they differ, and 2 if no difference was "
        "found but something could not be compared.",
    .options = CLI_OPTIONS(REPACKER_OPTIONS),
    .examples = CLI_EXAMPLES(
        {"readscope hdf5 verify granule.h5 granule.cloud.h5", "Check what another tool rewrote"}),
    .min_operands = 2,
    .max_operands = 2,
    .run = run_verify,
};
