#include "analyzer/ranges/table.h"

#include "analyzer/input/lines.h"
#include "common/text.h"

static const int TITLE_LINE_LIMIT = 100; /* above the header */

#define EXPECTED_COLUMNS "expected a header that names offset and length, or those two numbers"

struct reader {
    struct line_reader lines;
    enum range_style style;
    range_handler *handler;
    void *context;
    struct range_columns columns; /* its separator is 0 until they are known */
    struct row row;
    char *path;

    struct totals totals;
    bool is_set_off; /* from the last range, by a blank line or a total */
    GError *note;    /* what is wrong with a skipped row, should a range follow it */
};

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t,;|\"")];
}

/* A spreadsheet's #N/A, #DIV/0! or #### in the first column is a bad row, not a comment. */
static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return false;

    size_t length = strspn(line, "#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?");
    return length < 4 || g_ascii_isdigit(line[1]) || !line[length] ||
           !strchr(",;|\t", line[length]);
}

static bool next_line(struct line_reader *lines, GError **error)
{
    if (!line_reader_next(lines, error))
        return false;
    if (strlen(lines->text) == lines->length)
        return true;
    lines->failed = true;
    return line_reader_fail(lines, error, "has a zero byte, so this is not a text file");
}

/*
 * Most lines are just two numbers, and need no CSV parser. A list may also write `0, 8 # note`.
 * Returns what separates them, or 0 for another line.
 */
static char read_pair(const struct reader *reader, uint64_t *pair)
{
    const char *line = reader->lines.text, *gaps = " \t,;\"";
    bool is_list = reader->style == RANGES_LIST;
    const char *gap =
        text_parse_number(is_digit(*line) || !is_list ? line : line + strspn(line, " \t\""), pair);

    if (!gap || !*gap)
        return 0;

    const char *end = NULL;
    if (*gap == reader->columns.separator && is_digit(gap[1]))
        end = text_parse_number(gap + 1, pair + 1);
    else if (is_list)
        end = text_parse_number(gap + strspn(gap, gaps), pair + 1);
    if (end && *end && is_list)
        end += strspn(end, gaps);
    if (!end || (*end && !(is_list && *end == '#')) || (pair[0] | pair[1]) > INT64_MAX)
        return 0;
    return *gap == '"' ? ',' : *gap;
}

/* Stops on the header or, without one, on the first row. Only a header may have a title. */
static bool find_columns(struct reader *reader, enum range_line *kind, GError **error)
{
    struct line_reader *lines = &reader->lines;
    uint64_t title_line = 0;
    unsigned titles = 0;

    while (next_line(lines, error)) {
        if (is_blank(lines->text) || g_str_has_prefix(lines->text, "sep="))
            continue;

        bool comment = is_comment(lines->text);
        struct range_columns columns;
        *kind = range_columns_detect(&columns,
                                     lines->text + (comment ? strspn(lines->text, "# \t") : 0));

        uint64_t pair[RANGE_NUMBER_COUNT];
        char separator = read_pair(reader, pair);
        if (separator && (*kind != RANGE_LINE_DATA || columns.place[RANGE_OFFSET] > 0)) {
            columns =
                (struct range_columns){separator, 2, {0, 1, RANGE_NO_COLUMN, RANGE_NO_COLUMN}};
            *kind = RANGE_LINE_DATA;
        }

        /* NumPy writes its header as a comment, but a sentence may name both columns too. */
        if (comment && (*kind != RANGE_LINE_HEADER || columns.separator == ' '))
            continue;
        if (*kind == RANGE_LINE_HEADER || (*kind == RANGE_LINE_DATA && !titles)) {
            reader->columns = columns;
            return true;
        }
        if (titles++ == 0)
            title_line = lines->number;
        if (titles > TITLE_LINE_LIMIT)
            return line_reader_fail_at(
                lines, title_line, error,
                EXPECTED_COLUMNS "; the limit is %d title lines above a header", TITLE_LINE_LIMIT);
    }
    *kind = RANGE_LINE_OTHER;
    return !lines->failed &&
           (!titles || line_reader_fail_at(lines, title_line, error, EXPECTED_COLUMNS));
}

/* Reads the row that starts on the current line. */
static bool split_row(struct reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    uint64_t first_line = lines->number;

    row_start(&reader->row, lines->text, reader->columns.separator);
    for (size_t size = lines->length; !reader->row.is_whole;) {
        if (!next_line(lines, error))
            return !lines->failed && line_reader_fail_at(lines, first_line, error,
                                                         "opens a quote that is never closed");
        if ((size += lines->length + 1) > LINE_LIMIT)
            return line_reader_fail_at(
                lines, first_line, error,
                "opens a quote that is not closed within the limit of %d MiB", LINE_LIMIT >> 20);
        row_continue(&reader->row, lines->text);
    }
    return true;
}

static const char *field_of(const struct reader *reader, enum range_column column)
{
    return row_field(&reader->row, reader->columns.place[column]);
}

/* Returns the number, or as much of it as can be told. `fault` keeps the first fault. */
static double read_number(const struct reader *reader, enum range_column column, uint64_t *number,
                          GError **fault)
{
    const char *field = field_of(reader, column);
    const char *cause = field_to_count(field, reader->columns.separator, number);

    if (!cause)
        return (double)*number;
    if (!*fault)
        line_reader_fail(&reader->lines, fault, "the %s '%.40s' %s",
                         column == RANGE_OFFSET ? "offset" : "length", field, cause);

    g_autofree char *decimal = g_strdelimit(g_strdup(field), ",", '.');
    return g_ascii_isdigit(field[*field == '-']) ? g_ascii_strtod(decimal, NULL) : NAN;
}

/* A number past the last column means that one was split, as in 1,024 with no quotes. */
static bool check_width(const struct reader *reader, GError **error)
{
    for (guint i = reader->columns.width; i < reader->row.fields->len; i++)
        if (g_ascii_isdigit(*row_field(&reader->row, i)))
            return fail(error, "has %u fields, but the table has %u", reader->row.fields->len,
                        reader->columns.width);
    return true;
}

static bool check_path(struct reader *reader, GError **error)
{
    const char *path = field_of(reader, RANGE_PATH);

    if (!reader->path && *path)
        reader->path = g_strdup(path);
    return !*path || strcmp(path, reader->path) == 0 ||
           fail(error, "the path changes to '%s', but the ranges must be of one file", path);
}

/* `fault` says what is wrong with the row as a range, or is NULL. */
static bool judge_row(struct reader *reader, const struct range_row *range, const double *numbers,
                      const GError *fault, GError **error)
{
    bool is_note =
        reader->is_set_off && isnan(numbers[RANGE_OFFSET]) && isnan(numbers[RANGE_LENGTH]);
    enum row_role role = is_note ? ROW_NOTE
                                 : totals_judge(&reader->totals, &reader->row,
                                                field_of(reader, RANGE_OFFSET), numbers);

    totals_add(&reader->totals, role, range->line, numbers);
    reader->is_set_off = role >= ROW_TOTAL_IF_LAST;
    if (is_note && !reader->note)
        reader->note = g_error_copy(fault);
    if (role == ROW_TOTAL_IF_LAST && !reader->note)
        line_reader_fail(&reader->lines, &reader->note,
                         "may be a total of the rows above. " SETTLE_DOUBT);
    if (role >= ROW_TOTAL_IF_LAST)
        return true;
    if (role == ROW_PARTLY_AS_TOTAL)
        return line_reader_fail(
            &reader->lines, error,
            "has the name and the length of a total, but not its offset. " SETTLE_DOUBT);
    if (reader->note || fault)
        return fail(error, "%s", (reader->note ? reader->note : fault)->message);
    if (check_width(reader, error) && check_path(reader, error) &&
        reader->handler(reader->context, range, error))
        return true;
    g_prefix_error(error, "%s:%" PRIu64 ": ", input_name(reader->lines.input), range->line);
    return false;
}

static bool take_row(struct reader *reader, GError **error)
{
    const guint *place = reader->columns.place;
    uint64_t pair[RANGE_NUMBER_COUNT];

    if (MAX(place[RANGE_OFFSET], place[RANGE_LENGTH]) == 1 && read_pair(reader, pair)) {
        struct range_row range = {pair[place[RANGE_OFFSET]], pair[place[RANGE_LENGTH]], "",
                                  reader->lines.number};

        if (reader->row.fields->len)
            g_ptr_array_set_size(reader->row.fields, 0);
        return judge_row(reader, &range, (double[]){(double)range.offset, (double)range.length},
                         NULL, error);
    }
    if (is_blank(reader->lines.text)) {
        reader->is_set_off = reader->totals.all.count > 0;
        return true;
    }
    if (is_comment(reader->lines.text))
        return true;
    if (!split_row(reader, error))
        return false;
    if (!g_ascii_isdigit(*field_of(reader, RANGE_OFFSET)) &&
        range_columns_repeated(&reader->columns, &reader->row))
        return true;

    g_autoptr(GError) fault = NULL;
    struct range_row range = {.phase = field_of(reader, RANGE_PHASE), .line = reader->lines.number};
    double numbers[RANGE_NUMBER_COUNT];
    numbers[RANGE_OFFSET] = read_number(reader, RANGE_OFFSET, &range.offset, &fault);
    numbers[RANGE_LENGTH] = read_number(reader, RANGE_LENGTH, &range.length, &fault);
    return judge_row(reader, &range, numbers, fault, error);
}

static bool read_rows(struct reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    enum range_line first;

    if (!find_columns(reader, &first, error) ||
        (first == RANGE_LINE_DATA && !take_row(reader, error)))
        return false;
    while (next_line(lines, error))
        if (!take_row(reader, error))
            return false;
    return !lines->failed && totals_finish(&reader->totals, input_name(lines->input),
                                           reader->columns.separator, error);
}

bool ranges_read(struct input *input, enum range_style style, range_handler *handler, void *context,
                 GError **error)
{
    struct reader reader = {.lines = line_reader_for(input),
                            .style = style,
                            .handler = handler,
                            .context = context,
                            .row = row_new()};
    bool was_read = read_rows(&reader, error);

    line_reader_clear(&reader.lines);
    row_clear(&reader.row);
    g_clear_error(&reader.note);
    g_free(reader.path);
    return was_read;
}
