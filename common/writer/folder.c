/* Creates a trace folder. Any number of processes, on any hosts, may do so at once. */
#include "common/clock.h"
#include "common/text.h"
#include "common/writer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define DRAFT_PREFIX "." TRACE_MANIFEST_NAME "."

struct directory_entry {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    uint8_t type;
    char name[];
};

static bool has_manifest(long folder)
{
    char start[sizeof TRACE_MANIFEST_PREFIX] = {0};
    long fd = raw_syscall(SYS_openat, folder, TRACE_MANIFEST_NAME,
                          O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    raw_syscall(SYS_read, fd, start, sizeof start - 1);
    raw_syscall(SYS_close, fd);
    return text_after(start, TRACE_MANIFEST_PREFIX) != NULL;
}

/* Other processes' drafts of the manifest do not count. */
static bool is_empty(long folder)
{
    _Alignas(struct directory_entry) char entries[1024] = {0};
    long size;
    while ((size = raw_syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct directory_entry *entry = (const void *)(entries + at);
            if (strcmp(entry->name, ".") != 0 && strcmp(entry->name, "..") != 0 &&
                !text_after(entry->name, DRAFT_PREFIX))
                return false;
            at += entry->size;
        }
    }
    return size == 0;
}

uint64_t trace_manifest_stamp(const char *manifest)
{
    uint64_t stamp = 0;
    const char *line = manifest, *number = NULL;
    while (!number && *line)
        number = text_after(line++, TRACE_MANIFEST_STAMP);
    return number && text_parse_number(number, &stamp) ? stamp : 0;
}

/*
 * The manifest appears whole or not at all. Ranks that race to replace it must agree on the stamp,
 * so it comes from the id and the place; without an id, the first writer's stays.
 */
int trace_manifest_write(int folder, const char *path, const char *id, bool replace)
{
    char name_buffer[96], content_buffer[TRACE_MANIFEST_HEAD_SIZE];
    struct text name = text_in(name_buffer, sizeof name_buffer);
    text_add(&name, DRAFT_PREFIX);
    text_add_number(&name, raw_syscall(SYS_getpid));
    text_add(&name, ".");
    text_add_number(&name, clock_monotonic_ns());

    struct text content = text_in(content_buffer, sizeof content_buffer);
    text_add(&content, TRACE_MANIFEST_PREFIX);
    text_add_number(&content, TRACE_VERSION);
    text_add(&content, "\nid ");
    text_add(&content, id ? id : "preload");
    text_add(&content, TRACE_MANIFEST_STAMP);
    text_add_number(&content, text_hash(text_hash(1, path), id ? id : name.bytes) | 1);
    text_add(&content, "\n");
    if (content.overflowed)
        return -ENAMETOOLONG;

    long fd =
        raw_syscall(SYS_openat, folder, name.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fd;
    long result = raw_syscall(SYS_write, fd, content.bytes, content.length);
    raw_syscall(SYS_close, fd);
    if (result == (long)content.length) {
        if (!replace)
            result = raw_syscall(SYS_linkat, folder, name.bytes, folder, TRACE_MANIFEST_NAME, 0);
        if (replace || (result < 0 && result != -EEXIST)) /* some file systems lack hard links */
            result = raw_syscall(SYS_renameat2, folder, name.bytes, folder, TRACE_MANIFEST_NAME, 0);
    } else if (result >= 0) {
        result = -ENOSPC;
    }
    raw_syscall(SYS_unlinkat, folder, name.bytes, 0);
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
    if (!has_manifest(fd)) {
        if (is_empty(fd))
            result = trace_manifest_write(fd, folder, id, false);
        else if (!has_manifest(fd))
            result = -ENOTEMPTY;
    }
    raw_syscall(SYS_close, fd);
    return result;
}
