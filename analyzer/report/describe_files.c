/* The busiest files with their coverage strips, and what was used of files read into buffers. */
#include "analyzer/report/describe.h"

static const int TOP_FILES = 5;

#define UNREAD "·"
#define PARTLY_READ "▁▂▃▄▅▆▇"
#define READ "▒"
#define READ_AGAIN "█"

/* A cell that was read in part is as high as that part. */
static void draw_cell(GString *drawing, const struct coverage_strip *strip, unsigned cell)
{
    const size_t glyph_size = strlen(READ), heights = strlen(PARTLY_READ) / glyph_size;
    uint64_t unique = strip->unique_bytes[cell], repeated = strip->touched_bytes[cell] - unique;
    uint64_t size = MIN(strip->cell_size, strip->size - cell * strip->cell_size);
    /* A few bytes that two reads share should not colour a whole cell, nor a few read again. */
    if (!unique)
        g_string_append(drawing, UNREAD);
    else if (repeated > unique / 4 && unique >= size / 2)
        g_string_append(drawing, READ_AGAIN);
    else if (unique >= size)
        g_string_append(drawing, READ);
    else
        g_string_append_len(drawing, &PARTLY_READ[unique / (size / heights + 1) * glyph_size],
                            (gssize)glyph_size);
}

/* A file too small to fill the strip is stretched to its length. */
static char *draw_strip(const struct coverage_strip *strip)
{
    GString *drawing = g_string_new(NULL);
    unsigned length = strip ? MAX(strip->cell_count, REPORT_STRIP_CELLS) : 0;
    for (unsigned i = 0; i < length; i++)
        draw_cell(drawing, strip, i * strip->cell_count / length);
    return g_string_free(drawing, FALSE);
}

static const char *file_path(const struct report *report, unsigned index)
{
    return trace_file_shown_path(trace_file(report->trace, report_file(report, index)->file));
}

/* The length of the folder that the first `count` files share, with its slash; 0 for the root. */
static size_t shared_folder_length(const struct report *report, unsigned count)
{
    const char *first = file_path(report, 0);
    size_t length = strlen(first);
    for (unsigned i = 1; i < count; i++)
        while (strncmp(first, file_path(report, i), length) != 0)
            length--;
    while (length && first[length - 1] != '/')
        length--;
    return length > 1 ? length : 0;
}

void describe_files(const struct report *report, struct document *document)
{
    unsigned count = MIN(report->files->len, TOP_FILES);
    size_t folder_length = count ? shared_folder_length(report, count) : 0;
    g_autofree char *title =
        folder_length
            ? g_strdup_printf("Top files, in %.*s", (int)folder_length - 1, file_path(report, 0))
            : g_strdup("Top files");
    struct table *table = document_add_table(document, "top_files", title);
    table->rows_left_out = report->files->len - count;
    table_add_columns(table, {"path", NULL, 0}, {NULL, "file", 0}, {"size", "size", 0},
                      {"reads", "reads", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
                      {"loads", "loads", COLUMN_HIDE_IF_EMPTY | COLUMN_OPTIONAL},
                      {"bytes", "bytes", 0}, {"unique_bytes", NULL, 0}, {NULL, "covered", 0},
                      {NULL, "start to end", COLUMN_HIDE_IF_EMPTY | COLUMN_KEEP_WHOLE},
                      {"opened_as", NULL, 0});

    for (unsigned i = 0; i < count; i++) {
        const struct report_file *file = report_file(report, i);
        const struct trace_file *facts = trace_file(report->trace, file->file);
        uint64_t size = MAX(facts->size, facts->furthest_end);
        g_autofree char *drawing = draw_strip(file->strip);
        table_add_row(
            table, cell_path(facts->path), cell_path(file_path(report, i) + folder_length),
            cell_bytes(size), cell_count(file->counts.reads), cell_count(file->counts.loads),
            cell_bytes(report_bytes(&file->counts)), cell_bytes(file->counts.unique_bytes),
            size ? cell_fraction((double)file->counts.covered_bytes / (double)size) : cell_null(),
            cell_styled(cell_text(drawing), STYLE_ACCENT),
            facts->opened_as ? cell_path(facts->opened_as->data) : cell_none());
    }
    if (report->strips->len)
        table->legend =
            UNREAD " unread  " PARTLY_READ " partly read  " READ " read  " READ_AGAIN " re-read";
}

void describe_buffers(const struct report *report, struct document *document)
{
    if (!report->trace->buffers->len)
        return;
    struct table *table = document_add_table(document, "buffers", NULL);
    table->data_only = true;
    table_add_columns(table, {"path", NULL, 0}, {"read_bytes", NULL, 0}, {"used_bytes", NULL, 0});

    FOR_EACH(const struct report_file, file, report->files) {
        const struct trace_file *facts = trace_file(report->trace, file->file);
        if (!facts->buffered_bytes)
            continue;
        /* readscope_watch can name memory that no traced read filled. */
        uint64_t read = file->counts.read_bytes ? file->counts.read_bytes : facts->buffered_bytes;
        uint64_t used = file->unique_loaded_bytes;
        table_add_row(table, cell_path(facts->path), cell_bytes(read), cell_bytes(used));
        if (table->row_count <= TOP_FILES)
            document_add_note(document, STYLE_PLAIN, "%s: read %s bytes, used %s (%s)", facts->path,
                              human_count(read).text, human_count(used).text,
                              human_percentage((double)used / (double)read).text);
    }
}
