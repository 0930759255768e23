#include "common/files.h"

#include "arch/syscall.h"
#include "common/text.h"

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

void file_resolve_path(int pid, int fd, const struct stat *status, char path[PATH_MAX])
{
    static const char DELETED[] = " (deleted)";
    char link_buffer[64];
    struct text link = text_in(link_buffer, sizeof link_buffer);
    text_add(&link, pid ? "/proc/" : "/proc/thread-self");
    if (pid)
        text_add_number(&link, pid);
    text_add(&link, "/fd/");
    text_add_number(&link, fd);

    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link.bytes, path, PATH_MAX - 1);
    if (length <= 0) {
        struct text unnamed = text_in(path, PATH_MAX);
        text_add(&unnamed, "/(no path)/inode ");
        text_add_number(&unnamed, status->st_ino);
        return;
    }
    path[length] = '\0';

    /* The kernel marks an unlinked file this way, but a file may also be named so. */
    struct stat named = {0};
    if (text_ends_with(path, DELETED) &&
        (raw_syscall(SYS_newfstatat, AT_FDCWD, path, &named, 0) != 0 ||
         named.st_ino != status->st_ino))
        path[length - strlen(DELETED)] = '\0';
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
