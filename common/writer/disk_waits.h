/*
 * How long a thread's calls took, and what they brought from storage. The kernel counts that for
 * the whole thread, so it is asked after a slow call, and before one that follows a long pause,
 * in which anything may have gone to the disk. A loop of cached reads asks nothing.
 */
#pragma once

#include "common/writer/writer.h"

enum {
    SLOW_CALL_NS = 10 * 1000,
    LONG_PAUSE_NS = 50 * 1000,
    STEADY_LOADING_NS = 1000 * 1000, /* between looks, while loads keep their pace */
};

/* The calling thread's. Starts zeroed. */
struct disk_waits {
    uint64_t called_ns; /* the end of the last call that was timed */
    long blocks, major_faults;
    bool is_loading, found_faults;
    uint64_t looked_ns, processor_ns; /* as of the last look for faults */
    uint64_t minded_ns, pace_ns; /* the last chance to look, and the time since the one before */
    uint32_t segment_count;
};

/* The bytes that came from storage since the last time. */
uint64_t disk_waits_ask(struct disk_waits *disk, struct trace_writer *writer);

/* True if this took long enough for the call to start at a later time. */
static inline bool disk_waits_begin(struct disk_waits *disk, struct trace_writer *writer,
                                    uint64_t now_ns)
{
    if (__builtin_expect(now_ns - disk->called_ns < LONG_PAUSE_NS, 1))
        return false;
    disk_waits_ask(disk, writer);
    return true;
}

/* Adds the call to `timing`. */
static inline void disk_waits_end(struct disk_waits *disk, struct trace_writer *writer,
                                  uint64_t start_ns, uint64_t now_ns, struct trace_timing *timing)
{
    uint64_t duration_ns = now_ns > start_ns ? now_ns - start_ns : 1;
    disk->called_ns = now_ns;
    timing->duration_ns += duration_ns;
    if (__builtin_expect(duration_ns > SLOW_CALL_NS, 0))
        timing->disk_bytes += disk_waits_ask(disk, writer);
}

/*
 * Records what major faults cost the thread since the last time, if it has been loading from
 * mappings. Call it with true now and then while it does, and with false at its next system call.
 */
void disk_waits_for_faults(struct disk_waits *disk, struct trace_stream *stream, uint64_t now_ns,
                           bool is_loading);
