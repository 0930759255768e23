#include "analyzer/formats/map_tables.h"

#include "analyzer/output/digits.h"

struct space {
    uint32_t name;
    uint64_t blocks, chunks, bytes, raw_bytes;
};

struct block_rows {
    const struct layout *layout;
    GArray *pieces; /* every block and gap; NULL when only the blocks are listed */
    GArray *numbers;
    GString *json;
    GHashTable *filter_masks;
    const GArray *files;
};

static struct cell numbers_cell(struct block_rows *rows, const struct layout_block *block)
{
    layout_numbers(rows->layout, block, rows->numbers);
    const uint64_t *numbers = (const uint64_t *)rows->numbers->data;
    rows->json->len = 0;
    append_bytes(rows->json, "[", 1);
    for (guint i = 0; i < rows->numbers->len; i++) {
        if (i)
            append_bytes(rows->json, ", ", 2);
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
            ? (struct layout_block){piece->offset, piece->length, .structure = piece->structure}
            : layout_blocks(rows->layout)[piece ? piece->block : row];
    cells[0] = cell_id(block.offset);
    cells[1] = cell_count(block.length);
    cells[2] = cell_text(layout_name(rows->layout, block.structure));
    cells[3] = cell_path(layout_name(rows->layout, block.object));
    cells[4] = cell_bool(block.kind == LAYOUT_RAW);
    cells[5] = block.detail == LAYOUT_DETAIL_CHUNK ? numbers_cell(rows, &block) : cell_none();
    cells[6] = block.detail == LAYOUT_DETAIL_REFERRERS ? numbers_cell(rows, &block) : cell_none();
    if (rows->filter_masks) {
        void *mask = g_hash_table_lookup(rows->filter_masks, GUINT_TO_POINTER(block.numbers));
        cells[7] =
            block.detail == LAYOUT_DETAIL_CHUNK ? cell_id(GPOINTER_TO_UINT(mask)) : cell_none();
    } else if (rows->files) {
        const struct mapped_file *file = last_starting_by(rows->files, block.offset);
        cells[0] = cell_id(block.offset - file->start);
        cells[7] = cell_path(file->path);
    }
}

static void add_blocks(struct document *document, struct block_rows *rows, bool for_people)
{
    struct table *table = document_add_table(document, "rows", "Blocks");
    table->data_only = !for_people;
    table_add_columns(table, {"offset", "offset", 0}, {"length", "length", 0},
                      {"structure", "structure", 0}, {"object", "object", 0}, {"raw", NULL, 0},
                      {"coordinates", "coordinates", COLUMN_HIDE_IF_EMPTY},
                      {"referrers", "referrers", COLUMN_HIDE_IF_EMPTY});
    if (rows->filter_masks)
        table_add_column(table, "filter_mask", "filter mask", COLUMN_HIDE_IF_EMPTY);
    else if (rows->files)
        table_add_column(table, "file", "file", 0);
    table_set_source(table, rows->pieces ? rows->pieces->len : layout_block_count(rows->layout),
                     fill_block_row, rows);
}

static int compare_space(const void *left, const void *right)
{
    const struct space *a = left, *b = right;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->name, b->name);
}

/* One for each name, largest first. Those that no block has come last, with no bytes. */
static struct space *tally(const struct map_contents *map, bool by_object)
{
    uint32_t names = layout_name_count(map->layout);
    struct space *spaces = g_new0(struct space, names);
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(map->layout, 0, map->size);
         layout_next(&at, &piece);) {
        bool is_gap = piece.block == LAYOUT_NO_BLOCK;
        uint32_t name = by_object && !(is_gap && piece.kind == LAYOUT_UNATTRIBUTED)
                            ? piece.object
                            : piece.structure;
        spaces[name].name = name;
        spaces[name].blocks++;
        spaces[name].bytes += piece.length;
        spaces[name].raw_bytes += piece.kind == LAYOUT_RAW ? piece.length : 0;
        spaces[name].chunks +=
            !is_gap && layout_blocks(map->layout)[piece.block].detail == LAYOUT_DETAIL_CHUNK;
    }
    qsort(spaces, names, sizeof *spaces, compare_space);
    return spaces;
}

static void add_structures(struct document *document, const struct map_contents *map)
{
    g_autofree struct space *spaces = tally(map, false);
    struct table *table = document_add_table(document, "structures", "By structure");
    table_add_columns(table, {"name", "structure", 0}, {"blocks", "blocks", 0},
                      {"bytes", "bytes", 0}, {NULL, "share", COLUMN_OPTIONAL});
    for (uint32_t i = 0; i < layout_name_count(map->layout) && spaces[i].bytes > 0; i++)
        table_add_row(table, cell_text(layout_name(map->layout, spaces[i].name)),
                      cell_count(spaces[i].blocks), cell_bytes(spaces[i].bytes),
                      cell_fraction((double)spaces[i].bytes / map->size));
}

static void add_objects(struct document *document, const struct map_contents *map, size_t top)
{
    g_autofree struct space *spaces = tally(map, true);
    struct table *table = document_add_table(document, "objects", "By object");
    table->human_limit = top;
    table_add_columns(table, {"name", NULL, 0}, {NULL, "object", 0},
                      {"metadata_bytes", "metadata", 0}, {"raw_bytes", "raw", COLUMN_HIDE_IF_EMPTY},
                      {"chunks", "chunks", COLUMN_HIDE_IF_EMPTY}, {NULL, "share", COLUMN_OPTIONAL});
    for (uint32_t i = 0; i < layout_name_count(map->layout) && spaces[i].bytes > 0; i++) {
        const char *name = layout_name(map->layout, spaces[i].name);
        if (spaces[i].name != LAYOUT_NAME_UNATTRIBUTED || spaces[i].raw_bytes)
            table_add_row(table, cell_text(name), cell_path(*name ? name : "(the file itself)"),
                          cell_bytes(spaces[i].bytes - spaces[i].raw_bytes),
                          cell_bytes(spaces[i].raw_bytes), cell_count(spaces[i].chunks),
                          cell_fraction((double)spaces[i].bytes / map->size));
    }
}

struct map_sums map_sums_of(struct map_contents map)
{
    uint64_t bytes[LAYOUT_KIND_COUNT] = {0}, objects = 0;
    g_autofree bool *has_data = g_new0(bool, layout_name_count(map.layout));
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(map.layout, 0, map.size);
         layout_next(&at, &piece);) {
        bytes[piece.kind] += piece.length;
        objects += piece.kind == LAYOUT_RAW && !has_data[piece.object];
        has_data[piece.object] |= piece.kind == LAYOUT_RAW;
    }
    return (struct map_sums){bytes[LAYOUT_RAW], bytes[LAYOUT_METADATA], bytes[LAYOUT_UNATTRIBUTED],
                             objects};
}

void map_tables_write(struct document *document, struct map_contents map, struct map_view view,
                      struct map_sums sums, FILE *out)
{
    g_autoptr(GArray) pieces = view.list_gaps ? array_of(struct layout_piece) : NULL;
    struct layout_piece piece;
    for (struct layout_cursor at = layout_split(map.layout, 0, map.size);
         pieces && layout_next(&at, &piece);)
        g_array_append_val(pieces, piece);
    g_autoptr(GArray) numbers = array_of(uint64_t);
    g_autoptr(GString) json = g_string_new("");
    struct block_rows rows = {map.layout, pieces, numbers, json, map.filter_masks, map.files};

    document_add_member(document, "metadata_bytes", cell_bytes(sums.metadata));
    document_add_member(document, "raw_bytes", cell_bytes(sums.raw));
    document_add_member(document, "unattributed_bytes", cell_bytes(sums.unattributed));
    add_blocks(document, &rows, view.list_blocks || view.list_gaps);
    add_structures(document, &map);
    add_objects(document, &map, view.top);
    document_add_member(document, "format",
                        cell_text(map.layout->format ? map.layout->format->name : "mixed"));
    document_write(document, view.format, out);
}
