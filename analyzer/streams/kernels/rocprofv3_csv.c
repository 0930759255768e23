/* rocprofv3's PREFIX_kernel_trace.csv, and the PREFIX_hip_api_trace.csv beside it. */
#include "analyzer/streams/kernels/reading.h"

#include "analyzer/input/lines.h"
#include "analyzer/input/row.h"

#define CALLS_CSV "hip_api_trace.csv"

enum {
    TITLE_LINE_LIMIT = 100,
    GUID_SHIFT = 32,
};

enum heading {
    START,
    END,
    CORRELATION,
    KERNEL,
    FUNCTION,
    PROCESS,
    THREAD,
    AGENT,
    GUID, /* where `rocpd convert` put several ranks in one file */
    COUNTER,
    HEADING_COUNT,
};

static const char *const headings[HEADING_COUNT] = {
    "Start_Timestamp", "End_Timestamp", "Correlation_Id", "Kernel_Name", "Function",
    "Process_Id",      "Thread_Id",     "Agent_Id",       "Guid",        "Counter_Name"};

struct sheet {
    struct kernel_reading *reading;
    struct line_reader *lines;
    struct row *row;
    enum heading subject; /* KERNEL or FUNCTION */
    int64_t pid;
    char separator;
    guint width, places[HEADING_COUNT];
};

static bool has(const struct sheet *sheet, enum heading heading)
{
    return sheet->places[heading] < sheet->width;
}

static struct slice field(const struct sheet *sheet, enum heading heading)
{
    const char *text = row_field(sheet->row, sheet->places[heading]);
    return (struct slice){text, strlen(text)};
}

static bool is_heading(const char *text, enum heading heading)
{
    g_autofree char *joined = g_strdelimit(g_strdup(text), " -", '_');
    return g_ascii_strcasecmp(joined, headings[heading]) == 0;
}

static bool take_header(struct sheet *sheet)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        row_start(sheet->row, sheet->lines->text, sheet->separator = *separator);
        if (!sheet->row->is_whole)
            row_continue(sheet->row, "\"");
        sheet->width = sheet->row->fields->len;
        for (enum heading heading = 0; heading < HEADING_COUNT; heading++) {
            sheet->places[heading] = G_MAXUINT;
            for (guint i = sheet->width; i-- > 0;)
                if (is_heading(row_field(sheet->row, i), heading))
                    sheet->places[heading] = i;
        }
        if (has(sheet, START) && has(sheet, END) && has(sheet, CORRELATION))
            return true;
    }
    return false;
}

static bool find_header(struct sheet *sheet, GError **error)
{
    const char *file = sheet->reading->file;
    bool found = false;
    while (!found && sheet->lines->number <= TITLE_LINE_LIMIT &&
           line_reader_next(sheet->lines, error))
        found = take_header(sheet);
    if (sheet->lines->failed)
        return false;
    if (!found)
        return fail_other_format(file,
                                 "neither JSON nor a CSV with Correlation_Id, Start_Timestamp and "
                                 "End_Timestamp in a header within its first 101 lines",
                                 error);
    return (has(sheet, sheet->subject) && !has(sheet, COUNTER)) ||
           fail(error, "%s: %s; give rocprofv3's *_" KERNEL_CSV ", or its folder", file,
                has(sheet, COUNTER)        ? "this CSV has a row for each counter"
                : sheet->subject == KERNEL ? "this CSV has no column Kernel_Name"
                                           : "this CSV has no column Function");
}

/* A spreadsheet rounds a time to 15 digits or fewer, and then its exponent stands for the rest. */
static bool has_every_digit(struct slice text)
{
    const char *point = strchr(text.text, '.'), *exponent = strpbrk(text.text, "eE");
    if (exponent)
        return point && exponent - point - 1 == g_ascii_strtoll(exponent + 1, NULL, 10);
    /* "5.000" may be five thousand. */
    return !point || (!point[1 + strspn(point + 1, "0")] && strlen(point) != strlen(".000"));
}

/* -1 for an empty field. */
static bool get_number(const struct sheet *sheet, enum heading heading, int64_t *value,
                       GError **error)
{
    struct slice text = field(sheet, heading);
    *value = -1;
    return text.length == 0 || slice_to_integer(text, value) ||
           (has_every_digit(text) && slice_to_scaled(text, 0, value)) ||
           line_reader_fail(sheet->lines, error,
                            "%s is '%.*s', and should be a whole number below 2^62, with all its "
                            "digits; if a spreadsheet saved this file, use rocprofv3's own",
                            headings[heading], SHOWN(text));
}

static bool is_header_or_total(const struct sheet *sheet)
{
    const char *start = field(sheet, START).text, *first = row_field(sheet->row, 0);
    return (!is_digit(*start) && is_heading(start, START)) ||
           (field(sheet, sheet->subject).length == 0 &&
            g_ascii_strncasecmp(first, "total", strlen("total")) == 0);
}

static bool check_fields(const struct sheet *sheet, GError **error)
{
    guint count = sheet->row->fields->len;
    if (!sheet->row->is_whole)
        return line_reader_fail(sheet->lines, error,
                                "the row is cut short, or has a line break, inside quotes");
    if (count <= MAX(sheet->places[START], sheet->places[END]) ||
        count <= sheet->places[CORRELATION])
        return line_reader_fail(sheet->lines, error, "the row is cut short");
    for (guint i = sheet->width; i < count; i++)
        if (*row_field(sheet->row, i))
            return line_reader_fail(sheet->lines, error, "has %u fields, but the header has %u",
                                    count, sheet->width);
    return field(sheet, sheet->subject).length > 0 ||
           line_reader_fail(sheet->lines, error, "has no %s; if it is a total or a note, delete it",
                            headings[sheet->subject]);
}

static bool take_row(struct sheet *sheet, GError **error)
{
    if (is_header_or_total(sheet))
        return true;
    if (!check_fields(sheet, error))
        return false;
    int64_t start_ns, end_ns, correlation, pid, thread;
    if (!get_number(sheet, START, &start_ns, error) || !get_number(sheet, END, &end_ns, error) ||
        !get_number(sheet, CORRELATION, &correlation, error) ||
        !get_number(sheet, PROCESS, &pid, error) || !get_number(sheet, THREAD, &thread, error))
        return false;
    start_ns = end_ns < 0 ? -1 : start_ns;
    struct kernel_run run = {.pid = pid < 0 ? sheet->pid : pid, .pairing_key = correlation};
    if (has(sheet, GUID))
        run.pairing_key ^= (uint64_t)g_str_hash(field(sheet, GUID).text) << GUID_SHIFT;
    if (sheet->subject == FUNCTION) {
        run.call_start_ns = start_ns;
        run.call_ns = end_ns - start_ns;
        run.thread = thread;
        reading_add_hip_call(sheet->reading, run, field(sheet, FUNCTION));
        return true;
    }
    const char *agent = field(sheet, AGENT).text; /* "2", "Agent 2" or "GPU 0" */
    run.device = g_ascii_strtoull(agent + strcspn(agent, G_CSET_DIGITS), NULL, 10);
    run.gpu_start_ns = start_ns;
    run.gpu_ns = end_ns - start_ns;
    run.kernel = reading_kernel(sheet->reading, field(sheet, KERNEL));
    reading_add_execution(sheet->reading, run);
    return true;
}

static bool read_sheet(struct kernel_reading *reading, struct input *input, enum heading subject,
                       int64_t pid, GError **error)
{
    g_auto(LineReader) lines = line_reader_for(input);
    g_auto(Row) row = row_new();
    struct sheet sheet = {reading, &lines, &row, subject, .pid = pid};
    if (!find_header(&sheet, error))
        return false;
    while (line_reader_next(&lines, error)) {
        if (strlen(lines.text) < lines.length)
            return line_reader_fail(&lines, error, "has a zero byte, so it is damaged");
        if (!lines.text[strspn(lines.text, " \t,;|\"")] || lines.text[0] == '#')
            continue;
        row_start(&row, lines.text, sheet.separator);
        if (!take_row(&sheet, error))
            return false;
    }
    return !lines.failed;
}

/* The file of the same rank's calls, plain or gzipped; or NULL. */
static char *find_calls(const char *path)
{
    const char *ending = g_strrstr(path, KERNEL_CSV);
    static const char *const packings[] = {"", ".gz"};
    for (size_t i = 0; ending && i < G_N_ELEMENTS(packings); i++) {
        g_autofree char *calls =
            g_strdup_printf("%.*s" CALLS_CSV "%s", (int)(ending - path), path, packings[i]);
        if (g_file_test(calls, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&calls);
    }
    return NULL;
}

bool read_rocprofv3_csv(struct kernel_reading *reading, struct input *input, GError **error)
{
    /* Only rocprofv3's default path, HOST/PID_kernel_trace.csv, tells whose executions they are. */
    const char *path = reading->file;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *host = NULL;
    int64_t pid = KERNEL_NO_PID;
    size_t digits = strspn(name, G_CSET_DIGITS);
    if (g_str_has_prefix(name + digits, "_" KERNEL_CSV) &&
        slice_to_integer((struct slice){name, digits}, &pid))
        host = g_path_get_basename(folder);
    if (host && (!g_ascii_isalpha(*host) || strcasestr(host, "rank")))
        *host = '\0';
    if (!read_sheet(reading, input, KERNEL, pid, error))
        return false;

    char *calls_path = find_calls(path);
    if (calls_path) {
        g_ptr_array_add(reading->trace->files, calls_path);
        g_autoptr(Input) calls = input_open(reading->file = calls_path, error);
        if (!calls || !read_sheet(reading, calls, FUNCTION, pid, error))
            return false;
    }
    if (reading_end_source(reading, KERNELS_ROCPROFV3, host, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}
