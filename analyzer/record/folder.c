#include "analyzer/record/folder.h"

#include "common/trace/writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MANIFEST_LIMIT = 512,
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
    if (!resolved) {
        error_set(error, ERROR_INPUT, "%s: cannot write a trace there: %s: %s", output, parent,
                  g_strerror(errno));
        return NULL;
    }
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

static GPtrArray *list_names(DIR *folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(folder));)
        g_ptr_array_add(names, g_strdup(entry->d_name));
    return names;
}

/* This and the next three return 0 or an errno. */
static int remove_own_files(int folder, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (is_own_file(folder, name) && unlinkat(folder, name, 0) != 0 && errno != ENOENT)
            return errno;
    }
    return 0;
}

static int replace_manifest(int folder, const char *manifest)
{
    g_autofree char *random = g_uuid_string_random();
    g_autofree char *draft = g_strconcat("." TRACE_MANIFEST_NAME ".", random, NULL);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    errno = ENOSPC;
    bool written = write(fd, manifest, strlen(manifest)) == (ssize_t)strlen(manifest);
    if (close(fd) == 0 && written && renameat(folder, draft, folder, TRACE_MANIFEST_NAME) == 0)
        return 0;
    int cause = errno;
    unlinkat(folder, draft, 0);
    return cause;
}

/*
 * The folder is listed before the manifest is read. No rank writes until the manifest has its id,
 * so if it still has another, everything listed is old, however long this rank takes to delete it.
 */
static int join_or_replace(DIR *folder, const char *id)
{
    g_autoptr(GPtrArray) names = list_names(folder);
    g_autofree char *wanted =
        g_strdup_printf(TRACE_MANIFEST_PREFIX "%d\nid %s\n", TRACE_VERSION, id);
    char found[MANIFEST_LIMIT + 1] = {0};
    int fd = dirfd(folder);
    read_start(fd, TRACE_MANIFEST_NAME, found, MANIFEST_LIMIT);
    if (strcmp(found, wanted) == 0)
        return 0;
    if (!g_str_has_prefix(found, TRACE_MANIFEST_PREFIX))
        return ENOTEMPTY;
    int cause = remove_own_files(fd, names);
    return cause ? cause : replace_manifest(fd, wanted);
}

static int claim(const char *folder, const char *id)
{
    int cause = -trace_folder_ensure(folder, id);
    if (cause)
        return cause;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return errno;
    cause = join_or_replace(listing, id);
    closedir(listing);
    return cause;
}

bool folder_claim(const char *folder, const char *id, GError **error)
{
    int cause = claim(folder, id);
    if (!cause)
        return true;
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        return fail(error,
                    "%s: is a symbolic link, which record never follows; name another "
                    "place with -o",
                    folder);
    if (cause == ENOTEMPTY || (cause == ENOTDIR && g_file_test(folder, G_FILE_TEST_EXISTS)))
        return fail(error,
                    "%s: exists and is not a trace, so it is left alone; name another place "
                    "with -o",
                    folder);
    return fail(error, "%s: cannot write a trace there: %s", folder, g_strerror(cause));
}
