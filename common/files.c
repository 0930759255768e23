#include "common/files.h"

#include "arch/syscall.h"
#include "common/clock.h"
#include "common/seccomp.h"
#include "common/text.h"

void (*raw_read_counter)(size_t bytes);
unsigned barred_uses;

static long open_in(int folder, const char *path, int flags)
{
    return barred_uses & USE_OPENING
               ? -EPERM
               : raw_syscall(SYS_openat, folder, path, flags | O_CLOEXEC, 0600);
}

long raw_open(const char *path, int flags)
{
    return open_in(AT_FDCWD, path, flags);
}

long raw_read(int fd, void *buffer, size_t size)
{
    long result = raw_syscall(SYS_read, fd, buffer, size);
    if (raw_read_counter && result > 0)
        raw_read_counter(result);
    return result;
}

long raw_read_file(const char *path, void *buffer, size_t size)
{
    long fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return fd;
    long result = raw_read(fd, buffer, size);
    raw_syscall(SYS_close, fd);
    return result;
}

bool path_make_absolute(const char *path, char absolute[PATH_MAX])
{
    long start = path[0] == '/' ? 1 : raw_syscall(SYS_getcwd, absolute, PATH_MAX);
    if (start-- < 0)
        return false;
    size_t length =
        start + text_format(absolute + start, PATH_MAX - start, start ? "/%s" : "%s", path);
    while (length > 1 && length < PATH_MAX && absolute[length - 1] == '/')
        absolute[--length] = '\0';
    return length < PATH_MAX;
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
    for (size_t i = 0; i < COUNT_OF(handle.words); i++)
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

/* Where a file system lacks O_TMPFILE, Python and libc make up a name, and remove it at once. */
static bool had_made_up_name(const char *path)
{
    const char *rest = text_after(path_base_name(path), "tmp");
    size_t length = 0;
    while (rest && rest[length] && rest[length] != '.' && rest[length] != '-')
        length++;
    return rest && !rest[length] && (length == 8 || (length == 7 && *rest == 'f'));
}

void file_resolve_path(int pid, int fd, const struct stat *status, char path[PATH_MAX])
{
    char link[64];
    if (pid)
        text_format(link, sizeof link, "/proc/%u/fd/%u", pid, fd);
    else
        text_format(link, sizeof link, "/proc/thread-self/fd/%u", fd);
    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    bool is_unnamed = length <= 0 && status->st_nlink == 0;
    if (length <= 0)
        length = text_format(path, PATH_MAX, "/(no path)/inode %lu", status->st_ino);
    path[length] = '\0';

    /* The kernel marks an unlinked file this way, but a file may also be named so. */
    const char *mark = text_ending(path, " (deleted)");
    struct stat named = {0};
    if (mark && (raw_syscall(SYS_newfstatat, AT_FDCWD, path, &named, 0) != 0 ||
                 named.st_ino != status->st_ino)) {
        length = mark - path;
        path[length] = '\0';
        if (status->st_nlink == 0 && had_made_up_name(path)) {
            length = path_base_name(path) - path;
            length += text_format(path + length, PATH_MAX - length, "#%lu", status->st_ino);
        }
        is_unnamed = is_named_by_inode(path, status);
    }
    if (is_unnamed)
        text_format(path + length, PATH_MAX - length, "-%u",
                    pid ? incarnation(AT_FDCWD, link, 0) : incarnation(fd, "", AT_EMPTY_PATH));
}

bool file_describe(int fd, struct stat *status, char path[PATH_MAX])
{
    *status = (struct stat){0};
    if (raw_syscall(SYS_fstat, fd, status) != 0)
        return false;
    file_resolve_path(0, fd, status, path);
    return true;
}

bool file_describe_named(int folder, const char *name, struct stat *status, char path[PATH_MAX])
{
    long fd = open_in(folder, name, O_PATH);
    if (fd < 0)
        return false;
    bool described = file_describe(fd, status, path);
    raw_syscall(SYS_close, fd);
    return described;
}

static uint64_t take_field(char **at, unsigned base)
{
    uint64_t number = 0;
    for (; **at && **at != '-' && **at != ' '; ++*at)
        number = number * base + (**at <= '9' ? **at - '0' : **at - 'a' + 10);
    for (*at += **at == '-'; **at == ' ';)
        ++*at;
    return number;
}

/* START-END RIGHTS OFFSET DEVICE INODE PATH */
struct kernel_mapping mapping_parse(char *line)
{
    struct kernel_mapping mapping = {.start = take_field(&line, 16)};
    mapping.end = take_field(&line, 16);
    mapping.protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                         (line[2] == 'x' ? PROT_EXEC : 0);
    mapping.is_shared = line[3] == 's';
    line += sizeof "rwxs";
    mapping.offset = take_field(&line, 16);
    take_field(&line, 16);
    mapping.inode = take_field(&line, 10);
    mapping.path = line;
    mapping.has_file = *line == '/';
    mapping.is_main_stack = strcmp(line, "[stack]") == 0;
    return mapping;
}

int32_t environment_rank(char *const *environment)
{
    static const char *const NAMES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "ALPS_APP_PE",
                                        "FLUX_TASK_RANK",       "PMI_ID",      "MP_CHILD",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *value = environment_get(environment, NAMES[i]);
        uint64_t rank;
        if (value && text_parse_number(value, &rank) && rank <= INT32_MAX)
            return rank;
    }
    return -1;
}

void descriptors_close_all_but(int kept)
{
    uint64_t end = kept;
    if (raw_syscall(SYS_close_range, kept + 1, ~0U, 0) != 0) { /* before Linux 5.9 */
        char status[1024] = {0};
        raw_read_file("/proc/self/status", status, sizeof status - 1);
        text_parse_number(text_past(status, "\nFDSize:\t") ?: "1024", &end);
    }
    for (int fd = 0; fd < (int)end; fd++)
        if (fd != kept)
            raw_syscall(SYS_close, fd);
}
