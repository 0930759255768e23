#include "tracer/ptrace/calls/calls.h"

void reads_record(struct task *task, struct trace_read read, struct trace_timing timing,
                  bool runtime_file)
{
    read.stack = modules_stack(task, tracee_call_address(task), false, runtime_file);
    read.time_ns = now_ns();
    trace_write_timed_read(task_stream(task), read, timing);
}

static void after_read(struct task *task, long result)
{
    const struct call *call = &task->call;
    if (result < 0)
        return;
    struct trace_timing timing = waits_end(task);
    const struct trace_read read = {
        .offset = call->offset,
        .length = result,
        .file = opening_id(call->opening, task),
        .call = syscall_lookup(call->number)->call,
        .estimated = call->uses_position && !positions_after(task, result),
    };
    reads_record(task, read, timing, call->opening->is_runtime);
}

void reads_enter(struct task *task)
{
    struct call *call = &task->call;
    const struct syscall_info *info = syscall_lookup(call->number);
    struct opening *opening = open_files_find(task, call_descriptor(call));
    if (!opening) {
        network_enter(task, call_descriptor(call));
        return;
    }
    call->opening = g_rc_box_acquire(opening);
    call->on_exit = after_read;

    long given = call->arguments[info->offset_arg];
    if (info->offset == OFFSET_VALUE || (info->offset == OFFSET_VALUE_OR_CURRENT && given != -1))
        call->offset = given;
    else if (info->offset == OFFSET_POINTER_OR_CURRENT && given)
        host_copy_in(&call->offset, given,
                     call->is_32_bit ? compat_offset_size(task->registers.call_number)
                                     : sizeof call->offset);
    else
        positions_join(task);
    waits_begin(task);
}

/* Two seeks during another task's read could leave the position looking undisturbed. */
void reads_enter_seek(struct task *task)
{
    struct opening *opening =
        task_count() > 1 ? open_files_find(task, task->call.arguments[0]) : NULL;
    if (opening) {
        task->call.opening = g_rc_box_acquire(opening);
        positions_join(task);
    }
}
