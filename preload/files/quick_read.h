/*
 * A short cut past reads.c for the commonest reads. The kernel leaves the processor's return
 * predictor empty, so each function that was entered before the system call costs a misprediction.
 */
#pragma once

#include "preload/files/file_calls.h"

/* False, with nothing done, for any call that needs more. Not for guests. */
static inline bool quick_read(struct hook_frame *frame)
{
    const long *arguments = frame->arguments;
    struct thread *thread = thread_self;
    long number = frame->number;
    bool moves = number == SYS_read;
    if ((!moves && number != SYS_pread64) || !thread || host_signal_hold.depth > 1 ||
        guards_in_use || session.buffer_threshold || session.deadline_ns != UINT64_MAX)
        return false;
    struct opening *opening = descriptors_known_data_file(arguments[0]);
    struct trace_stream *stream = opening ? thread_stream(thread) : NULL;
    if (!stream)
        return false;
    struct trace_read read = {.offset = arguments[3],
                              .file = opening->file,
                              .call = moves ? TRACE_CALL_READ : TRACE_CALL_PREAD};
    if (moves)
        lock_acquire(&opening->offset_lock);
    if (moves && !opening_is_trusted(opening)) {
        lock_release(&opening->offset_lock);
        return false;
    }

    uint64_t most = accounting_expect(thread, &syscall_table[number], arguments);
    struct trace_timing timing = {0};
    uint64_t start_ns = waits_begin(thread);
    long result = raw_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3]);
    read.time_ns = waits_end(thread, start_ns, &timing);
    read.length = result;
    if (moves && result >= 0)
        offsets_after_trusted_read(thread, arguments[0], opening, &read);
    if (moves)
        lock_release(&opening->offset_lock);
    accounting_settle(thread, most, result);
    thread_note_cost(thread, QUICK_CALL_NS);
    hook_frame_set_result(frame, result);
    if (result >= 0) {
        read.stack = stacks_of_call(stream, frame, false);
        trace_write_timed_read(stream, read, timing);
    }
    return true;
}
