#include "tracer/ptrace/loads/recording.h"

#include "common/clock.h"
#include "common/raw_memory.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/process/modules.h"
#include "tracer/ptrace/process/open_files.h"

static bool is_same_file(const char *path, const struct opening *opening, struct stat *status)
{
    return stat(path, status) == 0 && status->st_ino == opening->status.st_ino &&
           status->st_dev == opening->status.st_dev;
}

/* Where the file ends, as far as a completed access of bytes up to `end` is concerned. */
static uint64_t file_end(struct mapped_file *file, uint64_t end)
{
    struct stat status;
    if (end <= file->size || !S_ISREG(file->opening->status.st_mode))
        return end;
    if (is_same_file(file->opening->path, file->opening, &status))
        file->size = status.st_size;
    /* A page wholly past the end would have faulted, so a file that cannot be asked has grown. */
    if (end > page_up(file->size))
        file->size = end;
    return MIN(end, file->size);
}

static void record_bytes(struct task *task, struct load_origin origin, struct mapped_file *file,
                         uint64_t offset, uint64_t end)
{
    end = file_end(file, end);
    if (offset >= end)
        return;
    const struct trace_load_range load = {
        .file = opening_id(file->opening, task),
        .stack = modules_stack(task, origin.instruction, !origin.is_call, false),
        .offset = offset,
        .length = end - offset,
    };
    trace_write_load_range(task_stream(task), clock_monotonic_ns(), load);
}

void recording_load(struct task *task, struct load_origin origin, uintptr_t start, uintptr_t end)
{
    if (!task_stream(task))
        return;
    bool by_page = task->space->settings->load_mode == TRACE_LOADS_PAGE;
    FOR_EACH_GUARD(piece, task, by_page ? page_down(start) : start, by_page ? page_up(end) : end)
    {
        size_t step = by_page ? RAW_PAGE_SIZE : guard_length(&piece);
        for (size_t at = 0; at < guard_length(&piece); at += step)
            if (!by_page || pages_touch(task, piece.start + at))
                record_bytes(task, origin, piece.source, piece.offset + at,
                             piece.offset + at + step);
    }
}
