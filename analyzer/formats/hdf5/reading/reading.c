#include "analyzer/formats/hdf5/reading/reading.h"

#include "analyzer/record/record.h"

static void add_step(GByteArray *script, enum step_kind kind, const void *bytes, uint32_t size)
{
    static const uint8_t PADDING[sizeof(uint64_t)];
    struct step step = {kind, size + -size % sizeof PADDING};
    g_byte_array_append(script, (const uint8_t *)&step, sizeof step);
    g_byte_array_append(script, bytes, size);
    g_byte_array_append(script, PADDING, step.size - size);
}

void script_add(GByteArray *script, enum step_kind kind, const char *text)
{
    add_step(script, kind, text, text ? strlen(text) + 1 : 0);
}

void script_add_read(GByteArray *script, const struct span *spans, unsigned rank)
{
    add_step(script, STEP_READ, spans, rank * sizeof *spans);
}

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

bool reading_record(const struct reading_setup *setup, const char *path, const GByteArray *script,
                    const char *trace, const struct scratch_folder *scratch,
                    struct reading_result *result, GError **error)
{
    *result = (struct reading_result){0};
    if (!record_is_supported(error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) command = g_new0(char *, READER_ARGUMENT_COUNT + 1);
    command[0] = installed_file_find(READER_PROGRAM_NAME, &cause);
    if (!command[0])
        return fail(error, "%s; it is built where libhdf5's headers are installed", cause->message);

    command[READER_FILE] = g_strdup(path);
    command[READER_SCRIPT] = g_build_filename(scratch->path, "script", NULL);
    command[READER_ROWS] = decimal(setup->rows);
    command[READER_CHUNK_CACHE] =
        setup->sets_chunk_cache ? decimal(setup->chunk_cache) : g_strdup("");
    command[READER_PAGE_BUFFER] = decimal(setup->page_buffer);
    command[READER_SIEVES] = decimal(setup->sieves);
    command[READER_AS_STORED] = decimal(setup->as_stored);
    command[READER_SECONDS] = decimal(ceil(MIN(setup->seconds, INT32_MAX)));
    command[READER_LIBRARY] = g_strdup(setup->library);
    command[READER_FACTS_FILE] = g_build_filename(scratch->path, "facts", NULL);
    command[READER_ERROR_FILE] = g_build_filename(scratch->path, "error", NULL);
    unlink(command[READER_ERROR_FILE]);
    if (!g_file_set_contents_full(command[READER_SCRIPT], (const char *)script->data, script->len,
                                  G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;

    /* A job of its own, lest it be taken for one rank of the batch job that runs it. */
    g_autofree char *job = g_uuid_string_random();
    struct record_options options = {.output = trace, .loads = TRACE_LOADS_OFF, .job = job};
    struct record_result ending = record_program(&options, command, &cause);
    scratch_folder_guard(scratch);
    if (cause)
        return fail(error, "%s", cause->message);
    g_autofree char *facts = NULL;
    gsize size = 0;
    if (g_file_get_contents(command[READER_FACTS_FILE], &facts, &size, NULL))
        memcpy(&result->library, facts, MIN(size, sizeof result->library));
    if (ending.exit_code == 0)
        return true;
    /* A signal that was meant for this process went to the reader. */
    if (ending.signal == SIGINT || ending.signal == SIGTERM || ending.signal == SIGHUP)
        raise(ending.signal);
    result->failed_to_read = ending.exit_code == READER_FAILED_TO_READ;
    g_autofree char *reason = explain_failure(ending, command[READER_ERROR_FILE]);
    return fail(error, "%s", reason);
}

bool reading_ask_library(const struct reading_setup *setup, const struct scratch_folder *scratch,
                         struct library_facts *library, GError **error)
{
    g_autoptr(GByteArray) script = g_byte_array_new();
    script_add(script, STEP_PHASE, "none");
    struct reading_result result;
    bool is_usable = reading_record(setup, "", script, scratch->trace, scratch, &result, error);
    *library = result.library;
    return is_usable;
}
