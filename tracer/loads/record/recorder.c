#include "tracer/loads/record/recorder.h"

#include "tracer/loads/host.h"

void recorder_refresh(struct recorder *recorder)
{
    uint64_t now_ns = host_time_ns();
    recorder_advance(recorder, host_stream(), now_ns);
}

uint32_t recorder_stack(struct recorder *recorder, struct frame_state state)
{
    if (!recorder->stream)
        return 0;
    uint32_t stack = host_stack_of_load(state);
    recorder_follow_stream(recorder);
    return stack;
}

void recorder_note_gap(struct recorder *recorder, enum trace_gap gap, const char *detail)
{
    if (recorder->stream)
        trace_write_gap(recorder->stream, gap, detail);
    recorder_follow_stream(recorder);
}
