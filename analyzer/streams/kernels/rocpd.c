/*
 * rocprofv3's database. Each process has tables of its own, whose names end in its UUID. An event's
 * stack_id is what the other forms call its correlation id; its correlation_id is the user's own.
 */
#include "analyzer/streams/kernels/reading.h"

#include "analyzer/base/regular_file.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum {
    /* A file's views are programs, which need not end. Honest ones take a step or two a byte. */
    STEPS_AT_A_TIME = 1000,
    STEPS_FOR_A_BYTE = 100,
    SMALLEST_ROW = 8,
    PROCESS_SHIFT = 40,
};

enum result {
    NAME,
    START,
    END,
    CORRELATION,
    PID,
    PLACE, /* an execution's device, or a call's thread */
};

struct queries {
    const char *executions, *calls, *host;
};

/* '@' stands for the ending of the tables' names. */
static const struct queries BY_TABLES = {
    "SELECT coalesce(nullif(S.display_name, ''), S.kernel_name), K.start, K.\"end\","
    " coalesce(nullif(E.stack_id, 0), E.correlation_id), coalesce(P.pid, K.pid),"
    " coalesce(A.type_index, K.agent_id) FROM \"rocpd_kernel_dispatch@\" K"
    " LEFT JOIN \"rocpd_info_kernel_symbol@\" S ON S.id = K.kernel_id"
    " LEFT JOIN \"rocpd_event@\" E ON E.id = K.event_id"
    " LEFT JOIN \"rocpd_info_process@\" P ON P.id = K.pid"
    " LEFT JOIN \"rocpd_info_agent@\" A ON A.id = K.agent_id",
    "SELECT S.string, R.start, R.\"end\", coalesce(nullif(E.stack_id, 0), E.correlation_id),"
    " coalesce(P.pid, R.pid), coalesce(T.tid, R.tid) FROM \"rocpd_region@\" R"
    " JOIN \"rocpd_string@\" S ON S.id = R.name_id"
    " LEFT JOIN \"rocpd_event@\" E ON E.id = R.event_id"
    " LEFT JOIN \"rocpd_info_process@\" P ON P.id = R.pid"
    " LEFT JOIN \"rocpd_info_thread@\" T ON T.id = R.tid WHERE S.string GLOB 'hip*'",
    "SELECT hostname FROM \"rocpd_info_node@\"",
};

/* The tables of schema 4 differ, and these views hide that. */
static const struct queries BY_VIEWS = {
    "SELECT name, start, \"end\", stack_id, pid, agent_type_index FROM kernels",
    "SELECT name, start, \"end\", stack_id, pid, tid FROM regions WHERE name GLOB 'hip*'",
    "SELECT hostname FROM processes",
};

struct database {
    struct kernel_reading *reading;
    sqlite3 *handle;
    int64_t steps_left, rows_left;
};

static int count_steps(void *context)
{
    struct database *database = context;
    return (database->steps_left -= STEPS_AT_A_TIME) < 0;
}

static bool fail_database(const struct database *database, GError **error)
{
    if (database->steps_left < 0 || database->rows_left < 0)
        return fail(error, "its views do more work than the limit for an SQLite file of its size");
    return fail(error, "this SQLite database cannot be read as rocprofv3's: %s",
                sqlite3_errmsg(database->handle));
}

static sqlite3_stmt *prepare(const struct database *database, const char *query, const char *ending)
{
    g_autoptr(GString) quoted = g_string_new(ending);
    g_autoptr(GString) text = g_string_new(query);
    g_string_replace(quoted, "\"", "\"\"", 0);
    g_string_replace(text, "@", quoted->str, 0);
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->handle, text->str, -1, &statement, NULL);
    return statement;
}

/* -1 where there is none. */
static int64_t number(sqlite3_stmt *row, enum result column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? -1
               : CLAMP(sqlite3_column_int64(row, column), -1, SLICE_INTEGER_LIMIT);
}

static const char *text_of(sqlite3_stmt *row)
{
    return (const char *)sqlite3_column_text(row, NAME) ?: "";
}

static void take_row(struct kernel_reading *reading, sqlite3_stmt *row, bool is_call)
{
    struct slice name = {text_of(row), strlen(text_of(row))};
    int64_t start_ns = number(row, END) < 0 ? -1 : number(row, START);
    int64_t correlation = number(row, CORRELATION);
    struct kernel_run run = {.pid = number(row, PID)};
    run.pairing_key = correlation > 0 ? (uint64_t)run.pid << PROCESS_SHIFT ^ correlation : is_call;
    if (is_call) {
        run.call_start_ns = start_ns;
        run.call_ns = number(row, END) - start_ns;
        run.thread = number(row, PLACE);
        reading_add_hip_call(reading, run, name);
    } else {
        run.gpu_start_ns = start_ns;
        run.gpu_ns = number(row, END) - start_ns;
        run.device = CLAMP(number(row, PLACE), 0, UINT16_MAX);
        run.kernel = reading_kernel(reading, name);
        reading_add_execution(reading, run);
    }
}

static bool read_rows(struct database *database, const char *query, const char *ending,
                      bool is_call, GError **error)
{
    g_autoptr(sqlite3_stmt) rows = prepare(database, query, ending);
    int status = SQLITE_ERROR;
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW && database->rows_left-- > 0)
        take_row(database->reading, rows, is_call);
    return status == SQLITE_DONE || fail_database(database, error);
}

static bool read_process(struct database *database, const struct queries *queries,
                         const char *ending, GError **error)
{
    g_autoptr(sqlite3_stmt) host = prepare(database, queries->host, ending);
    return read_rows(database, queries->executions, ending, false, error) &&
           read_rows(database, queries->calls, ending, true, error) &&
           reading_end_source(database->reading, KERNELS_ROCPROFV3,
                              host && sqlite3_step(host) == SQLITE_ROW ? text_of(host) : NULL,
                              error);
}

static bool read_database(struct database *database, GError **error)
{
    g_autoptr(sqlite3_stmt) tables =
        prepare(database,
                "SELECT substr(name, length('rocpd_kernel_dispatch') + 1) FROM sqlite_master"
                " WHERE type = 'table' AND name GLOB 'rocpd_kernel_dispatch*' ORDER BY name",
                "");
    g_autoptr(GPtrArray) endings = pointers_freed_by(g_free);
    int status = SQLITE_ERROR;
    while (tables && (status = sqlite3_step(tables)) == SQLITE_ROW) {
        g_autoptr(sqlite3_stmt) trial = prepare(database, BY_TABLES.executions, text_of(tables));
        if (trial)
            g_ptr_array_add(endings, g_strdup(text_of(tables)));
    }
    if (status != SQLITE_DONE)
        return fail_database(database, error);
    FOR_EACH_POINTER(const char, ending, endings)
        if (!read_process(database, &BY_TABLES, ending, error))
            return false;
    return endings->len > 0 || read_process(database, &BY_VIEWS, "", error);
}

bool read_rocpd(struct kernel_reading *reading, const char *path, GError **error)
{
    g_auto(RegularFile) file = regular_file_open(path, NULL);
    if (strcmp(path, "-") == 0 || file.descriptor < 0 || !regular_file_holds(&file, 0, "SQLite"))
        return fail(error,
                    "%s: an SQLite database is read only as a plain file, not packed or piped",
                    reading->file);
    /* A name that starts with "file:" would be taken for a URI. */
    g_autofree char *local = g_strconcat(*path == '/' ? "" : "./", path, NULL);
    g_autoptr(sqlite3) handle = NULL;
    int status = sqlite3_open_v2(local, &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK)
        return fail(error, "%s: %s", path, sqlite3_errstr(status));
    g_autofree char *log_path = g_strconcat(path, "-wal", NULL);
    g_auto(RegularFile) log = regular_file_open(log_path, NULL);
    int64_t size = (int64_t)(file.size + (log.descriptor < 0 ? 0 : log.size));
    struct database database = {reading, handle, size * STEPS_FOR_A_BYTE, size / SMALLEST_ROW};
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, JSON_TOKEN_LIMIT);
    sqlite3_progress_handler(handle, STEPS_AT_A_TIME, count_steps, &database);
    if (read_database(&database, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}
