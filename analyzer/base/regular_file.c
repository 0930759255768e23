#include "analyzer/base/regular_file.h"

#include <linux/magic.h>
#include <sys/vfs.h>

enum {
    CONFIGFS_MAGIC = 0x62656570 /* the kernel's headers lack it */
};

static bool is_made_up_by_kernel(const char *path)
{
    static const uint32_t types[] = {PROC_SUPER_MAGIC,   SYSFS_MAGIC,         DEBUGFS_MAGIC,
                                     TRACEFS_MAGIC,      SECURITYFS_MAGIC,    SELINUX_MAGIC,
                                     CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, CONFIGFS_MAGIC,
                                     EFIVARFS_MAGIC,     BPF_FS_MAGIC};
    struct statfs system = {0};
    statfs(path, &system);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if ((uint32_t)system.f_type == types[i])
            return true;
    return false;
}

static const char *other_kind(const char *path, mode_t mode, bool takes_disk)
{
    if (S_ISREG(mode))
        return is_made_up_by_kernel(path) ? "made up by the kernel as it is read" : NULL;
    if (S_ISBLK(mode) && takes_disk)
        return NULL;
    return S_ISDIR(mode) ? "a directory" : "a pipe or device, which cannot seek";
}

/* Should the path be swapped after its look, the flags keep a pipe or terminal harmless. */
static struct regular_file open_checked(const char *path, bool takes_disk, GError **error)
{
    struct regular_file file = {.path = path, .descriptor = -1};
    struct stat status;
    const char *other = NULL;
    if (stat(path, &status) == 0 && !(other = other_kind(path, status.st_mode, takes_disk)))
        file.descriptor = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0) {
        int cause = other ? ENODEV : errno;
        file.refused_as = other;
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s: %s%s", path,
                    other ? "not a regular file: it is " : "", other ? other : g_strerror(cause));
        regular_file_close(&file);
        errno = cause;
        return file;
    }
    off_t size = S_ISBLK(status.st_mode) ? lseek(file.descriptor, 0, SEEK_END) : status.st_size;
    file.size = MAX(size, 0);
    file.modified_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    return file;
}

struct regular_file regular_file_open(const char *path, GError **error)
{
    return open_checked(path, false, error);
}

struct regular_file regular_file_open_or_disk(const char *path, GError **error)
{
    return open_checked(path, true, error);
}

void regular_file_close(struct regular_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->source)
        file->source->close(file->source);
    file->descriptor = -1;
    file->source = NULL;
}

size_t regular_file_read(const struct regular_file *file, void *buffer, size_t size,
                         uint64_t offset)
{
    return file->source ? file->source->read(file->source, buffer, size, offset)
                        : read_at(file->descriptor, buffer, size, offset);
}

bool regular_file_holds(const struct regular_file *file, uint64_t offset, const char *text)
{
    char found[32];
    size_t size = strlen(text);
    g_assert(size <= sizeof found);
    return regular_file_read(file, found, size, offset) == size && !memcmp(found, text, size);
}

size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        errno = ENODATA;
        ssize_t count = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += count;
        else if (errno != EINTR)
            break;
    }
    return done;
}
