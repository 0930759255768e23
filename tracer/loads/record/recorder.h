/* A thread's way into the trace, with the time and the stacks that its loads are given. */
#pragma once

#include "arch/context.h"
#include "common/writer/writer.h"

/* A record may grow until its era ends: with the phase or the segment, or after a millisecond. */
struct recorder {
    struct trace_stream *stream; /* NULL once recording has stopped */
    uint64_t now_ns;
    uint64_t era;
    uint64_t era_start_ns;
    uint32_t phase, segment_count;
};

/* Reads the clock and the phase. Needed whenever other code may have used the stream. */
void recorder_refresh(struct recorder *recorder);
void recorder_end_era(struct recorder *recorder);

/* The stack id of a load by the instruction at the state's address. */
uint32_t recorder_stack(struct recorder *recorder, struct frame_state state);

/* Call after writing to the stream, which unmaps its segment when it starts the next. */
void recorder_follow_stream(struct recorder *recorder);
