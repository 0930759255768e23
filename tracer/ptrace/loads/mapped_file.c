#include "tracer/ptrace/loads/mapped_file.h"

#include "common/raw_memory.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MOST_HANDLES = 768 /* the usual limit on descriptors is 1,024 */
};

static unsigned handles;

struct mapped_file *mapped_file_new(struct opening *opening, const char *route, bool mirrors)
{
    struct mapped_file *file = g_rc_box_new(struct mapped_file);
    int handle = handles < MOST_HANDLES ? open(route, O_PATH | O_CLOEXEC) : -1;
    handles += handle >= 0;
    *file = (struct mapped_file){opening_keep(opening), opening->status.st_size, handle, mirrors};
    return file;
}

struct mapped_file *mapped_file_copy(const struct mapped_file *file)
{
    g_autofree char *route = g_strdup_printf("/proc/self/fd/%d", file->handle);
    struct opening *opening = opening_new(&file->opening->status, file->opening->path);
    struct mapped_file *copy = mapped_file_new(opening, route, file->mirrors);
    opening_release(opening);
    return copy;
}

struct mapped_file *mapped_file_keep(struct mapped_file *file)
{
    return g_rc_box_acquire(file);
}

static void clear_file(void *data)
{
    struct mapped_file *file = data;
    opening_release(file->opening);
    if (file->handle >= 0) {
        close(file->handle);
        handles--;
    }
}

void mapped_file_release(struct mapped_file *file)
{
    g_rc_box_release_full(file, clear_file);
}

static bool current_status(const struct mapped_file *file, struct stat *status)
{
    if (file->handle >= 0)
        return fstat(file->handle, status) == 0;
    const struct opening *opening = file->opening;
    return stat(opening->path, status) == 0 && status->st_ino == opening->status.st_ino &&
           status->st_dev == opening->status.st_dev;
}

/* Anyone may resize the file at any time, and asking costs little beside a step. */
uint64_t mapped_file_clip(struct mapped_file *file, uint64_t end)
{
    struct stat status;
    if (!S_ISREG(file->opening->status.st_mode))
        return end;
    if (current_status(file, &status))
        file->size = status.st_size;
    else if (end > page_up(file->size)) /* a page wholly past the end would have faulted */
        file->size = end;
    return MIN(end, file->size);
}
