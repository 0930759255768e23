#include "preload/shim.h"

static inline long perform(struct call *call, const long arguments[6])
{
    if (call->keeps_holding)
        return raw_syscall_with(call->program.number, arguments);
    call->open.frame = call->frame;
    call->open.completed = false;
    return hold_lifted_for_call(call->thread, &call->open, call->program.number, arguments);
}

long call_perform_as_given(const struct program_call *program, const long arguments[6])
{
    struct call *call = (struct call *)program;
    if (!call->is_timed || !session.recording)
        return perform(call, arguments);
    uint64_t start_ns = waits_begin(call->thread);
    long result = perform(call, arguments);
    if (session.recording) /* another thread may have forbidden the clock meanwhile */
        waits_end(call->thread, start_ns, &call->timing);
    return result;
}

uint32_t call_stack(const struct program_call *program)
{
    const struct call *call = (const struct call *)program;
    /* Between outer phases, a test runner reads its own files from deep stacks, which is costly. */
    if (call->runtime_file &&
        strcmp(call->thread->process->phase_name, "/" TRACE_DEFAULT_PHASE) == 0)
        return 0;
    struct trace_stream *stream = thread_stream(call->thread);
    return stream ? stacks_of_call(stream, call->frame, call->runtime_file) : 0;
}
