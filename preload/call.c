#include "preload/shim.h"

long call_perform_as_given(const struct program_call *program, const long arguments[6])
{
    struct call *call = (struct call *)program;
    if (call->keeps_holding)
        return raw_syscall_with(program->number, arguments);
    call->open.frame = call->frame;
    call->open.completed = false;
    return hold_lifted_for_call(call->thread, &call->open, program->number, arguments);
}

uint32_t call_stack(const struct program_call *program)
{
    const struct call *call = (const struct call *)program;
    struct trace_stream *stream = thread_stream(call->thread);
    return stream ? stacks_of_call(stream, call->frame, call->runtime_file) : 0;
}
