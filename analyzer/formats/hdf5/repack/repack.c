#include "analyzer/formats/hdf5/repack/repack.h"

#include "analyzer/record/record.h"

static void clear_remark(void *remark)
{
    free_all(((struct remark *)remark)->subject, ((struct remark *)remark)->text);
}

static GArray *remarks_new(void)
{
    GArray *remarks = array_of(struct remark);
    g_array_set_clear_func(remarks, clear_remark);
    return remarks;
}

void repack_result_free(struct repack_result *result)
{
    if (result)
        free_all(result->differences, result->not_compared, result->warnings, result->version,
                 result);
}

static void take_remark(struct repack_result *result, char kind, const char *subject,
                        const char *text, GError **failure)
{
    if (kind == REMARK_DIFFERENCE || kind == REMARK_NOT_COMPARED)
        array_add(kind == REMARK_DIFFERENCE ? result->differences : result->not_compared,
                  (struct remark){g_strdup(subject), g_strdup(text)});
    else if (kind == REMARK_WARNING)
        strings_add(result->warnings, "%s%s%s", subject, *subject ? ": " : "", text);
    else if (kind == REMARK_ERROR && !*failure)
        error_set(failure, ERROR_INPUT, "%s", text);
    else if (kind == REMARK_DONE)
        result->version = g_strdup(text);
#define TAKE(name)                                                                                 \
    if (kind == REMARK_NUMBER && g_str_equal(subject, #name))                                      \
        result->name = strtoull(text, NULL, 10);
    REPACK_NUMBERS(TAKE)
#undef TAKE
}

static struct repack_result *read_remarks(int descriptor, GError **failure)
{
    struct repack_result *result =
        on_heap((struct repack_result){.differences = remarks_new(),
                                       .not_compared = remarks_new(),
                                       .warnings = pointers_freed_by(g_free)});
    FILE *stream = fdopen(descriptor, "r");
    g_autofree char *first = NULL, *second = NULL;
    size_t first_size = 0, second_size = 0;
    while (getdelim(&first, &first_size, '\0', stream) > 1 &&
           getdelim(&second, &second_size, '\0', stream) > 0)
        take_remark(result, *first, first + 1, second, failure);
    fclose(stream);
    return result;
}

/* However readscope ends, the helper then removes its draft and ends too. */
static void end_with_parent(void *parent)
{
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != *(pid_t *)parent)
        _exit(EXIT_BAD_INPUT);
}

static char **command_for(enum repacker_task task, const struct repack_request *request,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *program = installed_file_find(REPACKER_PROGRAM_NAME, &cause);
    if (!program)
        return fail_null(error, "%s; it is built where libhdf5's headers are installed",
                         cause->message);
    guint chunk_count = request->chunks ? g_strv_length((char **)request->chunks) : 0;
    double seconds = request->step_seconds ? *request->step_seconds : DEFAULT_STEP_SECONDS;
    g_autofree char *folder = g_path_get_dirname(request->output);
    char **command = g_new0(char *, REPACKER_CHUNKS + chunk_count + 1);
    command[0] = program;
    command[REPACKER_TASK] = g_strdup_printf("%d", task);
    command[REPACKER_LIBRARY] = g_strdup(request->library ? request->library : "");
    command[REPACKER_SECONDS] = g_strdup_printf("%.0f", ceil(MIN(seconds, INT32_MAX)));
    command[REPACKER_FIRST] = g_strdup(request->input);
    command[REPACKER_SECOND] = g_strdup(request->output);
    command[REPACKER_DRAFT] =
        g_strdup_printf("%s/.readscope-%08x%08x", folder, g_random_int(), g_random_int());
    command[REPACKER_PAGE_SIZE] = g_strdup_printf("%" PRIu64, request->page_size);
    for (guint i = 0; i < chunk_count; i++)
        command[REPACKER_CHUNKS + i] = g_strdup(request->chunks[i]);
    return command;
}

static struct repack_result *run_helper(enum repacker_task task,
                                        const struct repack_request *request, GError **error)
{
    g_auto(GStrv) command = command_for(task, request, error);
    pid_t parent = getpid(), child;
    int remarks, status = 0;
    if (!command ||
        !g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent,
                                  &parent, &child, NULL, &remarks, NULL, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(RepackResult) result = read_remarks(remarks, &failure);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (result->version)
        return g_steal_pointer(&result);
    if (task != TASK_VERIFY)
        unlink(command[REPACKER_DRAFT]); /* the helper may have been killed */
    if (failure)
        return fail_null(error, "%s", failure->message);
    return fail_null(error, "%s: " REPACKER_PROGRAM_NAME " ended early: %s", request->input,
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gives no reason");
}

struct repack_result *hdf5_repack(const struct repack_request *request, GError **error)
{
    struct stat status;
    if (lstat(request->output, &status) == 0)
        return fail_null(error, "%s: it exists, and repack replaces no file", request->output);
    if (errno != ENOENT || !*request->output || g_str_has_suffix(request->output, "/"))
        return fail_null(error, "%s: %s", request->output, g_strerror(errno));
    enum repacker_task dry = request->encodes_new_chunks ? TASK_REPACK_ENCODED : TASK_REPACK_HOLLOW;
    return run_helper(request->is_hollow ? dry : TASK_REPACK, request, error);
}

struct repack_result *hdf5_verify(const struct repack_request *request, GError **error)
{
    return run_helper(TASK_VERIFY, request, error);
}
