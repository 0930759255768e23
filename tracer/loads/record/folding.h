/* Folds a stepped instruction's loads into runs while they keep a stride, and else into lists. */
#pragma once

#include "arch/detour.h"
#include "common/writer/writer.h"

/* A thread's way into the trace, with the time and the stacks that its loads are given. */

/* A record may grow until its era ends: with the phase or the segment, or after a millisecond. */
struct recorder {
    struct trace_stream *stream; /* NULL once recording has stopped */
    uint64_t now_ns;
    uint64_t era;
    uint64_t era_start_ns, minded_ns;
    uint32_t phase, segment_count;
};

/* Reads the clock and the phase. Needed whenever other code may have used the stream. */
void recorder_refresh(struct recorder *recorder);
void recorder_end_era(struct recorder *recorder);

/* After loads, and a refresh: now and then, lets the host record any wait for their pages. */
void recorder_mind_faults(struct recorder *recorder);

/* The stack id of a load by the instruction at the state's address. */
uint32_t recorder_stack(struct recorder *recorder, struct frame_state state);

/* Call after writing to the stream, which unmaps its segment when it starts the next. */
void recorder_follow_stream(struct recorder *recorder);

struct file_load {
    uint32_t file, stack;
    uint64_t offset, size;
};

/* The record that the latest load went into. Starts zeroed. */
struct fold {
    struct trace_load_run *run; /* one of these, or neither */
    struct trace_load_list *list;
    uint64_t era;
    uint8_t *end, *limit; /* of a list's offsets, and of its room; a word fits at any end */
    uint64_t offset_size;
    uint32_t short_runs; /* in a row */
};

void fold_add(struct fold *fold, struct recorder *recorder, const struct file_load *load);

/* steps.c: what both hosts need around an instruction that they carry out by a detour */

enum {
    STEP_FOLDS = 256
};

/* A thread's. Starts zeroed. */
struct step_log {
    struct fold folds[STEP_FOLDS];
    bool noted_unknown_load;
};

struct detour_memory steps_memory(uintptr_t bounce);

/* `state` is that before the instruction. `unknown_load` names it if it read more than `done`. */
void steps_record(struct step_log *log, struct recorder *recorder, struct frame_state state,
                  const struct memory_accesses *done, const char *unknown_load);
