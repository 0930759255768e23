#include "tracer/ptrace/loads/recording.h"

#include "common/raw_memory.h"
#include "tracer/loads/record/folding.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/loads/pages.h"
#include "tracer/ptrace/now.h"
#include "tracer/ptrace/process/modules.h"
#include "tracer/ptrace/process/open_files.h"

enum {
    OPEN_FOLDS = 64
};

struct task_loads {
    struct recorder recorder;
    struct fold folds[OPEN_FOLDS];
};

static void record_bytes(struct task *task, struct load_origin origin, struct mapped_file *file,
                         uint64_t offset, uint64_t end)
{
    end = mapped_file_clip(file, end);
    if (offset >= end)
        return;
    if (!task->loads)
        task->loads = g_new0(struct task_loads, 1);
    struct task_loads *loads = task->loads;
    const struct file_load load = {
        .file = opening_id(file->opening, task),
        .stack = modules_stack(task, origin.instruction, !origin.is_call, false),
        .offset = offset,
        .size = end - offset,
        .highest_offset = MAX(file->size, end),
    };
    recorder_advance(&loads->recorder, task_stream(task), now_ns());
    fold_add(&loads->folds[(origin.instruction + origin.operand) % OPEN_FOLDS], &loads->recorder,
             &load);
}

void recording_load(struct task *task, struct load_origin origin, uintptr_t start, uintptr_t end)
{
    if (!task_stream(task))
        return;
    bool by_page = task->space->settings->load_mode == TRACE_LOADS_PAGE;
    FOR_EACH_GUARD(piece, task, by_page ? page_down(start) : start, by_page ? page_up(end) : end)
    {
        size_t step = by_page ? page_size() : guard_size(&piece);
        for (size_t at = 0; at < guard_size(&piece); at += step)
            if (!by_page || pages_touch(task, piece.start + at))
                record_bytes(task, origin, piece.source, piece.offset + at,
                             piece.offset + at + step);
    }
}
