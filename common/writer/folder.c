/* Creates a trace folder. Any number of processes, on any hosts, may do so at once. */
#include "common/clock.h"
#include "common/writer/writer.h"

#include <dirent.h>

#define DRAFT_PREFIX "." TRACE_MANIFEST_NAME "."

static bool has_manifest(const char *folder)
{
    char path[PATH_MAX], start[sizeof TRACE_MANIFEST_PREFIX] = {0};
    text_format(path, sizeof path, "%s/" TRACE_MANIFEST_NAME, folder);
    raw_read_file(path, start, sizeof start - 1);
    return text_after(start, TRACE_MANIFEST_PREFIX) != NULL;
}

/* Other processes' drafts of the manifest do not count. */
static bool is_empty(long folder)
{
    _Alignas(struct dirent64) char entries[1024] = {0};
    long size;
    while ((size = raw_syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                !text_after(entry->d_name, DRAFT_PREFIX))
                return false;
            at += entry->d_reclen;
        }
    }
    return size == 0;
}

uint64_t trace_manifest_stamp(const char *manifest)
{
    uint64_t stamp = 0;
    const char *number = text_past(manifest, TRACE_MANIFEST_STAMP);
    return number && text_parse_number(number, &stamp) ? stamp : 0;
}

/*
 * The manifest appears whole or not at all. Ranks that race to replace it must agree on the stamp,
 * so it comes from the id and the place; without an id, the first writer's stays.
 */
int trace_manifest_write(int folder, const char *path, const char *id, bool replace)
{
    char name[96], content[TRACE_MANIFEST_HEAD_SIZE];
    text_format(name, sizeof name, DRAFT_PREFIX "%lu.%lu", raw_syscall(SYS_getpid),
                clock_monotonic_ns());
    size_t length = text_format(
        content, sizeof content, TRACE_MANIFEST_PREFIX "%u\nid %s" TRACE_MANIFEST_STAMP "%lu\n",
        TRACE_VERSION, id ? id : "preload", text_hash(text_hash(1, path), id ? id : name) | 1);
    if (length >= sizeof content)
        return -ENAMETOOLONG;

    long fd = raw_syscall(SYS_openat, folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fd;
    long result = raw_syscall(SYS_write, fd, content, length);
    raw_syscall(SYS_close, fd);
    if (result == (long)length) {
        if (!replace)
            result = raw_syscall(SYS_linkat, folder, name, folder, TRACE_MANIFEST_NAME, 0);
        if (replace || (result < 0 && result != -EEXIST)) /* some file systems lack hard links */
            result = raw_syscall(SYS_renameat2, folder, name, folder, TRACE_MANIFEST_NAME, 0);
    } else if (result >= 0) {
        result = -ENOSPC;
    }
    raw_syscall(SYS_unlinkat, folder, name, 0);
    return result == -EEXIST ? 0 : result;
}

int trace_folder_ensure(const char *folder, const char *id)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    long fd = raw_syscall(SYS_openat, AT_FDCWD, folder, flags);
    if (fd == -ENOENT) {
        long made = raw_syscall(SYS_mkdirat, AT_FDCWD, folder, 0700);
        if (made < 0 && made != -EEXIST)
            return made;
        fd = raw_syscall(SYS_openat, AT_FDCWD, folder, flags);
    }
    if (fd < 0)
        return fd;

    int result = 0;
    if (!has_manifest(folder)) {
        if (is_empty(fd))
            result = trace_manifest_write(fd, folder, id, false);
        else if (!has_manifest(folder))
            result = -ENOTEMPTY;
    }
    raw_syscall(SYS_close, fd);
    return result;
}
