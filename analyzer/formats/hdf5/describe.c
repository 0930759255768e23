#include "analyzer/formats/hdf5/describe.h"

#include "analyzer/output/digits.h"

struct usage {
    uint32_t name;
    uint64_t blocks, chunks, bytes, raw_bytes;
};

struct block_rows {
    const struct layout *layout;
    GArray *pieces; /* every block and gap; NULL when only the blocks are listed */
    GArray *numbers;
    GString *json;
    GHashTable *filter_masks;
};

static struct cell numbers_cell(struct block_rows *rows, const struct layout_block *block)
{
    layout_numbers(rows->layout, block, rows->numbers);
    const uint64_t *numbers = (const uint64_t *)rows->numbers->data;
    g_string_assign(rows->json, "[");
    for (guint i = 0; i < rows->numbers->len; i++) {
        g_string_append(rows->json, i ? ", " : "");
        if (block->detail == LAYOUT_DETAIL_CHUNK)
            digits_append(rows->json, numbers[i]);
        else
            escape_json(rows->json, layout_name(rows->layout, numbers[i]));
    }
    return cell_json(g_string_append_c(rows->json, ']')->str);
}

static void fill_block_row(void *context, size_t row, struct cell *cells)
{
    struct block_rows *rows = context;
    const struct layout_piece *piece =
        rows->pieces ? &g_array_index(rows->pieces, struct layout_piece, row) : NULL;
    struct layout_block block =
        piece && piece->block == LAYOUT_NO_BLOCK
            ? (struct layout_block){piece->offset, piece->length, piece->structure, 0, 0, 0, 0}
            : layout_blocks(rows->layout)[piece ? piece->block : row];
    cells[0] = cell_id(block.offset);
    cells[1] = cell_count(block.length);
    cells[2] = cell_text(layout_name(rows->layout, block.structure));
    cells[3] = cell_path(layout_name(rows->layout, block.object));
    cells[4] = cell_bool(block.kind == LAYOUT_RAW);
    cells[5] = block.detail == LAYOUT_DETAIL_CHUNK ? numbers_cell(rows, &block) : cell_none();
    cells[6] = block.detail == LAYOUT_DETAIL_REFERRERS ? numbers_cell(rows, &block) : cell_none();
    void *mask = g_hash_table_lookup(rows->filter_masks, GUINT_TO_POINTER(block.numbers));
    cells[7] = block.detail == LAYOUT_DETAIL_CHUNK ? cell_id(GPOINTER_TO_UINT(mask)) : cell_none();
}

static void add_blocks(struct document *document, struct block_rows *rows, bool for_people)
{
    struct table *table = document_add_table(document, "rows", "Blocks");
    table->data_only = !for_people;
    table_add_columns(table, {"offset", "offset", 0}, {"length", "length", 0},
                      {"structure", "structure", 0}, {"object", "object", 0}, {"raw", NULL, 0},
                      {"coordinates", "coordinates", COLUMN_HIDE_IF_EMPTY},
                      {"referrers", "referrers", COLUMN_HIDE_IF_EMPTY},
                      {"filter_mask", "filter mask", COLUMN_HIDE_IF_EMPTY});
    table_set_source(table, rows->pieces ? rows->pieces->len : layout_block_count(rows->layout),
                     fill_block_row, rows);
}

static int compare_usage(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->name, b->name);
}

/* One for each name, largest first. Those that no block has come last, with no bytes. */
static struct usage *tally(const struct hdf5_map *map, bool by_object)
{
    uint32_t names = layout_name_count(map->layout);
    struct usage *usage = g_new0(struct usage, names);
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(map->layout, 0, map->file_size);
         layout_next(&at, &piece);) {
        bool is_gap = piece.block == LAYOUT_NO_BLOCK;
        uint32_t name = by_object && !is_gap ? piece.object : piece.structure;
        usage[name].name = name;
        usage[name].blocks++;
        usage[name].bytes += piece.length;
        usage[name].raw_bytes += piece.kind == LAYOUT_RAW ? piece.length : 0;
        usage[name].chunks +=
            !is_gap && layout_blocks(map->layout)[piece.block].detail == LAYOUT_DETAIL_CHUNK;
    }
    qsort(usage, names, sizeof *usage, compare_usage);
    return usage;
}

static void add_structures(struct document *document, const struct hdf5_map *map,
                           const struct usage *usage)
{
    struct table *table = document_add_table(document, "structures", "By structure");
    table_add_columns(table, {"name", "structure", 0}, {"blocks", "blocks", 0},
                      {"bytes", "bytes", 0}, {NULL, "share", COLUMN_OPTIONAL});
    for (uint32_t i = 0; i < layout_name_count(map->layout) && usage[i].bytes > 0; i++)
        table_add_row(table, cell_text(layout_name(map->layout, usage[i].name)),
                      cell_count(usage[i].blocks), cell_bytes(usage[i].bytes),
                      cell_fraction((double)usage[i].bytes / map->file_size));
}

static void add_objects(struct document *document, const struct hdf5_map *map, size_t top)
{
    g_autofree struct usage *usage = tally(map, true);
    struct table *table = document_add_table(document, "objects", "By object");
    table->human_limit = top;
    table_add_columns(table, {"name", NULL, 0}, {NULL, "object", 0},
                      {"metadata_bytes", "metadata", 0}, {"raw_bytes", "raw", COLUMN_HIDE_IF_EMPTY},
                      {"chunks", "chunks", COLUMN_HIDE_IF_EMPTY}, {NULL, "share", COLUMN_OPTIONAL});
    for (uint32_t i = 0; i < layout_name_count(map->layout) && usage[i].bytes > 0; i++) {
        const char *name = layout_name(map->layout, usage[i].name);
        if (usage[i].name != LAYOUT_NAME_UNATTRIBUTED)
            table_add_row(table, cell_text(name), cell_path(*name ? name : "(the file itself)"),
                          cell_bytes(usage[i].bytes - usage[i].raw_bytes),
                          cell_bytes(usage[i].raw_bytes), cell_count(usage[i].chunks),
                          cell_fraction((double)usage[i].bytes / map->file_size));
    }
}

static void add_summary(struct document *document, const struct hdf5_map *map, const char *path,
                        const struct usage *structures)
{
    uint64_t raw = 0, unattributed = 0, page_size = layout_page_size(map->layout);
    for (uint32_t i = 0; i < layout_name_count(map->layout); i++) {
        raw += structures[i].raw_bytes;
        unattributed += structures[i].name == LAYOUT_NAME_UNATTRIBUTED ? structures[i].bytes : 0;
    }
    uint64_t metadata = map->file_size - raw - unattributed;
    document_add_heading(document, "%s: %s of HDF5, superblock version %u, %s%s", path,
                         human_size(map->file_size).text, map->superblock_version,
                         page_size ? "pages of " : "not paged",
                         page_size ? human_size(page_size).text : "");
    document_add_note(
        document, STYLE_PLAIN, "%s raw data in %s dataset%s, %s metadata, %s unattributed",
        human_size(raw).text, human_count(map->datasets->len).text, plural(map->datasets->len),
        human_size(metadata).text, human_size(unattributed).text);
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
    document_add_member(document, "metadata_bytes", cell_bytes(metadata));
    document_add_member(document, "raw_bytes", cell_bytes(raw));
    document_add_member(document, "unattributed_bytes", cell_bytes(unattributed));
}

void hdf5_write_map(const struct hdf5_map *map, struct map_view view, enum output_format format,
                    FILE *out)
{
    g_autoptr(GArray) pieces = view.list_gaps ? array_of(struct layout_piece) : NULL;
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(map->layout, 0, map->file_size);
         pieces && layout_next(&at, &piece);)
        g_array_append_val(pieces, piece);
    g_autoptr(GArray) numbers = array_of(uint64_t);
    g_autoptr(GString) json = g_string_new("");
    struct block_rows rows = {map->layout, pieces, numbers, json, map->filter_masks};

    g_autofree struct usage *structures = tally(map, false);
    g_autoptr(Document) document = document_new();
    add_summary(document, map, view.path, structures);
    add_blocks(document, &rows, view.list_blocks || view.list_gaps);
    add_structures(document, map, structures);
    add_objects(document, map, view.top);
    document_write(document, format, out);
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
