/* A plan in words: for the shell, and for people. */
#include "analyzer/formats/hdf5/trial/trial.h"

enum {
    MOST_DESCRIBED = 5,
    ROOM_IN_NAME = NAME_MAX - 32,
};

/* What a terminal is shown as an escape would be pasted as one, so it is spelt for the shell. */
static void append_word(GString *line, const char *word)
{
    static const char PLAIN[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    g_autofree char *shown = escaped(escape_terminal, word);
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_c(line, ' ');
    if (strcmp(shown, word) == 0) {
        g_string_append(line, word[strspn(word, PLAIN)] || *word == '=' ? quoted : word);
        return;
    }
    g_string_append(line, "$'");
    for (const char *c = word; *c; c++)
        g_string_append_printf(line, strchr(PLAIN, *c) ? "%c" : "\\%03o", (unsigned char)*c);
    g_string_append_c(line, '\'');
}

/* granule.h5 gives granule.repacked.h5. Links to other files are relative, so it stays beside. */
static char *name_for_result(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const char *extension = dot && dot > name && strlen(dot) < 16 ? dot : name + strlen(name);
    int stem = name - path + MIN(extension - name, ROOM_IN_NAME);
    char *result = g_strdup_printf("%.*s.repacked%s", stem, path, extension);
    struct stat status;
    for (unsigned number = 2; lstat(result, &status) == 0; number++) {
        g_free(result);
        result = g_strdup_printf("%.*s.repacked-%u%s", stem, path, number, extension);
    }
    return result;
}

char *rechunking_option(const struct hdf5_map *map, const struct rechunking *rechunking)
{
    g_autofree char *shape = shape_text(rechunking->shape, rechunking->dataset->rank, "x");
    return g_strconcat(layout_name(map->layout, rechunking->dataset->name), "=", shape, NULL);
}

char *plan_command(const struct trial *trial, struct plan plan)
{
    GString *line = g_string_new(trial->copy ? "test ! -e" : "");
    const char *path = trial->copy ? path_base_name(trial->path) : trial->path;
    if (trial->copy) {
        append_word(line, path);
        append_word(g_string_append(line, " && curl -fLO"), trial->path);
    }
    g_string_append(line, trial->copy ? " && readscope hdf5 repack" : "readscope hdf5 repack");
    g_autofree char *in = g_strconcat(*path == '-' ? "./" : "", path, NULL);
    g_autofree char *out = name_for_result(in);
    append_word(line, in);
    append_word(line, out);
    FOR_EACH(const struct rechunking, rechunking, plan.rechunkings) {
        g_autofree char *option = rechunking_option(trial->map, rechunking);
        append_word(g_string_append(line, " --chunks"), option);
    }
    g_string_append_printf(line, " --page-size %" PRIu64, plan.page_size);
    if (*trial->reading.library)
        append_word(g_string_append(line, " --libhdf5"), trial->reading.library);
    return g_string_free(line, FALSE);
}

static void describe_rechunking(const struct hdf5_map *map, const struct rechunking *rechunking,
                                struct document *document)
{
    const struct hdf5_dataset *dataset = rechunking->dataset;
    uint64_t old_shape[HDF5_MAX_RANK];
    chunk_shape_of(dataset, old_shape);
    g_autofree char *now = shape_text(old_shape, dataset->rank, " x ");
    g_autofree char *then = shape_text(rechunking->shape, dataset->rank, " x ");
    g_autofree char *was =
        dataset->storage == HDF5_CHUNKED
            ? g_strdup_printf("%s (%s)", now, human_size(dataset->chunk_bytes).text)
            : g_strdup("contiguous data");
    document_add_note(document, STYLE_PLAIN, "%s gets chunks of %s (%s) in place of %s.",
                      layout_name(map->layout, dataset->name), then,
                      human_size(bytes_of_chunk(dataset, rechunking->shape)).text, was);
}

void plan_describe(const struct trial *trial, struct plan plan, const struct outcome *after,
                   struct document *document)
{
    guint count = plan.rechunkings->len;
    for (guint i = 0; i < MIN(count, MOST_DESCRIBED); i++)
        describe_rechunking(trial->map, &g_array_index(plan.rechunkings, struct rechunking, i),
                            document);
    if (count > MOST_DESCRIBED)
        document_add_note(document, STYLE_PLAIN, "New chunks also go to %u more dataset%s.",
                          count - MOST_DESCRIBED, plural(count - MOST_DESCRIBED));
    uint64_t size = trial->map->file_size;
    document_add_note(document, after->size > size + size / 10 ? STYLE_WARNING : STYLE_PLAIN,
                      "The metadata goes to the front and the chunks into reading order, %s%s. The "
                      "file goes from %s to %s (%+.0f%%).",
                      after->page_size ? "in pages of " : "with no pages",
                      after->page_size ? human_size(after->page_size).text : "",
                      human_size(size).text, human_size(after->size).text,
                      round(100 * ((double)after->size / (double)size - 1)) + 0.0);
    if (after->is_sampled)
        document_add_note(document, STYLE_PLAIN,
                          "A sample sized the new compressed chunks, so a read may take a request "
                          "more or less. --exact compresses them all.");
}
