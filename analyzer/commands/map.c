#include "analyzer/base/folder_files.h"
#include "analyzer/base/remote/remote.h"
#include "analyzer/cli/shared_options.h"
#include "analyzer/formats/map_tables.h"
#include "analyzer/formats/mapper.h"

enum {
    DEFAULT_TOP_OBJECTS = 20,
    MOST_WARNINGS_SHOWN = 20,
};

/* One file, or a folder's files end to end. */
struct survey {
    struct layout *layout;
    uint64_t size, unknown_files;
    GArray *files; /* struct mapped_file; or NULL */
    size_t folder_length;
    GPtrArray *warnings;
};

static void rehearse(const struct regular_file *file, void *format)
{
    g_autofree char *warning = NULL;
    layout_free(((const struct file_format *)format)->map(file, &warning));
}

static struct layout *map_file(const struct regular_file *file, const struct file_format *format,
                               GPtrArray *warnings)
{
    char *warning = NULL;
    regular_file_gather(file, rehearse, (void *)format);
    bool in_full = format->map_in_full && !file->source;
    struct layout *layout = (in_full ? format->map_in_full : format->map)(file, &warning);
    if (warning)
        g_ptr_array_add(warnings, warning);
    if (!layout) {
        layout = layout_new();
        layout->is_partial = true;
    }
    layout->format = format;
    return layout;
}

static bool add_file(void *context, const char *path, UNUSED uint64_t size, GError **error)
{
    struct survey *survey = context;
    g_autoptr(GError) refusal = NULL;
    g_auto(RegularFile) file = regular_file_open(path, &refusal);
    const struct file_format *format = refusal ? NULL : format_by_content(&file, NULL);
    if (refusal)
        strings_add(survey->warnings, "%s", refusal->message);
    survey->layout->is_partial |= refusal != NULL;
    survey->unknown_files += !refusal && !format;
    if (!format)
        return true;
    g_autoptr(Layout) layout = map_file(&file, format, survey->warnings);
    if (layout_block_count(survey->layout) + layout_block_count(layout) > MOST_MAPPED_BLOCKS ||
        file.size > INT64_MAX - survey->size)
        return fail(error, "%s: brings the folder past the limit of %s blocks, or of 2^63 bytes",
                    path, human_count(MOST_MAPPED_BLOCKS).text);
    layout_append(survey->layout, survey->size, layout, file.size);
    survey->layout->is_partial |= layout->is_partial;
    survey->layout->format =
        !survey->files->len || survey->layout->format == format ? format : NULL;
    path += survey->folder_length;
    array_add(survey->files, (struct mapped_file){survey->size, g_strdup(path + (*path == '/'))});
    survey->size += file.size;
    progress_update(survey->files->len);
    return true;
}

static int write_survey(const struct survey *survey, struct map_view view)
{
    const struct layout *layout = survey->layout;
    struct map_contents contents = {layout, survey->size, .files = survey->files};
    struct map_sums sums = map_sums_of(contents);
    for (guint i = 0; i < MIN(survey->warnings->len, MOST_WARNINGS_SHOWN); i++)
        print_warning("%s", (const char *)survey->warnings->pdata[i]);
    if (survey->warnings->len > MOST_WARNINGS_SHOWN)
        print_warning("and %s more, which the JSON lists",
                      human_count(survey->warnings->len - MOST_WARNINGS_SHOWN).text);

    g_autoptr(Document) document = document_new();
    guint count = survey->files ? survey->files->len : 1;
    g_autofree char *files =
        g_strdup_printf(" in %s file%s", human_count(count).text, plural(count));
    document_add_heading(document, "%s: %s of %s%s", view.path, human_size(survey->size).text,
                         layout->format ? layout->format->title : "several formats",
                         survey->files ? files : "");
    document_add_note(
        document, STYLE_PLAIN, "%s raw data in %s object%s, %s metadata, %s unattributed",
        human_size(sums.raw).text, human_count(sums.objects).text, plural(sums.objects),
        human_size(sums.metadata).text, human_size(sums.unattributed).text);
    if (survey->unknown_files)
        document_add_note(document, STYLE_DIM, "Left out: %s file%s of no known format.",
                          human_count(survey->unknown_files).text, plural(survey->unknown_files));
    if (layout->is_partial)
        document_add_note(document, STYLE_BAD, "The map is not whole; the warning says why.");
    document_add_member(document, "path", cell_text(view.path));
    document_add_member(document, "complete", cell_bool(!layout->is_partial));
    document_add_texts(document, "warnings", survey->warnings);
    document_add_member(document, "size", cell_bytes(survey->size));
    map_tables_write(document, contents, view, sums, stdout);
    return layout->is_partial ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int refuse(const char *path, const char *why, GError **error)
{
    g_autofree char *titles = format_titles();
    return exit_with(EXIT_BAD_INPUT, error, "%s: %s; readscope maps %s", path, why, titles);
}

static void clear_file(void *file)
{
    g_free(((struct mapped_file *)file)->path);
}

static int map_folder(struct map_view view, GError **error)
{
    g_autoptr(Layout) layout = layout_new();
    g_autoptr(GArray) files = array_of(struct mapped_file);
    g_autoptr(GPtrArray) warnings = pointers_freed_by(g_free);
    g_array_set_clear_func(files, clear_file);
    struct survey survey = {layout, .files = files, .folder_length = strlen(view.path),
                            .warnings = warnings};
    progress_start("Mapping files", 0);
    bool is_walked = folder_visit_files(view.path, add_file, &survey, error);
    progress_end();
    if (!is_walked)
        return EXIT_BAD_INPUT;
    if (files->len == 0 && warnings->len == 0)
        return refuse(view.path, "holds no file of a known format", error);
    layout_seal(layout, NULL, NULL);
    return write_survey(&survey, view);
}

static const char *why_unknown(const struct regular_file *file)
{
    static const char *const KINDS[][2] = {
        {"\x1f\x8b", "is compressed with gzip, so nothing in it can be read by range"},
        {"\x28\xb5\x2f\xfd", "is compressed with Zstandard, so nothing in it can be read by range"},
        {"version https://git-lfs", "is a Git LFS pointer, not the file itself"},
        {"\x80\x02\x8a\x0a", "is a pickle, as PyTorch wrote before version 1.6; save it anew"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (regular_file_holds(file, 0, KINDS[i][0]))
            return KINDS[i][1];
    return file->size ? "is of no known format" : "is empty";
}

static int run_map(const struct arguments *arguments, GError **error)
{
    const char *name = arguments->operands[0];
    struct map_view view = {.path = url_name(name),
                            .list_blocks = option_given(arguments, "blocks"),
                            .list_gaps = option_given(arguments, "gaps"),
                            .top = option_integer(arguments, "top", DEFAULT_TOP_OBJECTS),
                            .format = option_format(arguments)};
    if (!is_url(name) && g_file_test(name, G_FILE_TEST_IS_DIR))
        return map_folder(view, error);
    g_auto(RegularFile) file = regular_file_open_path_or_url(name, error);
    if (!regular_file_is_open(&file))
        return EXIT_BAD_INPUT;
    const struct file_format *format = format_by_content(&file, NULL);
    if (!format)
        return regular_file_check(&file, error) ? refuse(view.path, why_unknown(&file), error)
                                                : EXIT_BAD_INPUT;
    if (format->write_map)
        return format->write_map(&file, &view, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) warnings = pointers_freed_by(g_free);
    g_autoptr(Layout) layout = map_file(&file, format, warnings);
    return regular_file_check(&file, error)
               ? write_survey(&(struct survey){layout, file.size, .warnings = warnings}, view)
               : EXIT_BAD_INPUT;
}

const struct command map_command = {
    .name = "map",
    .summary = "Name the column, tensor, tile or other object behind every block of a file",
    .usage = "[OPTIONS] (FILE | FOLDER | URL)",
    .description =
        "It knows Parquet, Zarr, safetensors, GGUF, .npy, zip (with .npz and PyTorch checkpoints), "
        "tar, TIFF, netCDF and HDF5, each by its content. A folder gives the files in it and below "
        "it, such as a Zarr store's. A URL is read by range requests.\n\n"
        "Text and Markdown sum up the space by structure and by object. JSON and CSV list every "
        "block: its offset, length, structure and object, whether it is raw data, a chunk's "
        "coordinates, and in a folder its file. A damaged file gives what could be mapped, and "
        "exit status 2.",
    .options = CLI_OPTIONS(
        FORMAT_OPTION, {.name = "blocks", .help = "List every block in text and Markdown too"},
        {.name = "gaps", .help = "List the ranges between the blocks too"},
        COUNT_OPTION("top", "Show the N largest objects, or all for 0 (default: 20)")),
    .examples = CLI_EXAMPLES({"readscope map trips.parquet", "See which columns take the space"},
                             {"readscope map model.safetensors --format csv", "List every tensor"},
                             {"readscope map ocean.zarr", "Sum up a store's arrays"}),
    .min_operands = 1,
    .max_operands = 1,
    .run = run_map,
};
