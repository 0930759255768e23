#include "tracer/loads/step/recorder.h"

#include "tracer/loads/host.h"

void recorder_refresh(struct recorder *recorder)
{
    uint64_t now_ns = host_time_ns();
    recorder_advance(recorder, host_stream(), now_ns);
}

static void set_frame(mcontext_t *frame, const struct cpu_state *state)
{
    frame->gregs[REG_RIP] = state->instruction_pointer;
    frame->gregs[REG_RSP] = state->registers[GPR_RSP];
    frame->gregs[REG_RBP] = state->registers[GPR_RBP];
}

uint32_t recorder_stack(struct recorder *recorder, const struct cpu_state *state)
{
    if (!recorder->stream)
        return 0;
    mcontext_t frame;
    set_frame(&frame, state);
    uint32_t stack = host_stack_of_load(&frame);
    recorder_follow_stream(recorder);
    return stack;
}

bool recorder_stack_is_fixed(const struct cpu_state *state)
{
    mcontext_t frame;
    set_frame(&frame, state);
    return host_load_has_one_stack(&frame);
}

void recorder_note_gap(struct recorder *recorder, enum trace_gap gap, const char *detail)
{
    if (recorder->stream)
        trace_write_gap(recorder->stream, gap, detail);
    recorder_follow_stream(recorder);
}
