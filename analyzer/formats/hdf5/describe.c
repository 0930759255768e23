#include "analyzer/formats/hdf5/describe.h"

#include "analyzer/output/digits.h"

static void add_summary(struct document *document, const struct hdf5_map *map, const char *path,
                        struct map_sums sums)
{
    uint64_t page_size = layout_page_size(map->layout);
    document_add_heading(document, "%s: %s of HDF5, superblock version %u, %s%s", path,
                         human_size(map->file_size).text, map->superblock_version,
                         page_size ? "pages of " : "not paged",
                         page_size ? human_size(page_size).text : "");
    document_add_note(
        document, STYLE_PLAIN, "%s raw data in %s dataset%s, %s metadata, %s unattributed",
        human_size(sums.raw).text, human_count(map->datasets->len).text, plural(map->datasets->len),
        human_size(sums.metadata).text, human_size(sums.unattributed).text);
    if (map->is_damaged)
        document_add_note(document, STYLE_BAD,
                          "The file is damaged; this is what could be mapped.");

    document_add_member(document, "path", cell_text(path));
    document_add_member(document, "complete", cell_bool(!map->is_damaged));
    document_add_texts(document, "warnings", map->warnings);
    document_add_member(document, "size", cell_bytes(map->file_size));
    document_add_member(document, "superblock_version", cell_count(map->superblock_version));
    document_add_member(document, "user_block_bytes", cell_bytes(map->user_block_size));
    document_add_member(document, "page_size", page_size ? cell_bytes(page_size) : cell_null());
}

void hdf5_write_map(const struct hdf5_map *map, struct map_view view, enum output_format format,
                    FILE *out)
{
    struct map_contents contents = {map->layout, map->file_size, map->filter_masks, NULL};
    g_autoptr(Document) document = document_new();
    map->layout->format = format_named("hdf5");
    view.format = format;
    struct map_sums sums = map_sums_of(contents);
    add_summary(document, map, view.path, sums);
    map_tables_write(document, contents, view, sums, out);
}

static gint compare_discovery(gconstpointer left, gconstpointer right)
{
    uint32_t a = (*(const struct layout_block *const *)left)->numbers;
    uint32_t b = (*(const struct layout_block *const *)right)->numbers;
    return COMPARE(a, b);
}

void hdf5_write_extents(const struct hdf5_map *map, const struct hdf5_dataset *dataset, FILE *out)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (size_t i = 0; i < layout_block_count(map->layout); i++) {
        const struct layout_block *block = &layout_blocks(map->layout)[i];
        if (block->kind == LAYOUT_RAW && block->object == dataset->name)
            g_ptr_array_add(blocks, (gpointer)block);
    }
    g_ptr_array_sort(blocks, compare_discovery);
    FOR_EACH_POINTER(const struct layout_block, block, blocks) {
        char line[2 * DIGITS_MAX + 2];
        char *end = digits_put(line, block->offset);
        *end++ = ' ';
        end = digits_put(end, block->length);
        *end++ = '\n';
        fwrite(line, 1, end - line, out);
    }
}
