/* The table of chunks touched in each dataset. */
#include "analyzer/report/describe.h"

static const int DATASETS_ON_A_SCREEN = 5;

static void fill_row(struct cell *cells, const char *path, const struct chunk_use *use)
{
    *cells++ = cell_path(use->object);
    *cells++ = path ? cell_path(path) : cell_none();
    *cells++ = cell_count(use->stored);
    *cells++ = cell_count(use->touched);
    *cells++ =
        cell_styled(cell_count(use->read_again), use->read_again ? STYLE_WARNING : STYLE_PLAIN);
    *cells++ = cell_bytes(use->unique_bytes);
    *cells++ = cell_bytes(use->repeated_bytes);
    *cells = cell_bytes(use->bytes - use->unique_bytes);
}

void describe_chunks(const struct report *report, struct document *document)
{
    const GArray *uses = report->chunk_uses;
    if (uses->len == 0)
        return;
    const struct column columns[] = {
        {"object", "dataset", 0},
        {"file", report->layouts->len > 1 ? "file" : NULL, COLUMN_OPTIONAL},
        {"chunks", "chunks", 0},
        {"chunks_touched", "touched", 0},
        {"chunks_reread", "more than once", 0},
        {"unique_bytes", "unique", 0},
        {"reread_bytes", NULL, 0},
        {"beyond_bytes", "fetched beyond", 0},
    };
    struct table *table = document_add_table(document, "chunks", "Chunks");
    table->total_key = "chunks_total";
    table->hides_lone_total = true;
    table->human_limit = DATASETS_ON_A_SCREEN;
    table_add_column_list(table, columns, G_N_ELEMENTS(columns));

    struct cell cells[G_N_ELEMENTS(columns)];
    struct chunk_use total = {.object = "total"};
    FOR_EACH(const struct chunk_use, use, uses) {
        fill_row(cells, trace_file(report->trace, use->file)->path, use);
        table_add_cells(table, cells, G_N_ELEMENTS(cells));
        total.stored += use->stored;
        total.touched += use->touched;
        total.read_again += use->read_again;
        total.unique_bytes += use->unique_bytes;
        total.repeated_bytes += use->repeated_bytes;
        total.bytes += use->bytes;
    }
    fill_row(cells, NULL, &total);
    table_set_total_cells(table, cells, G_N_ELEMENTS(cells));
}
