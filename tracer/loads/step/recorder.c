#include "tracer/loads/step/recorder.h"

#include "tracer/loads/host.h"

/* Reports place a record by the time of its first load. */
enum {
    LONGEST_ERA_NS = 1000000
};

void recorder_end_era(struct recorder *recorder)
{
    recorder->era++;
    recorder->era_start_ns = recorder->now_ns;
}

void recorder_follow_stream(struct recorder *recorder)
{
    if (recorder->stream && recorder->stream->chunk_count != recorder->chunk_count) {
        recorder->chunk_count = recorder->stream->chunk_count;
        recorder_end_era(recorder);
    }
}

void recorder_refresh(struct recorder *recorder)
{
    recorder->now_ns = host_time_ns();
    struct trace_stream *stream = host_stream();
    uint32_t phase = stream ? stream->phase : 0;
    if (stream != recorder->stream || phase != recorder->phase ||
        recorder->now_ns > recorder->era_start_ns + LONGEST_ERA_NS)
        recorder_end_era(recorder);
    recorder->stream = stream;
    recorder->phase = phase;
    recorder_follow_stream(recorder);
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
