/* Each file is audited by a readscope of its own, so that nothing in one can stop the rest. */
#include "analyzer/base/cores.h"
#include "analyzer/formats/hdf5/archive/archive.h"

#include <sys/prctl.h>

struct work {
    const struct archive_request *request;
    GPtrArray *paths; /* of this shard */
    GPtrArray *rows;
    char **environment;
    _Atomic size_t next, done;
};

struct archive *archive_new(void)
{
    return on_heap((struct archive){.shards = array_of(uint64_t),
                                    .rows = pointers_freed_by(json_decref),
                                    .warnings = pointers_freed_by(g_free)});
}

void archive_free(struct archive *archive)
{
    free_all(archive->folder, archive->listing, archive->shards, archive->rows, archive->warnings,
             archive);
}

bool archive_parse_shard(const char *text, struct archive_request *request, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    if (g_strv_length(parts) != 2 || !parse_count(parts[0], &request->shard, NULL) ||
        !parse_count(parts[1], &request->shard_count, NULL) || request->shard_count == 0 ||
        request->shard_count > UINT32_MAX || request->shard > request->shard_count)
        return fail_usage(error, "--shard: '%s' is not I/N, such as 3/16, with I at most N", text);
    request->shard %= request->shard_count;
    return true;
}

static json_t *text_value(const char *text)
{
    g_autofree char *valid = escaped(escape_utf8, text);
    return json_string(valid);
}

/* What the audit printed last, and the first fault that it warned of, without the file's name. */
static char *failure_of(const char *path, const char *messages, int status)
{
    g_autofree char *name = escaped(escape_terminal, path);
    g_autoptr(GString) text = g_string_new(messages);
    g_autofree char *subject = g_strconcat(": ", name, ": ", NULL);
    g_string_replace(text, subject, ": ", 0);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    const char *fault = NULL;
    for (char **line = lines; *line; line++) {
        static const char ERROR[] = "readscope: error: ", WARNING[] = "readscope: warning: ";
        if (!fault && g_str_has_prefix(*line, WARNING))
            fault = *line + strlen(WARNING);
        if (g_str_has_prefix(*line, ERROR))
            return g_strconcat(*line + strlen(ERROR), fault ? ". The first fault: " : NULL, fault,
                               NULL);
    }
    return WIFSIGNALED(status)
               ? g_strconcat("its audit was stopped by a signal: ", strsignal(WTERMSIG(status)),
                             NULL)
               : g_strdup("its audit gave no result");
}

static void end_with_parent(UNUSED void *nothing)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* Gives NULL, or why there is no result. */
static char *run_audit(const struct work *work, const char *path, json_t **result)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup("this folder cannot be listed");
    const char *const START[] = {"/proc/self/exe", "hdf5", "audit", "--format=json"};
    const char *const end[] = {"--", path, work->request->dataset};
    g_autoptr(GArray) words = g_array_new(TRUE, FALSE, sizeof(char *));
    g_array_append_vals(words, START, COUNT_OF(START));
    g_array_append_vals(words, work->request->options,
                        g_strv_length((char **)work->request->options));
    g_array_append_vals(words, end, COUNT_OF(end));
    char **command = (char **)words->data;

    g_autofree char *output = NULL, *messages = NULL;
    g_autoptr(GError) error = NULL;
    int status;
    if (!g_spawn_sync(NULL, command, work->environment, G_SPAWN_DEFAULT, end_with_parent, NULL,
                      &output, &messages, &status, &error))
        return g_strdup(error->message);
    *result = status == 0 ? json_loads(output, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    return *result ? NULL : failure_of(path, messages, status);
}

static json_t *row_of(const struct work *work, const char *path)
{
    static const char *const KEPT[] = {"dataset",   "libhdf5", "cost",     "findings", "command",
                                       "predicted", "sampled", "warnings", "refusals", "complete"};
    json_t *row = json_object();
    json_auto_t *result = NULL;
    g_autofree char *failure = run_audit(work, path, &result);
    json_object_set_new(row, "path", text_value(path));
    if (failure)
        json_object_set_new(row, "error", text_value(failure));
    for (size_t i = 0; i < G_N_ELEMENTS(KEPT); i++)
        json_object_set(row, KEPT[i], json_object_get(result, KEPT[i]));
    return row;
}

static void take_files(void *context, UNUSED unsigned core)
{
    struct work *work = context;
    for (size_t i; (i = work->next++) < work->paths->len; progress_update(++work->done))
        work->rows->pdata[i] = row_of(work, work->paths->pdata[i]);
}

struct archive *archive_audit(const struct archive_request *request, GError **error)
{
    g_autoptr(GPtrArray) all = archive_list(request->folder, &request->filter, error);
    if (!all)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GChecksum) listing = g_checksum_new(G_CHECKSUM_SHA1);
    for (guint i = 0; i < all->len; i++) {
        /* Machines may have the archive in different places. */
        const char *name = (char *)all->pdata[i] + strlen(request->folder);
        name += strspn(name, "/");
        g_checksum_update(listing, (const guchar *)name, strlen(name) + 1);
        if (i % request->shard_count == request->shard)
            g_ptr_array_add(paths, all->pdata[i]);
    }
    struct archive *archive = archive_new();
    archive->folder = g_strdup(request->folder);
    archive->listing = g_strdup(g_checksum_get_string(listing));
    archive->shard_count = request->shard_count;
    g_array_append_val(archive->shards, request->shard);
    g_ptr_array_set_size(archive->rows, paths->len);

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "READSCOPE_THREADS", "1", true);
    struct work work = {request, paths, archive->rows, environment, 0, 0};
    progress_start("Auditing", paths->len);
    on_cores(CLAMP(paths->len, 1, core_count()), take_files, &work);
    progress_end();
    return archive;
}
