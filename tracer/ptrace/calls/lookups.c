/* Records opens, stats, listings and prefetches. */
#include "common/writer/lookups.h"
#include "tracer/ptrace/calls/calls.h"

static void record_act(struct task *task, struct trace_act act, bool runtime_file)
{
    act.stack = modules_stack(task, tracee_call_address(task), false, runtime_file);
    trace_write_act(task_stream(task), now_ns(), act);
}

static void after_lookup(struct task *task, long result)
{
    const struct call *call = &task->call;
    struct trace_act act = {.duration_ns = waits_end(task).duration_ns};
    struct lookup lookup = {
        task->tid,       syscall_lookup(call->number),
        call->arguments, result,
        now_ns(),        modules_hold_loader_at(task, tracee_call_address(task)),
        host_copy_in,    host_copy_string_in};
    bool goes_on = call->offset > 0, is_installed;
    if (!task->space->names)
        task->space->names = g_new0(struct lookup_names, 1);
    if ((goes_on && result <= 0) ||
        !lookup_describe(task->space->names, task_stream(task), &lookup, &act, &is_installed))
        return;
    act.kind = goes_on ? TRACE_ACT_LIST_MORE : act.kind;
    record_act(task, act, is_installed);
}

void lookups_enter(struct task *task)
{
    struct call *call = &task->call;
    const struct syscall_info *info = syscall_lookup(call->number);
    char first = 0;
    /* An fstat is a stat of the empty path, and needs no second stop. */
    if (info->act == TRACE_ACT_LIST)
        descriptor_state(task->tid, call->arguments[0], &call->offset, NULL);
    else if (!info->act || !host_copy_in(&first, call->arguments[info->path_arg], 1) || !first)
        return;
    call->on_exit = after_lookup;
    waits_begin(task);
}

static void record_prefetch(struct task *task, struct trace_act act)
{
    struct trace_timing timing = waits_end(task);
    act.duration_ns = timing.duration_ns;
    act.disk_bytes = timing.disk_bytes;
    record_act(task, act, false);
    waits_begin(task);
}

static void record_mapped_range(void *task, struct file_bytes bytes)
{
    bool locks = ((struct task *)task)->call.number == SYS_mlock;
    record_prefetch(task, (struct trace_act){.kind = TRACE_ACT_PREFETCH,
                                             .call = locks ? TRACE_CALL_MLOCK : TRACE_CALL_MADVISE,
                                             .file = bytes.file,
                                             .offset = bytes.offset,
                                             .length = bytes.length});
}

static void after_prefetch(struct task *task, long result)
{
    const struct call *call = &task->call;
    struct trace_act act;
    struct stat status;
    int fd;
    if (raw_failed(result))
        return;
    if (!prefetch_of_file(call->number, call->arguments, &fd, &act)) {
        spans_of_files(call->arguments[0], call->arguments[0] + call->arguments[1],
                       record_mapped_range, task);
        return;
    }
    struct opening *opening = open_files_find(task, fd);
    if (opening && descriptor_status(task->tid, fd, &status)) {
        act.file = opening_id(opening, task);
        prefetch_clip(&act, &status);
        record_prefetch(task, act);
    }
}

void lookups_enter_prefetch(struct task *task)
{
    struct call *call = &task->call;
    if (call->is_32_bit ||
        !(prefetch_of_file(call->number, call->arguments, &(int){0}, &(struct trace_act){0}) ||
          (guards->table.count && prefetch_of_memory(call->number, call->arguments))))
        return;
    call->on_exit = after_prefetch;
    waits_begin(task);
}
