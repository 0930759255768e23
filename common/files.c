#include "common/files.h"

#include "arch/syscall.h"
#include "common/clock.h"
#include "common/seccomp.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

bool path_make_absolute(const char *path, char absolute[PATH_MAX])
{
    struct text text = text_in(absolute, PATH_MAX);
    if (path[0] != '/') {
        if (raw_syscall(SYS_getcwd, absolute, PATH_MAX) < 0)
            return false;
        text.length = strlen(absolute);
        text_add(&text, "/");
    }
    text_add(&text, path);
    while (text.length > 1 && absolute[text.length - 1] == '/')
        absolute[--text.length] = '\0';
    return !text.overflowed;
}

/* Differs between files that had one inode in turn. A handle holds the inode's generation; where
 * there are none, the time of birth tells files apart unless they came within one clock tick. */
static uint32_t incarnation(int folder, const char *path, int flags)
{
    enum {
        HANDLE_FOR_COMPARING = 0x200 /* AT_HANDLE_FID, since Linux 6.5 */
    };
    struct {
        uint32_t size, type, words[MAX_HANDLE_SZ / sizeof(uint32_t)];
    } handle = {.size = MAX_HANDLE_SZ};
    int mount, follow = flags | AT_SYMLINK_FOLLOW;
    if (barred_uses & USE_HANDLES)
        return clock_monotonic_ns(); /* each opening is then a file of its own */
    long result = raw_syscall(SYS_name_to_handle_at, folder, path, &handle, &mount, follow);
    if (result == -EOPNOTSUPP) {
        handle.size = MAX_HANDLE_SZ;
        result = raw_syscall(SYS_name_to_handle_at, folder, path, &handle, &mount,
                             follow | HANDLE_FOR_COMPARING);
    }
    struct statx status = {0};
    if (result != 0)
        raw_syscall(SYS_statx, folder, path, flags, STATX_BTIME, &status);
    uint32_t hash = status.stx_btime.tv_sec ^ status.stx_btime.tv_nsec;
    for (size_t i = 0; i < sizeof handle.words / sizeof *handle.words; i++)
        hash = hash * 31 + handle.words[i];
    return hash;
}

/* The kernel calls a file from O_TMPFILE by its inode. */
static bool is_named_by_inode(const char *path, const struct stat *status)
{
    const char *rest = text_after(path_base_name(path), "#");
    uint64_t inode;
    return rest && (rest = text_parse_number(rest, &inode)) && !*rest && inode == status->st_ino;
}

void file_resolve_path(int pid, int fd, const struct stat *status, char path[PATH_MAX])
{
    static const char DELETED[] = " (deleted)";
    char link_buffer[64];
    struct text link = text_in(link_buffer, sizeof link_buffer), name = text_in(path, PATH_MAX);
    text_add(&link, pid ? "/proc/" : "/proc/thread-self");
    if (pid)
        text_add_number(&link, pid);
    text_add(&link, "/fd/");
    text_add_number(&link, fd);

    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link.bytes, path, PATH_MAX - 1);
    struct stat named = {0};
    bool is_unnamed = false;
    if (length <= 0) {
        text_add(&name, "/(no path)/inode ");
        text_add_number(&name, status->st_ino);
        is_unnamed = status->st_nlink == 0;
    } else {
        path[length] = '\0';
        /* The kernel marks an unlinked file this way, but a file may also be named so. */
        if (text_ends_with(path, DELETED) &&
            (raw_syscall(SYS_newfstatat, AT_FDCWD, path, &named, 0) != 0 ||
             named.st_ino != status->st_ino)) {
            name.length = length - strlen(DELETED);
            path[name.length] = '\0';
            is_unnamed = is_named_by_inode(path, status);
        }
    }
    if (is_unnamed) {
        text_add(&name, "-");
        text_add_number(&name, pid ? incarnation(AT_FDCWD, link.bytes, 0)
                                   : incarnation(fd, "", AT_EMPTY_PATH));
    }
}

int32_t environment_rank(char *const *environment)
{
    static const char *const NAMES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                        "FLUX_TASK_RANK",       "PMI_ID",      "MP_CHILD",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        const char *value = environment_get(environment, NAMES[i]);
        uint64_t rank;
        if (value && text_parse_number(value, &rank) && rank <= INT32_MAX)
            return rank;
    }
    return -1;
}

void descriptors_close_all_but(int kept)
{
    if ((kept == 0 || raw_syscall(SYS_close_range, 0, kept - 1, 0) == 0) &&
        raw_syscall(SYS_close_range, kept + 1, ~0U, 0) == 0)
        return;
    struct rlimit limit = {0}; /* before Linux 5.9 */
    raw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    for (rlim_t fd = 0; fd < limit.rlim_cur; fd++)
        if (fd != (rlim_t)kept)
            raw_syscall(SYS_close, fd);
}
