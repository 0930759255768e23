/* Writes a thread's loads to its stream, and folds those that keep one stride into a run. */
#pragma once

#include "common/trace/writer.h"
#include "tracer/loads/decode/accesses.h"

/* Runs begun in one era may grow until the next: a new phase, a new chunk, or a millisecond on. */
struct recorder {
    struct trace_stream *stream; /* NULL once recording has stopped */
    uint64_t now_ns;
    uint64_t era;
    uint64_t era_start_ns;
    uint32_t phase, chunk_count;
};

/* The latest run of one instruction. Starts zeroed. */
struct open_run {
    struct trace_load_run *record;
    uint64_t era;
};

struct file_load {
    uint32_t file, stack;
    uint64_t offset, size;
};

/* Reads the clock and the phase. Needed whenever other code may have used the stream. */
void recorder_refresh(struct recorder *recorder);
void recorder_end_era(struct recorder *recorder);

/* The stack id of a load by the instruction at the state's instruction pointer. */
uint32_t recorder_stack(struct recorder *recorder, const struct cpu_state *state);
bool recorder_stack_is_fixed(const struct cpu_state *state);

/* Returns the run that the load is now the last of; NULL if it is in none. */
struct trace_load_run *recorder_add(struct recorder *recorder, struct open_run *run,
                                    const struct file_load *load);

void recorder_note_gap(struct recorder *recorder, enum trace_gap gap, const char *detail);
