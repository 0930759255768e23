#include "tracer/ptrace/calls/queued.h"

#include "tracer/ptrace/calls/reads.h"
#include "tracer/ptrace/loads/guarded.h"
#include "tracer/ptrace/process/open_files.h"

static bool copy_in(void *task, void *to, uintptr_t from, size_t size)
{
    return guarded_copy_in(task, to, from, size);
}

static uint32_t describe(void *context, int fd, uint64_t *size, uint64_t *position)
{
    struct task *task = context;
    struct opening *opening = open_files_find(task, fd);
    struct stat status;
    if (!opening || !descriptor_status(task->tid, fd, &status))
        return 0;
    *size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : UINT64_MAX;
    if (!descriptor_number(task->tid, fd, "pos", position))
        *position = 0;
    return opening_id(opening, task);
}

static void record(void *task, struct trace_read read)
{
    reads_record(task, read, false);
}

static void gap(void *task, const char *detail)
{
    task_admit_gap(task, TRACE_GAP_ASYNC_QUEUE, detail);
}

static void closed(void *task, int fd)
{
    open_files_forget(((struct task *)task)->files, fd, fd);
}

static struct queue_host host_for(struct task *task)
{
    return (struct queue_host){.context = task,
                               .copy_in = copy_in,
                               .describe = describe,
                               .record = record,
                               .gap = gap,
                               .closed = closed};
}

static void after_call(struct task *task, long result)
{
    const struct queue_host host = host_for(task);
    queues_after(&task->space->queues, &host, &task->call.queue, result);
}

void queued_enter(struct task *task)
{
    struct call *call = &task->call;
    if (call->is_32_bit) {
        gap(task, "it belongs to a 32-bit program");
        return;
    }
    const struct queue_host host = host_for(task);
    call->queue.number = call->number;
    memcpy(call->queue.arguments, call->arguments, sizeof call->arguments);
    queues_before(&task->space->queues, &host, &call->queue);
    call->on_exit = after_call;
}
