/* Gives libcsv one line at a time, so that comments stay out of it and errors know their line. */
#include "analyzer/input/row.h"

static const int BLOCK_SIZE = 64 << 10;

struct row row_new(void)
{
    struct row row = {.fields = g_ptr_array_new(), .texts = g_string_new(NULL)};

    csv_init(&row.parser, CSV_STRICT | CSV_EMPTY_IS_NULL | CSV_APPEND_NULL | CSV_REPALL_NL);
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

static void end_row(UNUSED int ending, void *row)
{
    ((struct row *)row)->is_whole = true;
}

static size_t feed(struct row *row, const char *text, size_t length)
{
    return csv_parse(&row->parser, text, length, add_field, end_row, row);
}

/*
 * libcsv stops at a stray quote, as in `5" disk` or `"Big" read`; told to go on, it would take the
 * next rows into that field. The rest of such a field is plain text.
 */
static void feed_line(struct row *row, const char *line)
{
    const char *end = strchr(line, '\0');

    for (const char *stop; (stop = line + feed(row, line, end - line)) < end;) {
        const char *next = strchrnul(stop, csv_get_delim(&row->parser));

        while (stop > line && (stop[-1] == ' ' || stop[-1] == '\t'))
            stop--;
        feed(row, *next ? next : "\n", 1);
        g_string_insert_len(row->texts, row->texts->len - 1, stop, next - stop);
        if (!*next)
            return;
        line = next + 1;
    }
    feed(row, "\n", 1);
}

void row_continue(struct row *row, const char *line)
{
    feed_line(row, line);

    char *text = row->texts->str, *last = text + row->texts->len;
    for (char *next; row->is_whole && text < last; text = next) {
        char *end = strchr(text, '\0');

        for (next = end + 1; end > text && (end[-1] == ' ' || end[-1] == '\t');)
            *--end = '\0';
        g_ptr_array_add(row->fields, *text > ' ' ? text : text + strspn(text, " \t"));
    }
}

void row_start(struct row *row, char *line, char separator)
{
    csv_set_delim(&row->parser, separator);
    g_ptr_array_set_size(row->fields, 0);
    g_string_truncate(row->texts, 0);
    row->is_whole = false;
    row_continue(row, separator == ' ' ? g_strdelimit(line, "\t", ' ') : line);
}
