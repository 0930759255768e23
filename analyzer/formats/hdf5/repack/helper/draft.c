#include "analyzer/formats/hdf5/repack/helper/draft.h"

#include "analyzer/base/regular_file.h"

#include <sys/syscall.h>

enum {
    WRITE_BACK_BYTES = 32 << 20,
    UNUSED_BITS_CHECK = 1,
};

/* libhdf5 wants a path that exists, and looks beside it for virtual sources. Folders do. */
static struct own_file {
    struct draft draft;
    int lent; /* libhdf5's copy of the descriptor */
} output = {{NULL, "", -1}, -1}, scratch = {{NULL, "/././.", -1}, -1};

static const char *volatile draft_name;
static char *zeros;
static size_t zeros_size;
static uint64_t watched_limit, watched_end, holes_end;

static G_GNUC_NORETURN void fail_to_write(const struct own_file *file)
{
    quit("%s: %s", file->draft.path,
         errno == EEXIST ? "it has appeared meanwhile, and is left as it is" : g_strerror(errno));
}

const struct draft *draft_create(const char *path, const char *name, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = access("/proc/self/fd", X_OK) == 0
                         ? openat(AT_FDCWD, folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode)
                         : -1;
    if (descriptor < 0) {
        draft_name = name;
        descriptor = openat(AT_FDCWD, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    }
    output.draft = (struct draft){path, g_strconcat(folder, "/.", NULL), descriptor};
    if (descriptor < 0)
        fail_to_write(&output);
    return &output.draft;
}

void draft_write(const void *bytes, size_t size, uint64_t offset)
{
    for (ssize_t count = 0; size > 0; size -= count, offset += count) {
        bytes = (const char *)bytes + count;
        if ((count = pwrite(output.draft.descriptor, bytes, size, offset)) < 0)
            fail_to_write(&output);
    }
}

uint64_t draft_close(hid_t file)
{
    must(H5Fclose(file));
    /* libhdf5 believes that it wrote the last hole. */
    uint64_t size = lseek(output.draft.descriptor, 0, SEEK_END);
    if (size < holes_end && ftruncate(output.draft.descriptor, size = holes_end) != 0)
        fail_to_write(&output);
    holes_end = 0;
    return size;
}

uint64_t draft_watch(uint64_t limit)
{
    uint64_t end = watched_end;
    watched_limit = limit;
    watched_end = 0;
    return end;
}

static bool name_draft(void)
{
    const char *path = output.draft.path;
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", output.draft.descriptor);
    /* NFS has links but no such rename, and FAT the reverse. */
    if (linkat(AT_FDCWD, draft_name ? draft_name : unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    return draft_name && errno != EEXIST &&
           renameat2(AT_FDCWD, draft_name, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
}

void draft_commit(bool syncs)
{
    if ((syncs && fsync(output.draft.descriptor) != 0) || !name_draft())
        fail_to_write(&output);
    draft_discard();
}

void draft_discard(void)
{
    if (draft_name)
        unlink(draft_name);
}

hid_t plain_file_access(void)
{
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_sec2(access));
    /* From 1.14.4, a number with few bits in use is taken for damage, though n-bit data has them.
     */
    if (LIBHDF5_HAS(libhdf5_relax_checks))
        must(libhdf5_relax_checks(access, UNUSED_BITS_CHECK));
    return access;
}

hid_t scratch_file(void)
{
    static hid_t file;
    if (file)
        return file;
    g_autofree char *folder =
        output.draft.path ? g_path_get_dirname(output.draft.path) : g_strdup(g_get_tmp_dir());
    g_autofree char *name = g_build_filename(folder, ".readscope-XXXXXX", NULL);
    scratch.draft.path = g_strconcat("a scratch file in ", folder, NULL);
    if ((scratch.draft.descriptor = mkostemp(name, O_CLOEXEC)) < 0 || unlink(name) != 0)
        fail_to_write(&scratch);
    return file = must(
               H5Fcreate(scratch.draft.alias, H5F_ACC_TRUNC, H5P_DEFAULT, plain_file_access()));
}

const void *holes(size_t size)
{
    if (size <= zeros_size)
        return zeros;
    if (zeros)
        munmap(zeros, zeros_size);
    zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zeros == MAP_FAILED)
        give_up("no memory for a chunk of %s", human_size(size).text);
    zeros_size = size;
    return zeros;
}

static int open_for_libhdf5(const char *path, int flags)
{
    struct own_file *file = g_str_equal(path, output.draft.alias)    ? &output
                            : g_str_equal(path, scratch.draft.alias) ? &scratch
                                                                     : NULL;
    if (!file && (flags & O_ACCMODE) != O_RDONLY) {
        errno = EROFS;
        return -1;
    }
    if (!file)
        return regular_file_open(path, NULL).descriptor;
    if (flags & O_TRUNC && ftruncate(file->draft.descriptor, 0) != 0)
        fail_to_write(file);
    return file->lent = fcntl(file->draft.descriptor, F_DUPFD_CLOEXEC, 0);
}

void confine_libhdf5(void)
{
    libhdf5_opens_by = open_for_libhdf5;
}

/* Started early, storing overlaps the work, and the last fsync has little to wait for. */
static void start_storing(size_t size)
{
    static uint64_t waiting;
    if ((waiting += size) < WRITE_BACK_BYTES)
        return;
    sync_file_range(output.draft.descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    waiting = 0;
    note_progress(0); /* one call may fill a whole dataset */
}

/*
 * libhdf5 finds these in place of libc's. A file driver would be the proper way, but its structure
 * changes with every version.
 */
ssize_t own_pwrite(int fd, const void *bytes, size_t size, off_t offset) __asm__("pwrite");
ssize_t own_pwrite64(int fd, const void *bytes, size_t size, off_t offset) __asm__("pwrite64")
    __attribute__((alias("pwrite")));
ssize_t own_write(int fd, const void *bytes, size_t size) __asm__("write");

ssize_t own_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    if ((uintptr_t)bytes - (uintptr_t)zeros < zeros_size) {
        holes_end = MAX(holes_end, offset + size);
        return size;
    }
    ssize_t count = syscall(SYS_pwrite64, fd, bytes, size, offset);
    /* libhdf5 buries the cause of a failed write, and may crash as it cleans up. */
    if (count < 0 && errno != EINTR && (fd == output.lent || fd == scratch.lent))
        fail_to_write(fd == scratch.lent ? &scratch : &output);
    if (fd != output.lent || count < 0)
        return count;
    if ((uint64_t)offset < watched_limit)
        watched_end = MAX(watched_end, (uint64_t)(offset + count));
    start_storing(count);
    return count;
}

/* Before 1.10.6 it seeks and writes. */
ssize_t own_write(int fd, const void *bytes, size_t size)
{
    if (fd < 0 || (fd != output.lent && fd != scratch.lent))
        return syscall(SYS_write, fd, bytes, size);
    ssize_t count = own_pwrite(fd, bytes, size, lseek(fd, 0, SEEK_CUR));
    return count < 0 || lseek(fd, count, SEEK_CUR) < 0 ? -1 : count;
}
