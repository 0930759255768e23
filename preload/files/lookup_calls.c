/* Records opens, stats, listings and prefetches. */
#include "preload/files/file_calls.h"

static void record_act(struct call *call, struct trace_stream *stream, struct trace_act act)
{
    act.stack = call_stack(&call->program);
    act.duration_ns = call->timing.duration_ns;
    trace_write_act(stream, thread_time_ns(call->thread), act);
}

static void record_lookup(struct call *call, long result, bool goes_on)
{
    struct thread *thread = call->thread;
    struct trace_stream *stream = thread_stream(thread);
    struct trace_act act = {0};
    struct lookup lookup = {.info = call->info,
                            .arguments = call->frame->arguments,
                            .result = result,
                            .time_ns = thread->disk.called_ns,
                            .by_loader = modules_is_loader(call->frame->return_address),
                            .copy_in = host_copy_in,
                            .copy_string_in = host_copy_string_in};
    if (!stream || !lookup_describe(&thread->names, stream, &lookup, &act, &call->runtime_file))
        return;
    act.kind = goes_on ? TRACE_ACT_LIST_MORE : act.kind;
    record_act(call, stream, act);
}

long lookups_perform(struct call *call)
{
    call->is_timed = call->info->act && session.recording;
    long result = call_perform(call);
    if (call->is_timed)
        record_lookup(call, result, false);
    return result;
}

long lookups_list(struct call *call)
{
    if (!session.recording)
        return call_perform(call);
    bool goes_on = raw_syscall(SYS_lseek, call->program.arguments[0], 0, SEEK_CUR) > 0;
    call->is_timed = true;
    long result = call_perform(call);
    if (!goes_on || result > 0)
        record_lookup(call, result, goes_on);
    return result;
}

/* The first range of a call has all its time. */
static void record_prefetch(struct call *call, struct trace_act act)
{
    struct trace_stream *stream = thread_stream(call->thread);
    act.disk_bytes = call->timing.disk_bytes;
    if (stream)
        record_act(call, stream, act);
    call->timing = (struct trace_timing){0};
}

static void record_mapped_range(void *call, struct file_bytes bytes)
{
    bool locks = ((struct call *)call)->program.number == SYS_mlock;
    record_prefetch(call, (struct trace_act){.kind = TRACE_ACT_PREFETCH,
                                             .call = locks ? TRACE_CALL_MLOCK : TRACE_CALL_MADVISE,
                                             .file = bytes.file,
                                             .offset = bytes.offset,
                                             .length = bytes.length});
}

long lookups_prefetch(struct call *call, long (*perform)(struct call *))
{
    const long number = call->program.number, *arguments = call->frame->arguments;
    struct trace_act act;
    int fd;
    bool of_file = prefetch_of_file(number, arguments, &fd, &act);
    if (!session.recording ||
        !(of_file || (guards_in_use && prefetch_of_memory(number, arguments))))
        return perform(call);
    /* The guards may make a call of their own in the place of the program's. */
    uint64_t start_ns = waits_begin(call->thread);
    long result = perform(call);
    if (raw_failed(result) || !session.recording)
        return result;
    waits_end(call->thread, start_ns, &call->timing);
    struct opening spare,
        *opening = of_file ? descriptors_find_named(call->thread, fd, &spare) : NULL;
    struct stat status = {0};
    if (!of_file) {
        spans_of_files(arguments[0], arguments[0] + arguments[1], record_mapped_range, call);
    } else if (opening && raw_syscall(SYS_fstat, fd, &status) == 0) {
        act.file = opening->file;
        prefetch_clip(&act, &status);
        record_prefetch(call, act);
    }
    return result;
}
