#include "analyzer/base/output_file.h"

static bool is_file(const char *path, const struct stat *wanted)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == wanted->st_dev &&
           status.st_ino == wanted->st_ino;
}

static bool spares_inputs(const struct output_file *file, const struct stat *old,
                          const char *const *inputs, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->target);
    struct stat folder_status;
    bool has_folder = stat(folder, &folder_status) == 0;
    for (; inputs && *inputs; inputs++) {
        const char *input = g_str_equal(*inputs, "-") ? "/dev/stdin" : *inputs;
        if (is_file(input, old) || (has_folder && is_file(input, &folder_status)))
            return fail(error, "%s: writing here would overwrite the input %s", file->path, input);
    }
    return true;
}

static char *draft_name(const struct output_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->target);
    return g_strdup_printf("%s/.readscope-%08x%08x", folder, g_random_int(), g_random_int());
}

/* A file with no name leaves nothing behind, however this process ends. */
static int open_draft(struct output_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->target);
    int fd = access("/proc/self/fd", X_OK) == 0
                 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)
                 : -1;
    if (fd >= 0)
        return fd;
    g_autofree char *draft = draft_name(file);
    fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        file->draft = g_steal_pointer(&draft);
    return fd;
}

static bool open_stream(struct output_file *file, const char *const *inputs, GError **error)
{
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    if (exists && (!S_ISREG(old.st_mode) || g_str_equal(file->path, "/dev/stdout"))) {
        file->stream = fopen(file->path, "ae");
        return file->stream || fail_errno(error, file->path);
    }

    char resolved[PATH_MAX];
    file->target = g_strdup(exists && realpath(file->path, resolved) ? resolved : file->path);
    if (exists && !spares_inputs(file, &old, inputs, error))
        return false;
    int fd = exists && access(file->target, W_OK) != 0 ? -1 : open_draft(file);
    if (fd < 0)
        return fail_errno(error, file->path);
    if (exists)
        fchmod(fd, old.st_mode & 0777);
    file->stream = fdopen(fd, "w");
    return file->stream || fail_errno(error, file->path);
}

struct output_file *output_file_open(const char *path, const char *const *inputs, GError **error)
{
    g_autoptr(OutputFile) file = g_new0(struct output_file, 1);
    file->path = g_strdup(path);
    return open_stream(file, inputs, error) ? g_steal_pointer(&file) : NULL;
}

static bool name_draft(struct output_file *file)
{
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
    g_autofree char *draft = draft_name(file);
    if (linkat(AT_FDCWD, source, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) != 0)
        return false;
    file->draft = g_steal_pointer(&draft);
    return true;
}

/* After a write that failed, stdio forgets why; another attempt brings the cause back. */
static bool flush(FILE *stream)
{
    if (ferror(stream))
        fputc('\n', stream);
    errno = EIO;
    return fflush(stream) == 0 && !ferror(stream);
}

bool output_file_sync(struct output_file *file, GError **error)
{
    return (flush(file->stream) && (!file->target || fsync(fileno(file->stream)) == 0)) ||
           fail_errno(error, file->path);
}

bool output_file_commit(struct output_file *file, GError **error)
{
    if (!output_file_sync(file, error))
        return false;
    if (!file->target)
        return true;
    if ((!file->draft && !name_draft(file)) || rename(file->draft, file->target) != 0)
        return fail_errno(error, file->path);
    g_clear_pointer(&file->draft, g_free);
    return true;
}

void output_file_free(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    if (file->draft)
        unlink(file->draft);
    free_all(file->path, file->target, file->draft, file);
}

bool output_file_write(const char *path, const char *const *inputs, const char *bytes, size_t size,
                       GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, inputs, error);
    if (!file)
        return false;
    fwrite(bytes, 1, size, file->stream);
    return output_file_commit(file, error);
}

bool output_finish_stdout(GError **error)
{
    return flush(stdout) || (errno != EPIPE && fail_errno(error, "standard output"));
}
