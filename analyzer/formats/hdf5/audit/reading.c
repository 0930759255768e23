#include "analyzer/formats/hdf5/audit/audit.h"

#include "analyzer/formats/hdf5/reader/protocol.h"
#include "analyzer/record/record.h"

static char *decimal(uint64_t number)
{
    return g_strdup_printf("%" PRIu64, number);
}

static char *explain_failure(struct record_result result, const char *error_file)
{
    if (result.signal == SIGALRM)
        return g_strdup("libhdf5 did not finish in time; --timeout gives it longer");
    if (result.signal)
        return g_strdup_printf("libhdf5 was stopped by a signal: %s", strsignal(result.signal));
    char *reason = NULL;
    if (g_file_get_contents(error_file, &reason, NULL, NULL))
        return reason;
    return g_strdup_printf(READER_PROGRAM_NAME " exited with status %d", result.exit_code);
}

bool audit_record_reading(struct audit *audit, const char *trace,
                          const struct scratch_folder *scratch, GError **error)
{
    if (!record_is_supported(error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) command = g_new0(char *, READER_ARGUMENT_COUNT + 1);
    command[0] = installed_file_find(READER_PROGRAM_NAME, &cause);
    if (!command[0])
        return fail(error, "%s; it is built where libhdf5's headers are installed", cause->message);

    command[READER_FILE] = g_strdup(audit->path);
    command[READER_DATASET] = g_strdup(audit->dataset_path ? audit->dataset_path : "");
    command[READER_ROWS] = decimal(audit->settings.rows);
    command[READER_CHUNK_CACHE] =
        audit->sets_chunk_cache ? decimal(audit->settings.chunk_cache) : g_strdup("");
    command[READER_PAGE_BUFFER] = decimal(audit->page_buffer);
    command[READER_SECONDS] = decimal(ceil(MIN(audit->seconds, INT32_MAX)));
    command[READER_LIBRARY] = g_strdup(audit->library);
    command[READER_ERROR_FILE] = g_build_filename(scratch->path, "error", NULL);

    struct record_options options = {.output = trace, .loads = TRACE_LOADS_OFF};
    struct record_result result = record_program(&options, command, &cause);
    scratch_folder_guard(scratch);
    if (cause)
        return fail(error, "%s", cause->message);
    if (result.exit_code == 0)
        return true;
    g_autofree char *reason = explain_failure(result, command[READER_ERROR_FILE]);
    if (result.exit_code != READER_FAILED_TO_READ || audit->settings.only_this_dataset)
        return fail(error, "%s: %s", audit->path, reason);
    audit->read_failure = g_steal_pointer(&reason);
    return true;
}
