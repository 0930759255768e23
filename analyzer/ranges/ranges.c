#include "analyzer/ranges/table.h"

#include "analyzer/base/error.h"
#include "analyzer/input/lines.h"

#include <inttypes.h>
#include <math.h>

enum {
    TITLE_LINE_LIMIT = 100 /* above the header */
};

#define EXPECTED_COLUMNS "expected a header that names offset and length, or those two numbers"
#define SETTLE_DOUBT "Remove it, or if it is a range, write its offset in hexadecimal"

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
    uint64_t skipped, first_skipped_line;
    GError *note;               /* what is wrong with a skipped row, should a range follow it */
    uint64_t doubted_line;      /* the last row that may be a total; or 0 */
    enum row_role doubted_role; /* ROW_RANGE once a range has followed it */
    uint64_t first_named_line;  /* the first range that has a total's name; or 0 */
    double first_named_length;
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

#define fail_at(reader, line, error, format, ...)                                                  \
    fail(error, "%s:%" PRIu64 ": " format, input_name((reader)->lines.input), line, ##__VA_ARGS__)

/* Rewrites a line of a list, such as `0, 8 # header`, as the table's other rows are written. */
static void tidy_pair(const struct reader *reader, char *line)
{
    static const char gaps[] = " \t,;\"";
    const struct range_columns *columns = &reader->columns;
    char *first = line + strspn(line, " \t\""), *gap = first + strspn(first, G_CSET_DIGITS);
    char *second = gap + strspn(gap, gaps), *end = second + strspn(second, G_CSET_DIGITS);
    char after = end[strspn(end, gaps)];

    if (reader->style != RANGES_LIST || gap == first || end == second || (after && after != '#') ||
        MAX(columns->place[RANGE_OFFSET], columns->place[RANGE_LENGTH]) > 1)
        return;

    const char *own = memchr(gap, ';', second - gap) ? ";" : *gap == '"' ? "," : gap;
    *gap = columns->separator ? columns->separator : *own;
    *end = '\0';
    memmove(gap + 1, second, strlen(second) + 1);
    memmove(line, first, strlen(first) + 1);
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
        tidy_pair(reader, lines->text);

        bool comment = is_comment(lines->text);
        struct range_columns columns;
        *kind = range_columns_detect(&columns,
                                     lines->text + (comment ? strspn(lines->text, "# \t") : 0));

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
            return fail_at(reader, title_line, error,
                           EXPECTED_COLUMNS "; the limit is %d title lines above a header",
                           TITLE_LINE_LIMIT);
    }
    *kind = RANGE_LINE_OTHER;
    return !lines->failed && (!titles || fail_at(reader, title_line, error, EXPECTED_COLUMNS));
}

/* Reads the row that starts on the current line. */
static bool split_row(struct reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    uint64_t first_line = lines->number;

    tidy_pair(reader, lines->text);
    row_start(&reader->row, lines->text, reader->columns.separator);
    for (size_t size = lines->length; !reader->row.is_whole;) {
        if (!next_line(lines, error))
            return !lines->failed &&
                   fail_at(reader, first_line, error, "opens a quote that is never closed");
        if ((size += lines->length + 1) > LINE_LIMIT)
            return fail_at(reader, first_line, error,
                           "opens a quote that is not closed within the limit of %d MiB",
                           LINE_LIMIT >> 20);
        row_continue(&reader->row, lines->text);
    }
    return true;
}

static const char *field_of(const struct reader *reader, enum range_column column)
{
    return row_field(&reader->row, reader->columns.place[column]);
}

/* Returns the number, or as much of it as can be told; a fault goes to `fault`, if it is the first.
 */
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

static bool note_doubt(struct reader *reader, enum row_role role, double length, GError **error)
{
    reader->doubted_role = role;
    reader->doubted_line = reader->lines.number;
    if (role == ROW_NAMED_AS_TOTAL && !reader->first_named_line) {
        reader->first_named_line = reader->lines.number;
        reader->first_named_length = length;
    }
    return role != ROW_PARTLY_AS_TOTAL ||
           fail(error, "has the name and the length of a total, but not its offset. " SETTLE_DOUBT);
}

static bool take_row(struct reader *reader, GError **error)
{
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

    bool is_note =
        reader->is_set_off && isnan(numbers[RANGE_OFFSET]) && isnan(numbers[RANGE_LENGTH]);
    enum row_role role = is_note ? ROW_TOTAL
                                 : totals_judge(&reader->totals, &reader->row,
                                                field_of(reader, RANGE_OFFSET), numbers);
    reader->is_set_off = role >= ROW_TOTAL_IF_LAST;
    if (is_note && !reader->note)
        reader->note = g_steal_pointer(&fault);
    if (role == ROW_TOTAL_IF_LAST && !reader->note)
        line_reader_fail(&reader->lines, &reader->note,
                         "may be a total of the rows above. " SETTLE_DOUBT);
    if (role >= ROW_TOTAL_IF_LAST) {
        if (reader->skipped++ == 0)
            reader->first_skipped_line = range.line;
        return true;
    }
    if (reader->note || fault) {
        g_propagate_error(error, g_error_copy(reader->note ? reader->note : fault));
        return false;
    }
    return (check_width(reader, &fault) &&
            note_doubt(reader, role, numbers[RANGE_LENGTH], &fault) && check_path(reader, &fault) &&
            reader->handler(reader->context, &range, &fault)) ||
           fail_at(reader, range.line, error, "%s", fault->message);
}

/* A row in doubt is a range among ranges, but not at the table's end, where totals are. */
static bool finish(const struct reader *reader, GError **error)
{
    const char *name = input_name(reader->lines.input);
    const struct totals *totals = &reader->totals;

    if (reader->doubted_role == ROW_NAMED_AS_TOTAL && totals->all.count > 1)
        return fail_at(reader, reader->doubted_line, error,
                       "is named like a total, but is not that of the rows above. " SETTLE_DOUBT);
    if (reader->first_named_line && totals->undoubted.count > 1 &&
        reader->first_named_length == totals->undoubted.sum[RANGE_LENGTH])
        return fail_at(reader, reader->first_named_line, error,
                       "looks like the total of the other rows. " SETTLE_DOUBT);
    /* Spaces are the separator of programs, such as `hdf5 extents`, and not of spreadsheets. */
    if (reader->doubted_role == ROW_SUMS_AS_TOTAL && reader->columns.separator != ' ')
        return fail_at(reader, reader->doubted_line, error,
                       "holds the sums of the rows above, so it may be a total. " SETTLE_DOUBT);
    if (reader->doubted_role == ROW_SUMS_AS_TOTAL)
        print_warning("%s:%" PRIu64 ": holds the sums of the rows above, but is taken as a range",
                      name, reader->doubted_line);
    if (reader->first_named_line)
        print_warning("%s:%" PRIu64 ": is named like a total, but its numbers make it a range",
                      name, reader->first_named_line);
    if (reader->skipped)
        print_warning("%s:%" PRIu64 ": skipped as a total or a note (%" PRIu64 " in all)", name,
                      reader->first_skipped_line, reader->skipped);
    return true;
}

static bool read_rows(struct reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    enum range_line first;

    if (!find_columns(reader, &first, error) ||
        (first == RANGE_LINE_DATA && !take_row(reader, error)))
        return false;
    while (next_line(lines, error))
        if (is_blank(lines->text))
            reader->is_set_off = reader->totals.all.count > 0;
        else if (!is_comment(lines->text) && !take_row(reader, error))
            return false;
    return !lines->failed && finish(reader, error);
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
