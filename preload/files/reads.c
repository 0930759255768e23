#include "preload/buffers/buffers.h"
#include "preload/files/file_calls.h"

void call_record_read(struct call *call, struct trace_read read)
{
    struct trace_stream *stream = thread_stream(call->thread);
    if (!stream)
        return;
    read.time_ns = call->is_timed ? call->thread->disk.called_ns : thread_time_ns(call->thread);
    read.stack = call_stack(&call->program);
    trace_write_timed_read(stream, read, call->timing);
}

static long read_at_pointer(struct call *call, uintptr_t pointer, struct trace_read *read)
{
    long result = call_perform(call);
    uint64_t end;
    read->estimated = !host_copy_in(&end, pointer, sizeof end);
    read->offset = read->estimated ? 0 : end - result;
    return result;
}

static long perform_and_locate(struct call *call, int fd, struct opening *opening,
                               struct trace_read *read)
{
    long where = call->program.arguments[call->info->offset_arg];
    switch (call->info->offset) {
    case OFFSET_POINTER_OR_CURRENT:
        return where ? read_at_pointer(call, where, read) : offsets_read(call, fd, opening, read);
    case OFFSET_VALUE_OR_CURRENT:
    case OFFSET_VALUE:
        if (where == -1)
            return offsets_read(call, fd, opening, read);
        read->offset = where;
        return call_perform(call);
    default:
        return offsets_read(call, fd, opening, read);
    }
}

static void prepare_output(const struct call *call)
{
    struct opening spare, *output;
    output =
        descriptors_find(call->thread, call->program.arguments[call->info->output_arg], &spare);
    if (output)
        offsets_moving_unlocked(output);
}

static void note_unwatched_buffer(struct thread *thread, int fd, struct opening *opening)
{
    struct trace_stream *stream = thread_stream(thread);
    struct stat status;
    if (opening->filled_buffer || !stream || !file_describe(fd, &status, thread->path))
        return;
    opening->filled_buffer = true;
    file_note_unwatched(stream, thread->path, path_why_left_alone(thread->path));
}

static long read_and_record(struct call *call)
{
    const struct syscall_info *info = call->info;
    int fd = call->program.arguments[info->fd_arg];
    if (info->copies)
        prepare_output(call);
    struct opening spare, *opening = descriptors_find_named(call->thread, fd, &spare);
    if (!opening) {
        call->thread->waits++;
        return call_perform(call);
    }

    /* A copy may wait for its pipe or socket, and a file of the kernel's for anything. */
    call->is_timed = true;
    call->runtime_file = opening->is_runtime;
    call->keeps_holding = !info->copies && !opening->is_runtime;
    struct trace_read read = {.file = opening->file, .call = info->call};
    long result = perform_and_locate(call, fd, opening, &read);
    if (result < 0)
        return result;
    read.length = result;
    call_record_read(call, read);
    if (!session.buffer_threshold || read.length < session.buffer_threshold || info->copies)
        return result;
    if (opening->is_runtime)
        note_unwatched_buffer(call->thread, fd, opening);
    else if (!read.estimated)
        watching_after_read(call, fd, &read);
    return result;
}

long reads_call(struct call *call)
{
    uint64_t most = accounting_expect(call->thread, call->info, call->program.arguments);
    long result = read_and_record(call);
    accounting_settle(call->thread, most, result);
    return result;
}
