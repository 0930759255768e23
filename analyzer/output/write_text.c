/* Aligned text. On a terminal it is coloured and fitted to the width; elsewhere nothing is cut. */
#include "analyzer/output/writers.h"

enum {
    GAP = 2,
    /* To fit a terminal, text is cut to each of these in turn, with columns dropped between. */
    COMFORTABLE_TEXT = 32,
    TIGHT_TEXT = 24,
    SHORTEST_TEXT = 12,
    WIDEST_PADDING = 120, /* one giant name does not push every other row out */
};

struct page {
    FILE *out;
    bool colour;
    size_t columns; /* 0 for no limit */
    GString *line;
    GString *scratch;
};

static void end_line(struct page *page)
{
    GString *line = page->line;
    while (line->len && line->str[line->len - 1] == ' ')
        g_string_truncate(line, line->len - 1);
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, page->out);
    g_string_truncate(line, 0);
}

static void write_line(struct page *page, const char *text, enum style style)
{
    escape_terminal(g_string_truncate(page->scratch, 0), text);
    terminal_append_styled(page->line, page->scratch->str, style, page->colour);
    end_line(page);
}

/* On a terminal, it breaks between words, and further lines keep the first one's indent. */
static void write_paragraph(struct page *page, const char *text, enum style style)
{
    g_autofree char *safe = escaped(escape_terminal, text);
    size_t indent = strspn(safe, " ");
    g_auto(GStrv) words = g_strsplit(safe + indent, " ", -1);
    g_autoptr(GString) line = g_string_new_len(safe, (gssize)indent);
    for (char **word = words; *word; word++) {
        if (page->columns && line->len > indent &&
            terminal_text_width(line->str) + terminal_text_width(*word) >= page->columns) {
            write_line(page, line->str, style);
            g_string_truncate(line, indent);
        } else if (word > words) {
            g_string_append_c(line, ' ');
        }
        g_string_append(line, *word);
    }
    write_line(page, line->str, style);
}

static size_t total_width(const struct table *table, const struct column_view *view)
{
    size_t width = 0;
    for (unsigned i = 0; i < table->columns->len; i++)
        width += view[i].shown ? view[i].width + (width ? GAP : 0) : 0;
    return width;
}

static void narrow_text(const struct table *table, struct column_view *view, size_t room,
                        size_t least)
{
    while (total_width(table, view) > room) {
        struct column_view *widest = NULL;
        for (unsigned i = 0; i < table->columns->len; i++)
            if (view[i].shown && view[i].is_text &&
                !(table_column(table, i)->flags & COLUMN_KEEP_WHOLE) &&
                view[i].width > (widest ? widest->width : least))
                widest = &view[i];
        if (!widest)
            return;
        widest->width = MIN(widest->width - 1, MAX(room, least));
    }
}

static void drop_columns(const struct table *table, struct column_view *view, size_t room,
                         enum column_flag flag)
{
    for (unsigned i = table->columns->len; i-- > 0 && total_width(table, view) > room;)
        if (table_column(table, i)->flags & flag ||
            (flag == COLUMN_OPTIONAL && !view[i].has_values))
            view[i].shown = false;
}

static void fit(const struct table *table, struct column_view *view, size_t room)
{
    g_autofree struct column_view *natural = g_memdup2(view, table->columns->len * sizeof *view);
    narrow_text(table, view, room, COMFORTABLE_TEXT);
    drop_columns(table, view, room, COLUMN_OPTIONAL);
    narrow_text(table, view, room, TIGHT_TEXT);
    drop_columns(table, view, room, COLUMN_SECONDARY);

    /* The last column to go may have left room to spare. */
    for (unsigned i = 0; i < table->columns->len; i++)
        view[i].width = natural[i].width;
    narrow_text(table, view, room, SHORTEST_TEXT);
}

static size_t character_width(const char *at)
{
    char character[8] = "";
    memcpy(character, at, g_utf8_next_char(at) - at);
    return terminal_text_width(character);
}

static void shorten(GString *text, size_t width, bool keep_end)
{
    const char *cut = text->str;
    size_t before = 0, whole = terminal_text_width(text->str);
    while (*cut && (keep_end ? whole - before >= width : before + character_width(cut) < width)) {
        before += character_width(cut);
        cut = g_utf8_next_char(cut);
    }
    if (keep_end)
        g_string_prepend(g_string_erase(text, 0, cut - text->str), "…");
    else
        g_string_append(g_string_truncate(text, cut - text->str), "…");
}

static void write_row(struct page *page, const struct table_view *row, enum style row_style)
{
    const struct column_view *view = row->columns;
    const struct cell *cells = row->cells;
    for (unsigned i = 0; i < row->table->columns->len; i++) {
        if (!view[i].shown)
            continue;
        GString *text = g_string_truncate(page->scratch, 0);
        cell_append_human(text, cells[i], escape_terminal);
        if (page->columns && terminal_text_width(text->str) > view[i].width)
            shorten(text, view[i].width, cells[i].type == CELL_PATH);
        size_t width = terminal_text_width(text->str);
        size_t padded = page->columns ? view[i].width : MIN(view[i].width, WIDEST_PADDING);
        int padding = padded > width ? (int)(padded - width) : 0;

        g_string_append_printf(page->line, "%*s", view[i].is_text ? 0 : padding, "");
        terminal_append_styled(page->line, text->str, cells[i].style ? cells[i].style : row_style,
                               page->colour);
        g_string_append_printf(page->line, "%*s", (view[i].is_text ? padding : 0) + GAP, "");
    }
    end_line(page);
}

static void write_table(struct page *page, const struct table *table)
{
    g_auto(TableView) view = table_view(table);
    if (page->columns)
        fit(table, view.columns, page->columns);
    if (table->title)
        write_line(page, table->title, STYLE_BOLD);
    write_row(page, &view, STYLE_DIM);
    while (!ferror(page->out) && table_view_next(&view))
        write_row(page, &view, STYLE_PLAIN);
    if (view.more)
        write_line(page, view.more, STYLE_DIM);
    if (table_view_total(&view, false))
        write_row(page, &view, STYLE_BOLD);
    if (table->legend)
        write_line(page, table->legend, STYLE_DIM);
}

/* Not indented, since Python would refuse a line that was pasted so. */
static void write_code(struct page *page, const char *code)
{
    g_auto(GStrv) lines = g_strsplit(code, "\n", -1);
    for (char **line = lines; *line; line++)
        write_line(page, *line, STYLE_ACCENT);
}

void write_text(const struct document *document, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) scratch = g_string_new(NULL);
    struct page page = {out, terminal_has_colour(out), terminal_columns(out), line, scratch};
    const struct part *last = NULL;

    FOR_EACH(const struct part, part, document->parts) {
        if (!part_is_for_people(part))
            continue;
        bool follows_own_heading =
            last && last->kind == PART_HEADING && part->table && !part->table->title;
        if (last && !follows_own_heading &&
            (last->kind == PART_TABLE || part->kind == PART_TABLE || part->kind == PART_HEADING))
            end_line(&page);
        if (part->kind == PART_TABLE)
            write_table(&page, part->table);
        else if (part->kind == PART_CODE)
            write_code(&page, part->text);
        else
            write_paragraph(&page, part->text, part->style);
        last = part;
    }
}
