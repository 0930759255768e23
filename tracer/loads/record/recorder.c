#include "tracer/loads/record/folding.h"

#include "tracer/loads/guards/host.h"

/* Reports place a record by the time of its first load. */
static const int LONGEST_ERA_NS = 1000000;
static const int SHORTEST_FAULT_NS = 50000;

void recorder_end_era(struct recorder *recorder)
{
    recorder->era++;
    recorder->era_start_ns = recorder->now_ns;
}

void recorder_follow_stream(struct recorder *recorder)
{
    if (recorder->stream && recorder->stream->segment_count != recorder->segment_count) {
        recorder->segment_count = recorder->stream->segment_count;
        recorder_end_era(recorder);
    }
}

void recorder_refresh(struct recorder *recorder)
{
    uint64_t now_ns = host_time_ns();
    struct trace_stream *stream = host_stream();
    uint32_t phase = stream ? stream->phase : 0;
    recorder->now_ns = now_ns;
    if (stream != recorder->stream || phase != recorder->phase ||
        now_ns > recorder->era_start_ns + LONGEST_ERA_NS)
        recorder_end_era(recorder);
    recorder->stream = stream;
    recorder->phase = phase;
    recorder_follow_stream(recorder);
}

void recorder_mind_faults(struct recorder *recorder)
{
    if (recorder->now_ns - recorder->minded_ns <= SHORTEST_FAULT_NS || !guard_host->mind_faults)
        return;
    recorder->minded_ns = recorder->now_ns;
    guard_host->mind_faults();
    recorder_follow_stream(recorder);
}

uint32_t recorder_stack(struct recorder *recorder, struct frame_state state)
{
    if (!recorder->stream)
        return 0;
    uint32_t stack = guard_host->stack_of_load(state);
    recorder_follow_stream(recorder);
    return stack;
}
