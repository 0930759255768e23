/*
 * A short cut past reads.c for the commonest read. The kernel leaves the processor's return
 * predictor empty, so each function that was entered before the system call costs a misprediction.
 */
#pragma once

#include "preload/files/descriptors.h"
#include "preload/shim.h"

/* False, with nothing done, for any call that needs more. Not for guests. */
static inline bool quick_pread(struct hook_frame *frame)
{
    const long *arguments = frame->arguments;
    struct thread *thread = thread_self;
    if (frame->number != SYS_pread64 || !thread || host_signal_hold.depth > 1 || guards_in_use ||
        session.buffer_threshold || session.deadline_ns != UINT64_MAX)
        return false;
    struct trace_stream *stream = thread_stream(thread);
    struct trace_read read = {.offset = arguments[3],
                              .file = descriptors_known_data_file(arguments[0]),
                              .call = TRACE_CALL_PREAD};
    if (!stream || !read.file)
        return false;

    uint64_t most = accounting_expect(thread, &syscall_table[SYS_pread64], arguments);
    struct trace_timing timing = {0};
    uint64_t start_ns = waits_begin(thread);
    long result = raw_syscall(SYS_pread64, arguments[0], arguments[1], arguments[2], arguments[3]);
    read.time_ns = waits_end(thread, start_ns, &timing);
    accounting_settle(thread, most, result);
    hook_frame_set_result(frame, result);
    if (result >= 0) {
        read.length = result;
        read.stack = stacks_of_call(stream, frame, false);
        trace_write_timed_read(stream, read, timing);
    }
    return true;
}
