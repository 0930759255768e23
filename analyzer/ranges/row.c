/* Gives libcsv one line at a time, so that comments stay out of it and errors know their line. */
#include "analyzer/ranges/table.h"

enum {
    BLOCK_SIZE = 64 << 10
};

struct row row_new(void)
{
    struct row row = {.fields = g_ptr_array_new(), .texts = g_string_new(NULL)};

    csv_init(&row.parser, 0);
    csv_set_realloc_func(&row.parser, g_realloc);
    csv_set_blk_size(&row.parser, BLOCK_SIZE);
    return row;
}

void row_clear(struct row *row)
{
    csv_free(&row->parser);
    g_ptr_array_unref(row->fields);
    g_string_free(row->texts, true);
}

static void add_field(void *text, size_t length, void *context)
{
    struct row *row = context;

    if (text || csv_get_delim(&row->parser) != ' ')
        g_string_append_len(row->texts, text ? text : "", length + 1);
}

static void end_row(G_GNUC_UNUSED int ending, void *context)
{
    struct row *row = context;

    for (char *text = row->texts->str, *next; text < row->texts->str + row->texts->len;
         text = next) {
        char *end = strchr(text, '\0');

        for (next = end + 1; end > text && (end[-1] == ' ' || end[-1] == '\t');)
            *--end = '\0';
        g_ptr_array_add(row->fields, *text > ' ' ? text : text + strspn(text, " \t"));
    }
    row->is_whole = true;
}

void row_continue(struct row *row, const char *line)
{
    csv_parse(&row->parser, line, strlen(line), add_field, end_row, row);
    csv_parse(&row->parser, "\n", 1, add_field, end_row, row);
}

static void parse(struct row *row, const char *line, char quote, int options)
{
    csv_fini(&row->parser, NULL, NULL, NULL);
    csv_set_quote(&row->parser, quote);
    csv_set_opts(&row->parser, CSV_EMPTY_IS_NULL | CSV_APPEND_NULL | CSV_REPALL_NL | options);
    g_ptr_array_set_size(row->fields, 0);
    g_string_truncate(row->texts, 0);
    row->is_whole = false;
    row_continue(row, line);
}

void row_start(struct row *row, char *line, char separator)
{
    csv_set_delim(&row->parser, separator);
    parse(row, separator == ' ' ? g_strdelimit(line, "\t", ' ') : line, CSV_QUOTE, 0);
    if (row->is_whole)
        return;
    /* In `"Big" read,0,8` the quotes are text. libcsv would take the next rows into that field. */
    parse(row, line, CSV_QUOTE, CSV_STRICT);
    if (csv_error(&row->parser) == CSV_EPARSE)
        parse(row, line, '\0', 0);
    csv_set_opts(&row->parser, csv_get_opts(&row->parser) & ~CSV_STRICT);
}
