#include "preload/processes/exec_target.h"

#include "common/files.h"
#include "common/text.h"
#include "preload/accounting.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    SCRIPT_DEPTH = 5,
    START_SIZE = 256
};

union file_start {
    Elf64_Ehdr elf;
    char text[START_SIZE + 1];
};

static bool read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
    return raw_syscall(SYS_lseek, fd, offset, SEEK_SET) >= 0 &&
           accounting_own_read(fd, buffer, size) == (long)size;
}

static bool is_own_loader(const char *path)
{
    const char *name = path_base_name(path);
    return text_after(name, "ld-linux-x86-64.so") || text_after(name, "ld-2.");
}

static bool gains_privileges(int fd, const struct stat *status)
{
    long user = raw_syscall(SYS_getuid);
    struct statfs mount = {0};
    bool gains = (status->st_mode & S_ISUID && status->st_uid != user) ||
                 (status->st_mode & S_ISGID && status->st_gid != raw_syscall(SYS_getgid)) ||
                 (user != 0 && raw_syscall(SYS_fgetxattr, fd, "security.capability", NULL, 0) > 0);
    return gains && (raw_syscall(SYS_fstatfs, fd, &mount) != 0 || !(mount.f_flags & ST_NOSUID));
}

static enum exec_target inspect_elf(int fd, const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64)
        return TARGET_FOREIGN;
    Elf64_Phdr segment = {0};
    for (size_t i = 0; i < header->e_phnum && segment.p_type != PT_INTERP; i++)
        if (!read_at(fd, header->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return TARGET_DYNAMIC;
    if (segment.p_type != PT_INTERP)
        return TARGET_STATIC;

    char loader[START_SIZE] = {0};
    if (segment.p_filesz >= sizeof loader ||
        !read_at(fd, segment.p_offset, loader, segment.p_filesz))
        return TARGET_DYNAMIC;
    return is_own_loader(loader) ? TARGET_DYNAMIC : TARGET_FOREIGN;
}

static void copy_interpreter(const char *line, char path[PATH_MAX])
{
    while (*line == ' ' || *line == '\t')
        line++;
    while (*line && *line != ' ' && *line != '\t' && *line != '\n')
        *path++ = *line++;
    *path = '\0';
}

/* False for a script, whose interpreter is then in `path`. */
static bool inspect_file(int fd, char path[PATH_MAX], enum exec_target *target)
{
    struct stat status = {0};
    union file_start start = {.text = {0}};
    raw_syscall(SYS_fstat, fd, &status);
    accounting_own_read(fd, start.text, START_SIZE);
    if (text_after(start.text, "#!")) {
        copy_interpreter(start.text + 2, path);
        return false;
    }
    if (gains_privileges(fd, &status))
        *target = TARGET_SETUID;
    else if (memcmp(start.text, ELFMAG, SELFMAG) == 0)
        *target = inspect_elf(fd, &start.elf);
    if (*target != TARGET_DYNAMIC)
        file_resolve_path(0, fd, &status, path);
    /* ldconfig, which Python's ctypes runs, is static but reads only runtime files. */
    if (*target == TARGET_STATIC &&
        (is_own_loader(path) || text_after(path_base_name(path), "ldconfig")))
        *target = TARGET_DYNAMIC;
    return true;
}

enum exec_target exec_target_inspect(int folder, char path[PATH_MAX], int flags)
{
    if (flags & AT_EMPTY_PATH && !path[0]) {
        struct text link = text_in(path, PATH_MAX);
        text_add(&link, "/proc/thread-self/fd/");
        text_add_number(&link, folder);
    }
    enum exec_target target = TARGET_DYNAMIC;
    for (int depth = 0; depth < SCRIPT_DEPTH; depth++, folder = AT_FDCWD) {
        struct stat status = {0};
        if (raw_syscall(SYS_newfstatat, folder, path, &status, 0) != 0 || !S_ISREG(status.st_mode))
            return TARGET_MISSING;
        long fd = raw_syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0) /* one may run what one cannot read, as is usual for setuid programs */
            return status.st_mode & (S_ISUID | S_ISGID) ? TARGET_SETUID : TARGET_DYNAMIC;
        bool decided = inspect_file(fd, path, &target);
        raw_syscall(SYS_close, fd);
        if (decided)
            break;
    }
    return target;
}
