#include "analyzer/simulate/ranges.h"

#include "analyzer/base/error.h"
#include "analyzer/base/progress.h"
#include "analyzer/base/units.h"
#include "analyzer/input/lines.h"
#include "analyzer/simulate/csv.h"
#include "analyzer/simulate/range_columns.h"
#include "common/trace/format.h"

#include <inttypes.h>
#include <string.h>

enum {
    TITLE_LINE_LIMIT = 100, /* above the header */
    PHASE_LIMIT = 100000,
    PROGRESS_STEP = 1 << 16,
};

#define EXPECTED_COLUMNS "expected a header that names offset and length, or those two numbers"

struct table_reader {
    struct line_reader lines;
    struct range_columns columns;
    GPtrArray *fields;
    GString *joined;    /* a row with line breaks in a quoted field */
    GHashTable *phases; /* name -> account + 1 */
    char *path;
    struct simulation *simulation;
    struct remote_file file;
    uint32_t opening;
    uint64_t rows, clipped_rows, first_clipped_line;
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

static bool fail_at(const struct table_reader *reader, uint64_t line, const char *cause,
                    GError **error)
{
    struct line_reader place = {.input = reader->lines.input, .number = line};

    return line_reader_fail(&place, error, "%s", cause);
}

/* Stops on the header or, without one, on the first row. Only a header may have a title. */
static bool find_columns(struct table_reader *reader, bool *has_header, GError **error)
{
    struct line_reader *lines = &reader->lines;
    uint64_t title_line = 0;
    unsigned titles = 0;

    while (titles <= TITLE_LINE_LIMIT && next_line(lines, error)) {
        if (is_blank(lines->text) || g_str_has_prefix(lines->text, "sep="))
            continue;

        bool comment = is_comment(lines->text);
        char *text = lines->text + (comment ? strspn(lines->text, "# \t") : 0);
        enum range_line kind = range_columns_detect(&reader->columns, text);

        /* NumPy writes its header as a comment, but a sentence may name both columns too. */
        if (comment && (kind != RANGE_LINE_HEADER || reader->columns.separator == ' '))
            continue;
        *has_header = kind == RANGE_LINE_HEADER;
        if (*has_header || (kind == RANGE_LINE_DATA && !titles))
            return true;
        if (titles++ == 0)
            title_line = lines->number;
    }
    if (lines->failed)
        return false;
    if (titles)
        return fail_at(reader, title_line, EXPECTED_COLUMNS, error);
    return fail(error, "%s: holds no ranges", input_name(lines->input));
}

/* Returns the row that starts on the current line. */
static char *whole_row(struct table_reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    char separator = reader->columns.separator;
    uint64_t first_line = lines->number;

    if (!csv_ends_in_quotes(lines->text, separator, false))
        return lines->text;
    g_string_assign(reader->joined, lines->text);
    while (reader->joined->len < LINE_LIMIT && next_line(lines, error)) {
        g_string_append_c(reader->joined, '\n');
        g_string_append(reader->joined, lines->text);
        if (!csv_ends_in_quotes(lines->text, separator, true))
            return reader->joined->str;
    }
    if (!lines->failed)
        fail_at(reader, first_line, "opens a quote that is never closed", error);
    return NULL;
}

static const char *field_of(const struct table_reader *reader, enum range_column column)
{
    guint place = reader->columns.place[column];

    return place < reader->fields->len ? reader->fields->pdata[place] : "";
}

static bool read_number(const struct table_reader *reader, enum range_column column,
                        uint64_t *number, GError **error)
{
    const char *field = field_of(reader, column);
    const char *fault = csv_parse_count(field, reader->columns.separator, number);

    return !fault || line_reader_fail(&reader->lines, error, "the %s '%.40s' %s",
                                      column == RANGE_OFFSET ? "offset" : "length", field, fault);
}

/* A number past the last column means that one was split, as in 1,024 with no quotes. */
static bool check_width(const struct table_reader *reader, GError **error)
{
    for (guint i = reader->columns.width; i < reader->fields->len; i++)
        if (g_ascii_isdigit(*(const char *)reader->fields->pdata[i]))
            return line_reader_fail(&reader->lines, error, "has %u fields, but the table has %u",
                                    reader->fields->len, reader->columns.width);
    return true;
}

static bool check_path(struct table_reader *reader, GError **error)
{
    const char *path = field_of(reader, RANGE_PATH);

    if (!*path)
        return true;
    if (!reader->path)
        reader->path = g_strdup(path);
    return strcmp(path, reader->path) == 0 ||
           line_reader_fail(&reader->lines, error,
                            "the path changes to '%s', but the ranges must be of one file", path);
}

static bool find_account(struct table_reader *reader, uint32_t *account, GError **error)
{
    const char *phase = field_of(reader, RANGE_PHASE);

    if (!*phase)
        phase = TRACE_DEFAULT_PHASE;
    *account = GPOINTER_TO_UINT(g_hash_table_lookup(reader->phases, phase)) - 1;
    if (*account != UINT32_MAX)
        return true;
    if (g_hash_table_size(reader->phases) == PHASE_LIMIT)
        return line_reader_fail(&reader->lines, error, "more than %d phases", PHASE_LIMIT);
    *account = simulation_add_account(reader->simulation, phase, NULL);
    g_hash_table_insert(reader->phases, g_strdup(phase), GUINT_TO_POINTER(*account + 1));
    return true;
}

static void clip(struct table_reader *reader, struct access *access)
{
    uint64_t room = reader->file.size - MIN(access->offset, reader->file.size);

    if (access->length <= room)
        return;
    access->length = room;
    if (reader->clipped_rows++ == 0)
        reader->first_clipped_line = reader->lines.number;
}

static bool replay_row(struct table_reader *reader, GError **error)
{
    struct access access = {.count = 1, .opening = reader->opening};
    char *row = whole_row(reader, error);

    if (!row)
        return false;
    csv_split(row, reader->columns.separator, reader->fields);
    if (!g_ascii_isdigit(*field_of(reader, RANGE_OFFSET)) &&
        range_columns_repeated(&reader->columns, reader->fields))
        return true;
    if (!read_number(reader, RANGE_OFFSET, &access.offset, error) ||
        !read_number(reader, RANGE_LENGTH, &access.length, error) || !check_width(reader, error) ||
        !check_path(reader, error) || !find_account(reader, &access.account, error))
        return false;
    clip(reader, &access);
    simulation_read(reader->simulation, &access);
    if (++reader->rows % PROGRESS_STEP == 0)
        progress_update(reader->rows);
    return true;
}

static bool replay_rows(struct table_reader *reader, GError **error)
{
    struct line_reader *lines = &reader->lines;
    bool has_header = false;

    if (!find_columns(reader, &has_header, error) || (!has_header && !replay_row(reader, error)))
        return false;
    while (next_line(lines, error))
        if (!is_blank(lines->text) && !is_comment(lines->text) && !replay_row(reader, error))
            return false;
    if (lines->failed)
        return false;
    return reader->rows || fail(error, "%s: holds no ranges", input_name(lines->input));
}

bool replay_ranges(struct simulation *simulation, struct input *input, uint64_t file_size,
                   GPtrArray *warnings, GError **error)
{
    if (!simulation_admits(simulation, "--size", file_size, error))
        return false;

    struct table_reader reader = {
        .lines = line_reader_for(input),
        .fields = g_ptr_array_new(),
        .joined = g_string_new(NULL),
        .phases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .simulation = simulation,
        .file = {.size = file_size},
    };

    reader.opening = simulation_open(simulation, &reader.file);
    simulation_add_download(simulation, file_size);
    progress_start("Replaying ranges", 0);

    bool replayed = replay_rows(&reader, error);
    if (!replayed)
        simulation_listen(simulation, NULL, NULL);
    simulation_close_all(simulation);
    progress_end();
    if (reader.clipped_rows)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: clipped %" PRIu64 " range%s to --size %" PRIu64
                                        ", first on line %" PRIu64,
                                        input_name(input), reader.clipped_rows,
                                        plural(reader.clipped_rows), file_size,
                                        reader.first_clipped_line));
    line_reader_clear(&reader.lines);
    g_ptr_array_unref(reader.fields);
    g_string_free(reader.joined, true);
    g_hash_table_unref(reader.phases);
    g_free(reader.path);
    return replayed;
}
