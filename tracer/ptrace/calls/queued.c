#include "tracer/ptrace/calls/calls.h"

static uint32_t describe(void *context, int fd, uint64_t *size, uint64_t *position)
{
    struct task *task = context;
    struct opening *opening = open_files_find(task, fd);
    struct stat status;
    if (!opening || !descriptor_status(task->tid, fd, &status))
        return 0;
    *size = S_ISREG(status.st_mode) && (status.st_size || !opening->is_runtime)
                ? (uint64_t)status.st_size
                : UINT64_MAX;
    if (!descriptor_state(task->tid, fd, position, NULL))
        *position = 0;
    return opening_id(opening, task);
}

static void record(void *task, struct trace_read read)
{
    reads_record(task, read, (struct trace_timing){0}, false);
}

static void gap(void *task, const char *detail)
{
    task_admit_gap(task, TRACE_GAP_ASYNC_QUEUE, detail);
}

static void closed(void *task, int fd)
{
    open_files_forget(((struct task *)task)->files, fd, fd);
}

static void submitting(UNUSED void *task, uintptr_t entry, uint32_t ordinal)
{
    guards_ring_entry(NULL, entry, ordinal);
}

static struct queue_host host_for(struct task *task)
{
    return (struct queue_host){
        &task->space->queues, task,       host_copy_in, describe, record, gap, closed,
        submitting,           guards_stop};
}

static void after_call(struct task *task, long result)
{
    const struct queue_host host = host_for(task);
    queues_after(&host, task->call.number, task->call.arguments, result);
}

void queued_enter(struct task *task)
{
    struct call *call = &task->call;
    if (call->is_32_bit) {
        gap(task, "it belongs to a 32-bit program");
        return;
    }
    const struct queue_host host = host_for(task);
    queues_before(&host, call->number, call->arguments);
    call->on_exit = after_call;
}

void queued_flush(struct task *task)
{
    const struct queue_host host = host_for(task);
    if (task->space->writer.header && task->process->pid == task->space->pid)
        queues_flush(&host);
}
