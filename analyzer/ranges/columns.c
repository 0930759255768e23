/* Works out from a table's first lines how it is separated, and which column holds what. */
#include "analyzer/ranges/table.h"

/* A comma may also be part of a number or a note, so it is tried after the rarer separators. */
static const char SEPARATORS[] = "\t;|, ";

/* The names of each column, the surest first. */
static const char *const NAMES[RANGE_COLUMN_COUNT][8] = {
    [RANGE_OFFSET] = {"offset", "byteoffset", "start", "position", "pos", "address", "off"},
    [RANGE_LENGTH] = {"length", "len", "size", "nbytes", "bytes"},
    [RANGE_PHASE] = {"phase"},
    [RANGE_PATH] = {"path"},
};

/* Compares by letters alone, and allows a unit of bytes: "Offset (bytes)" is "offset". */
static bool has_name(const char *field, const char *name)
{
    char letters[24] = {0};
    size_t count = 0;

    for (; *field && count + 1 < sizeof letters; field++)
        if (g_ascii_isalnum(*field))
            letters[count++] = g_ascii_tolower(*field);
    if (!g_str_has_prefix(letters, name))
        return false;

    const char *unit = letters + strlen(name);
    return !*unit || strcmp(unit, "bytes") == 0 || strcmp(unit, "b") == 0;
}

static guint find_column(const GPtrArray *fields, enum range_column column)
{
    for (const char *const *name = NAMES[column]; *name; name++)
        for (guint i = 0; i < fields->len; i++)
            if (has_name(fields->pdata[i], *name))
                return i;
    return RANGE_NO_COLUMN;
}

static bool read_header(struct range_columns *columns, const GPtrArray *fields)
{
    for (int column = 0; column < RANGE_COLUMN_COUNT; column++)
        columns->place[column] = find_column(fields, column);
    return columns->place[RANGE_OFFSET] != RANGE_NO_COLUMN &&
           columns->place[RANGE_LENGTH] != RANGE_NO_COLUMN;
}

/* Even a number that will be refused marks its line as data, so that it gets its own message. */
static bool looks_like_number(const char *field, char separator)
{
    uint64_t ignored;

    return !field_to_count(field, separator, &ignored) ||
           (*field && g_ascii_isdigit(field[*field == '-']) &&
            !field[strspn(field, "-+0123456789.,eE")] && !strchr(field + 1, '-'));
}

static enum range_line read_data(struct range_columns *columns, const GPtrArray *fields)
{
    int numbers = 0;

    columns->place[RANGE_PHASE] = columns->place[RANGE_PATH] = RANGE_NO_COLUMN;
    for (guint i = 0; i < fields->len; i++) {
        if (!looks_like_number(fields->pdata[i], columns->separator))
            continue;
        if (numbers == 2)
            return RANGE_LINE_AMBIGUOUS;
        columns->place[numbers++ ? RANGE_LENGTH : RANGE_OFFSET] = i;
    }
    if (numbers < 2)
        return RANGE_LINE_OTHER;

    /* Numbers with words between them are more likely a title with a date. */
    bool adjacent = columns->place[RANGE_LENGTH] == columns->place[RANGE_OFFSET] + 1;
    return adjacent || columns->separator != ' ' ? RANGE_LINE_DATA : RANGE_LINE_OTHER;
}

enum range_line range_columns_detect(struct range_columns *columns, const char *line)
{
    g_auto(Row) row = row_new();
    const GPtrArray *fields = row.fields;

    for (const char *separator = SEPARATORS; *separator; separator++) {
        g_autofree char *copy = g_strdup(line);

        row_start(&row, copy, *separator);
        if (!row.is_whole)
            row_continue(&row, "\"");
        columns->separator = *separator;
        columns->width = fields->len;

        enum range_line kind =
            read_header(columns, fields) ? RANGE_LINE_HEADER : read_data(columns, fields);
        if (kind != RANGE_LINE_OTHER)
            return kind;
    }
    return RANGE_LINE_OTHER;
}

bool range_columns_repeated(const struct range_columns *columns, const struct row *row)
{
    const char *offset = row_field(row, columns->place[RANGE_OFFSET]);
    const char *length = row_field(row, columns->place[RANGE_LENGTH]);
    struct range_columns again;

    return (strpbrk(offset, "bB") && has_name(offset, "") && strcmp(offset, length) == 0) ||
           (read_header(&again, row->fields) &&
            memcmp(again.place, columns->place, sizeof again.place) == 0);
}
