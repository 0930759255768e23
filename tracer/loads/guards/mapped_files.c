#include "tracer/loads/guards/mapped_files.h"

#include "common/raw_memory.h"
#include "tracer/loads/guards/probe.h"
#include "tracer/loads/guards/state.h"
#include "tracer/loads/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SMALLEST_RECORD = 128,
    SIZE_CLASSES = 7,
    SLAB_SIZE = SMALLEST_RECORD << (SIZE_CLASSES + 1),
    SIZE_TRUSTED_NS = 100 * 1000 * 1000,
};

static struct mapped_file *free_records[SIZE_CLASSES];
static struct mapped_file *latest;
static uint64_t epoch;
static int resized_fd = -1;

static int size_class(const char *path)
{
    size_t size = sizeof(struct mapped_file) + strlen(path) + 1;
    int bin = 0;
    while ((size_t)SMALLEST_RECORD << bin < size)
        bin++;
    return bin;
}

static void put_free(struct mapped_file *record, int bin)
{
    record->next_free = free_records[bin];
    free_records[bin] = record;
}

static struct mapped_file *take_free(int bin)
{
    if (bin >= SIZE_CLASSES)
        return NULL;
    char *slab = free_records[bin] ? NULL : raw_allocate(SLAB_SIZE);
    for (size_t at = 0; slab && at < SLAB_SIZE; at += (size_t)SMALLEST_RECORD << bin)
        put_free((struct mapped_file *)(slab + at), bin);
    struct mapped_file *record = free_records[bin];
    if (record)
        free_records[bin] = record->next_free;
    return record;
}

static void set_size(struct mapped_file *file, uint64_t size)
{
    if (size < file->size)
        guards_will_change();
    file->size = size;
    file->checked_ns = host_time_ns();
    file->checked_epoch = epoch;
}

struct mapped_file *mapped_file_acquire(const struct guard_file *file, int fd, size_t bytes)
{
    /* Sharing the record lets neighbouring mappings join, as they do in the kernel. */
    if (!latest || latest->id != file->id) {
        struct mapped_file *record = take_free(size_class(file->path));
        if (!record)
            return NULL;
        *record = (struct mapped_file){.id = file->id};
        memcpy(record->path, file->path, strlen(file->path) + 1);
        latest = record;
    }
    struct stat status = {0};
    raw_syscall(SYS_fstat, fd, &status);
    latest->fd = fd;
    latest->device = status.st_dev;
    latest->inode = status.st_ino;
    latest->resizable = S_ISREG(status.st_mode);
    latest->mapped_bytes += bytes;
    if (latest->resizable)
        set_size(latest, status.st_size);
    else
        set_size(latest, file->size ? file->size : UINT64_MAX);
    return latest;
}

void mapped_file_release(struct mapped_file *file, size_t bytes)
{
    file->mapped_bytes -= bytes;
    if (file->mapped_bytes)
        return;
    if (latest == file)
        latest = NULL;
    put_free(file, size_class(file->path));
}

static bool is_same(const struct mapped_file *file, long result, const struct stat *status)
{
    return result == 0 && status->st_dev == file->device && status->st_ino == file->inode;
}

/* Holding a descriptor would show in the program, so the file is looked for wherever it may be. */
static bool find_status(const struct mapped_file *file, struct stat *status)
{
    return is_same(file, raw_syscall(SYS_fstat, file->fd, status), status) ||
           (resized_fd >= 0 && is_same(file, raw_syscall(SYS_fstat, resized_fd, status), status)) ||
           is_same(file, raw_syscall(SYS_newfstatat, AT_FDCWD, file->path, status, 0), status);
}

static uint64_t current_size(const struct guard *guard, uintptr_t address)
{
    const struct mapped_file *file = guard->source;
    struct stat status = {0};
    if (find_status(file, &status))
        return status.st_size;
    /* A file with no name left: it reaches into every page that can be read. */
    uint64_t page = guard->offset + (page_down(address) - guard->start);
    bool has_grown = page >= file->size && probe_readable(address + guard->displacement);
    return has_grown ? page + page_size() : file->size;
}

uint64_t mapped_file_size(const struct guard *guard, uintptr_t address)
{
    struct mapped_file *file = guard->source;
    uint64_t size = file->size;
    if (!file->resizable ||
        (guard->offset + (address - guard->start) < size && file->checked_epoch == epoch &&
         (int64_t)(host_time_ns() - file->checked_ns) < SIZE_TRUSTED_NS))
        return size;
    guards_lock();
    if (file->id == guard->file && file->mapped_bytes)
        set_size(file, size = current_size(guard, address));
    guards_unlock();
    return size;
}

void mapped_files_doubt_sizes(int fd)
{
    guards_lock();
    if (guards.count)
        guards_will_change();
    epoch++;
    if (fd >= 0)
        resized_fd = fd;
    guards_unlock();
}
