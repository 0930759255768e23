/* Makes a folder this run's trace. Any number of ranks, on any hosts, may do so at once. */
#include "analyzer/record/session.h"

#include "analyzer/trace/trace.h"

#include <fnmatch.h>
#include <sys/file.h>

enum {
    LONGEST_MAGIC = 32,
};

/* A trace's own files, by name and by how they start. A kill may have cut that start short. */
static const struct {
    const char *glob, *magic;
} OWN_FILES[] = {
    {"*-*-[0-9]*" TRACE_FILE_SUFFIX, TRACE_FILE_MAGIC},
    {"[0-9][0-9][0-9][0-9][0-9][0-9]*" TRACE_SITES_SUFFIX, ""},
    {"*.map", "RSCOPMAP"},
    {"*.symbols", "readscope symbols "},
};

char *folder_locate(const char *output, GError **error)
{
    g_autofree char *trimmed = g_strdup(output);
    for (size_t length = strlen(trimmed); length > 1 && trimmed[length - 1] == '/'; length--)
        trimmed[length - 1] = '\0';
    g_autofree char *parent = g_path_get_dirname(trimmed), *name = g_path_get_basename(trimmed);
    g_autofree char *resolved = realpath(parent, NULL);
    if (!resolved)
        return fail_null(error, "%s: cannot write a trace there: %s: %s", output, parent,
                         g_strerror(errno));
    return g_canonicalize_filename(name, resolved);
}

/* Returns how many bytes the start of a regular file gave, or -1. */
static ssize_t read_start(int folder, const char *name, char *buffer, size_t size)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t count = read(fd, buffer, size);
    close(fd);
    return count;
}

static bool is_own_file(int folder, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OWN_FILES); i++) {
        if (fnmatch(OWN_FILES[i].glob, name, 0) != 0)
            continue;
        char start[LONGEST_MAGIC];
        ssize_t count = read_start(folder, name, start, strlen(OWN_FILES[i].magic));
        return count >= 0 && memcmp(start, OWN_FILES[i].magic, count) == 0;
    }
    return false;
}

static GPtrArray *list_names(const char *folder)
{
    GPtrArray *names = pointers_freed_by(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    return names;
}

/* Returns 0 or an errno. */
static int remove_own_files(int folder, const GPtrArray *names)
{
    FOR_EACH_POINTER(const char, name, names)
        if (is_own_file(folder, name) && unlinkat(folder, name, 0) != 0 && errno != ENOENT)
            return errno;
    return 0;
}

static char *read_manifest(int folder)
{
    char *text = g_malloc0(TRACE_MANIFEST_HEAD_SIZE);
    read_start(folder, TRACE_MANIFEST_NAME, text, TRACE_MANIFEST_HEAD_SIZE - 1);
    return text;
}

static bool has_id(const char *manifest, const char *id)
{
    g_autofree char *line = g_strdup_printf("\nid %s\n", id);
    const char *rest = text_after(manifest, TRACE_MANIFEST_PREFIX);
    uint64_t version;
    return rest && (rest = text_parse_number(rest, &version)) && version <= TRACE_VERSION &&
           g_str_has_prefix(rest, line);
}

static bool has_drawn_id(const char *manifest)
{
    g_auto(GStrv) lines = g_strsplit(manifest, "\n", 3);
    return lines[1] && g_str_has_prefix(lines[1], "id ") && g_uuid_string_is_valid(lines[1] + 3);
}

/* Ranks of an unknown launcher each draw an id, and must not take turns at a trace. */
static bool check_unused(const char *folder, const char *manifest, const char *id, GError **error)
{
    g_autoptr(GArray) writers = trace_find_writers(folder, 0);
    int32_t rank = g_uuid_string_is_valid(id) ? environment_rank(environ) : -1;
    FOR_EACH(const struct trace_writer_state, state, writers) {
        const struct trace_file_header *header = &state->header;
        if (header->stamp != trace_manifest_stamp(manifest))
            continue; /* a rank of this run may have replaced the trace since */
        if (state->running_pid)
            return fail(error,
                        "%s: is still being written, by process %u on %s, so it is left alone; "
                        "name another place with -o, or share it with the same --job ID",
                        folder, state->running_pid, header->host);
        if (rank >= 0 && header->rank >= 0 && header->rank != rank && has_drawn_id(manifest))
            return fail(error,
                        "%s: is the trace of rank %d, and rank %d has no job id to join it by, so "
                        "it is left alone; give all ranks the same --job ID",
                        folder, header->rank, rank);
    }
    return true;
}

static bool refuse(const char *folder, int cause, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return fail(
            error, "%s: is a symbolic link, which record never follows; name another place with -o",
            folder);
    if (cause == ENOTEMPTY || (cause == ENOTDIR && g_file_test(folder, G_FILE_TEST_EXISTS)))
        return fail(
            error, "%s: exists and is not a trace, so it is left alone; name another place with -o",
            folder);
    return fail(error, "%s: cannot write a trace there: %s", folder, g_strerror(cause));
}

/*
 * The folder is listed before the manifest is read. No rank writes until the manifest has its id,
 * so if it still has another, everything listed is old, however long this rank takes to delete it.
 */
static bool join_or_replace(int fd, const char *folder, const char *id, GError **error)
{
    g_autoptr(GPtrArray) names = list_names(folder);
    g_autofree char *found = read_manifest(fd);
    if (has_id(found, id))
        return true;
    if (!g_str_has_prefix(found, TRACE_MANIFEST_PREFIX))
        return refuse(folder, ENOTEMPTY, error);
    if (!check_unused(folder, found, id, error))
        return false;
    int cause = remove_own_files(fd, names);
    cause = cause ? cause : -trace_manifest_write(fd, folder, id, true);
    return !cause || refuse(folder, cause, error);
}

int folder_claim(const char *folder, const char *id, GError **error)
{
    int cause = -trace_folder_ensure(folder, id);
    int fd = cause ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        refuse(folder, cause ? cause : errno, error);
        return -1;
    }
    /* Where the file system has no locks, two runs can collide only if they start at one moment. */
    g_autofree char *manifest = read_manifest(fd);
    flock(fd, has_id(manifest, id) ? LOCK_SH : LOCK_EX);
    if (join_or_replace(fd, folder, id, error))
        return fd;
    close(fd);
    return -1;
}
