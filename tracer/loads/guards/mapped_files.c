#include "common/raw_memory.h"
#include "tracer/loads/guards/engine.h"

enum {
    SMALLEST_RECORD = 128,
    SIZE_CLASSES = 7,
    SLAB_SIZE = SMALLEST_RECORD << (SIZE_CLASSES + 1),
};

static struct mapped_file *free_records[SIZE_CLASSES];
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

static void close_own_fd(const struct mapped_file *file)
{
    if (file->owns_fd)
        raw_syscall(SYS_close, file->fd);
}

struct mapped_file *mapped_file_acquire(const struct guard_file *file, size_t bytes)
{
    /* Sharing the record lets neighbouring mappings join, as they do in the kernel. */
    struct mapped_file *record = guards->latest_file;
    if (!record || !record->mapped_bytes || record->id != file->id ||
        record->inode != file->status.st_ino || record->device != file->status.st_dev) {
        if (!(record = take_free(size_class(file->path))))
            return NULL;
        *record = (struct mapped_file){.id = file->id,
                                       .device = file->status.st_dev,
                                       .inode = file->status.st_ino,
                                       .resizable = S_ISREG(file->status.st_mode)};
        memcpy(record->path, file->path, strlen(file->path) + 1);
        guards->latest_file = record;
    }
    close_own_fd(record);
    record->owns_fd = file->lends_fd;
    record->fd = file->lends_fd ? raw_syscall(SYS_dup, file->fd) : file->fd;
    record->mapped_bytes += bytes;
    set_size(record, record->resizable ? (uint64_t)file->status.st_size : UINT64_MAX);
    return record;
}

void mapped_file_release(struct mapped_file *file, size_t bytes)
{
    file->mapped_bytes -= bytes;
    if (file->mapped_bytes)
        return;
    close_own_fd(file);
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
    char byte;
    bool has_grown =
        page >= file->size && guard_host->copy(&byte, address + guard->displacement, 1, true);
    return has_grown ? page + page_size() : file->size;
}

uint64_t mapped_file_size(const struct guard *guard, uintptr_t address)
{
    struct mapped_file *file = guard->source;
    uint64_t size = file->size;
    if (!file->resizable ||
        (guard->offset + (address - guard->start) < size && file->checked_epoch == epoch &&
         (int64_t)(host_time_ns() - file->checked_ns) < guard_host->size_trusted_ns))
        return size;
    GUARDS_LOCKED;
    if (file->id == guard->file && file->mapped_bytes)
        set_size(file, size = current_size(guard, address));
    return size;
}

/* After a wait, the child may have. */
static bool may_shorten_a_file(const struct program_call *call)
{
    long number = call->number;
    if (number == SYS_open || number == SYS_openat)
        return call->arguments[number == SYS_open ? 1 : 2] & O_TRUNC;
    return number == SYS_creat || number == SYS_openat2 || number == SYS_truncate ||
           number == SYS_wait4 || number == SYS_waitid;
}

void mapped_files_follow(const struct program_call *call)
{
    bool resizes = call->number == SYS_ftruncate || call->number == SYS_fallocate;
    if (!resizes && !may_shorten_a_file(call))
        return;
    GUARDS_LOCKED;
    if (guards->table.count)
        guards_will_change();
    epoch++;
    if (resizes)
        resized_fd = call->arguments[0];
}
